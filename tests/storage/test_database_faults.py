"""Each kind of trouble with the database is called what it is."""

import shutil
import subprocess
import tempfile
import traceback
from pathlib import Path

import pytest
from click.testing import CliRunner
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from lookalike.engine import Target
from lookalike.errors import ConflictError, LookalikeError, StorageError
from lookalike.storage.faults import DATABASE_DOWN, DISK_FULL, storage_fault
from tests.support import needs
from tests.support.drawing import album
from tests.support.looking import QUICK, job, until
from tests.support.servers import free_port, run_sql
from webapp.app import create_app
from webapp.cli import main
from worker.supervision import Supervisor


def owned_database(postgres):
    """A superuser's URL, and that of a plain role which owns the same database."""
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    own = postgres.new_role(url, name, "hunter2")
    run_sql(url, f"ALTER DATABASE {name} OWNER TO {name}")
    return url, own, name


@pytest.fixture(scope="module")
def name(postgres):
    """Of a role and its database, which stays empty."""
    return owned_database(postgres)[2]


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("{name}:hunter2x@{server}/{name}", "refused the password"),
        ("nobody:hunter2@{server}/{name}", "doesn't know the role"),
        ("{name}@{server}/{name}", "none was given"),
        ("{name}:hunter2@{server}/misspelt", "no database of that name"),
        ("{name}:hunter2@{server}/{name}?options=-csearch_path%3Dabsent", "no schema"),
        ("{name}:hunter2@{server}/{name}?options=-csearch_path%3Dpg_catalog", "lacks a privilege"),
        ("{name}:hunter2@{server}/{name}?options=-cdefault_transaction_read_only%3D1", "read-only"),
        ("{name}:hunter2@{server}/{name}?options=-cmisspelt%3D1", "not valid"),
        ("{name}:hunter2@{server}/{name}?misspelt=1", "not valid"),
        ("{name}:hunter2@{server}/{name}?connect_timeout=soon", "not valid"),
        ("{name}:hunter2@{server}/{name}?sslmode=require", "TLS"),
        ("{name}:hunter2/{name}", "not valid"),
    ],
)
def test_a_wrong_url_is_explained(postgres, name, make_engine, tmp_path, address, words):
    url = "postgresql://" + address.format(name=name, server=f"127.0.0.1:{postgres.port}")
    with pytest.raises(StorageError, match=words) as caught:
        make_engine(database_url=url)
    assert storage_fault(caught.value) is None
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    variables = {"LOOKALIKE_DATA_DIR": str(tmp_path / "data"), "LOOKALIKE_DATABASE_URL": url}
    result = CliRunner().invoke(main, "check", env=variables, catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (1, f"Error: {caught.value}\n")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("ALTER ROLE {0} PASSWORD 'other'", "refused the password"),
        ("ALTER ROLE {0} NOLOGIN", "may not log in"),
        ("REVOKE CONNECT ON DATABASE {0} FROM PUBLIC, {0}", "lacks a privilege"),
        ("REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {0}", "lacks a privilege"),
    ],
)
def test_a_running_server_says_what_changed(postgres, make_engine, caplog, change, words):
    url, own, name = owned_database(postgres)
    engine = make_engine(database_url=own, admin_password="secret")
    client = create_app(engine).test_client()
    run_sql(url, change.format(name))
    engine.backend.database.close()
    health = client.get("/healthz")
    assert (health.status_code, health.json["status"]) == (503, "down")
    assert words in health.json["problems"][0]
    answer = client.get("/api/v1/collections", headers={"Authorization": "Bearer secret"})
    assert answer.json["error"] == {"status": 503, "message": health.json["problems"][0]}
    with Supervisor(engine):
        until(lambda: words in caplog.text)
    assert "Traceback" not in caplog.text


def test_a_job_fails_for_a_missing_privilege(postgres, make_engine, tmp_path):
    url, own, name = owned_database(postgres)
    engine = make_engine(database_url=own)
    run_sql(url, f"REVOKE INSERT ON features FROM {name}")
    with pytest.raises(ConflictError, match="lacks a privilege"):
        engine.import_path(album(tmp_path / "photos"), "c", QUICK)


def test_a_server_that_is_away_is_waited_for(make_engine):
    with pytest.raises(DBAPIError) as caught:
        make_engine(database_url=f"postgresql://lookalike@127.0.0.1:{free_port()}/full")
    assert storage_fault(caught.value) == DATABASE_DOWN


def test_the_urls_options_are_kept(postgres, make_engine):
    url = postgres.new_database()

    def in_force(query):
        with make_engine(database_url=url + query).backend.reading() as db:
            names = "work_mem", "idle_in_transaction_session_timeout"
            timeout = db.connection.driver_connection.info.get_parameters()["connect_timeout"]
            return *(db.scalar(text(f"SHOW {name}")) for name in names), timeout

    assert in_force("?options=-c%20work_mem%3D7MB") == ("7MB", "1min", "5")
    own = "?options=-cidle_in_transaction_session_timeout%3D2h&connect_timeout=30"
    assert in_force(own)[1:] == ("2h", "30")


@pytest.fixture
def small_tablespace(postgres):
    disk = Path(tempfile.mkdtemp())  # The server's user can't reach pytest's folders.
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=False
    ).returncode:
        disk.rmdir()
        needs.missing("Mounting a small disk needs root on Linux.")
    url = postgres.new_database()
    try:
        shutil.chown(disk, "nobody")
        run_sql(url, f"CREATE TABLESPACE small LOCATION '{disk}'")
        yield url, disk
        database = url.rpartition("/")[2]
        run_sql(
            postgres.new_database(),
            f"DROP DATABASE {database} WITH (FORCE)",
            "DROP TABLESPACE small",
        )
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
        disk.rmdir()


def test_a_job_waits_for_room_on_postgresqls_disk(small_tablespace, make_engine, tmp_path):
    url, disk = small_tablespace
    engine = make_engine(database_url=url)
    run_sql(url, "ALTER TABLE features SET TABLESPACE small")
    with pytest.raises(OSError, match="No space"):
        (disk / "ballast").write_bytes(bytes(5 * 2**20))
    job_id = engine.imports.from_path(album(tmp_path / "in"), Target("c", QUICK)).id
    while engine.runner.run_batch() and not job(engine, job_id).is_held_up:
        pass
    assert job(engine, job_id).note == DISK_FULL
    (disk / "ballast").unlink()
    engine.runner.drain()
    assert job(engine, job_id).tally == {"imported": 6}


def test_a_faulty_statement_is_no_outage(engine):
    for statement in ("SELECT * FROM full_of_nothing", "SELECT abs(-9223372036854775807 - 1)"):
        with pytest.raises(DBAPIError) as caught, engine.backend.reading() as db:
            db.execute(text(statement))
        assert storage_fault(caught.value) is None
        assert not isinstance(caught.value, LookalikeError)


def test_an_sqlite_file_that_is_unusable_is_no_outage(make_engine, tmp_path):
    make_engine().close()
    file = tmp_path / "data/catalog.sqlite3"
    # Unlike a file's mode, this also binds root.
    read_only = make_engine(database_url=f"sqlite:///file:{file}?mode=ro&uri=true")
    with pytest.raises(StorageError, match="read-only"):
        read_only.import_path(album(tmp_path / "photos"), "c", QUICK)
    read_only.close()
    with pytest.raises(StorageError, match="can't be opened"):
        make_engine(database_url=f"sqlite:///{tmp_path}/absent/own.db")
    file.write_bytes(b"rubbish" * 1000)
    with pytest.raises(StorageError, match=r"damaged.*lookalike restore"):
        make_engine()
