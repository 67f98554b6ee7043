"""This module dumps and loads a PostgreSQL database with PostgreSQL's client programs."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from sqlalchemy import Connection, text

from lookalike.errors import ConflictError, InvalidInputError, StorageError, UnavailableError
from lookalike.indexes.pgvector import PREFIX
from lookalike.library.tables import index_rows
from lookalike.maintenance.copying import create_private
from lookalike.maintenance.layout import DUMP_FILE
from lookalike.maintenance.tables import metadata
from lookalike.storage.database import Database, refuse_newer

_PROGRAMS = ("pg_dump", "pg_restore", "psql")
_SECONDS_TO_DISCONNECT = 1
_TABLES = text(
    "SELECT quote_ident(schemaname) || '.' || quote_ident(tablename) FROM pg_tables"
    " WHERE schemaname = current_schema()"
    " AND (pg_has_role(tableowner, 'USAGE') OR tablename = ANY(:known))"
).bindparams(known=[*metadata.tables, "alembic_version"])
_OTHER_CLIENTS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND usename = session_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
)
# pg_restore 17 writes this whatever the server is, and an older server rejects it.
_NEW_SETTING = b"SET transaction_timeout = 0;"


class PostgresDumps:
    """A dump holds the role's tables in its current schema, whichever release made them.

    Those of pgvector are left out: they can be made again, and any server can then restore it.
    """

    file_name = DUMP_FILE

    def __init__(self, database: Database) -> None:
        from psycopg.conninfo import make_conninfo  # noqa: PLC0415  (slow to import)

        self._database = database
        with database.reading() as db:
            version = int(db.execute(text("SHOW server_version_num")).scalar_one()) // 10_000
            given = db.dialect.create_connect_args(database.url)[1]
        self._programs = {name: _find(name, version) for name in _PROGRAMS}
        # Other users of the machine can read a command line, but not an environment.
        parameters = {key: str(each) for key, each in given.items() if isinstance(each, str | int)}
        if "sslpassword" in parameters:
            raise InvalidInputError(
                "Move sslpassword from LOOKALIKE_DATABASE_URL to a connection service file: "
                "it would show on pg_dump's command line."
            )
        password = parameters.pop("password", None)
        self._environment = {**os.environ, **({"PGPASSWORD": password} if password else {})}
        self._connection = ["--no-password", f"--dbname={make_conninfo('', **parameters)}"]

    def write(self, snapshot: Connection, target: Path) -> None:
        self._run(
            "pg_dump",
            *self._connection,
            "--format=custom",
            f"--snapshot={snapshot.scalar(text('SELECT pg_export_snapshot()'))}",
            *(f"--table={name}" for name in snapshot.scalars(_TABLES) if PREFIX not in name),
            f"--file={target}",
        )

    def prepare(self, dump: Path) -> None:
        rows = self._run("pg_restore", "--data-only", "--table=alembic_version", "--file=-", dump)
        found = dict(re.findall(r"^COPY (.+)\.alembic_version .*\n(\w+)$", rows, re.MULTILINE))
        if not found:
            raise InvalidInputError("The dump holds no Lookalike tables. Nothing was changed.")
        with self._database.reading() as db:
            name, quoted = db.execute(
                text("SELECT s, quote_ident(s) FROM current_schema() s")
            ).one()
        if quoted not in found:
            raise ConflictError(
                f"The backup's tables belong in the schema {min(found)}. Create it, and put it "
                "first in the search_path. Nothing was changed."
            )
        refuse_newer(found[quoted])
        # Writing out the SQL reads the whole dump, and so checks it.
        script = _script_of(dump)
        bare = ("--no-owner", "--no-privileges", "--no-tablespaces")
        self._run("pg_restore", *bare, f"--schema={name}", f"--file={script}", dump)
        with script.open("r+b") as file:
            head = file.read(4096)
            file.seek(0)
            file.write(head.replace(_NEW_SETTING, b" " * len(_NEW_SETTING), 1))

    def set_aside(self, aside: Path) -> list[tuple[Path, Path]]:
        self._refuse_if_in_use()
        with self._database.snapshot() as db:
            if not (tables := db.scalars(_TABLES).all()):
                return []
            if not any(name.endswith(f".{index_rows.name}") for name in tables):
                raise ConflictError(
                    "The database holds tables that are not Lookalike's. Restore into an empty one."
                )
            create_private(aside / DUMP_FILE)
            try:
                self.write(db, aside / DUMP_FILE)
            except StorageError as error:
                raise StorageError(
                    f"The present database can't be kept aside, so nothing was changed. {error} "
                    "If it is damaged, name a new, empty one in LOOKALIKE_DATABASE_URL and restore."
                ) from error
        return []

    def load(self, dump: Path) -> None:
        # `pg_restore --clean` would leave the tables that are newer than the dump.
        with self._database.reading() as db:
            tables = ", ".join(db.scalars(_TABLES))
        self._run(
            "psql",
            *self._connection,
            "--no-psqlrc",
            "--single-transaction",
            "--set=ON_ERROR_STOP=1",
            *([f"--command=DROP TABLE {tables}"] if tables else []),
            f"--file={_script_of(dump)}",
        )

    def _refuse_if_in_use(self) -> None:
        """Refuse while other clients are connected.

        A remote worker may not see the directory lock.
        """
        deadline = time.monotonic() + _SECONDS_TO_DISCONNECT
        with self._database.reading() as db:
            while db.scalar(_OTHER_CLIENTS):
                if time.monotonic() > deadline:
                    raise ConflictError(
                        "The database is in use. Stop the server, the workers and any other "
                        "client with Lookalike's role first."
                    )
                time.sleep(0.05)

    def _run(self, name: str, *arguments: str | Path) -> str:
        return _output_of(self._programs[name], *arguments, environment=self._environment)


def _script_of(dump: Path) -> Path:
    return dump.with_suffix(".sql")


def _find(name: str, server_version: int) -> str:
    advice = f"Install PostgreSQL's client programs, version {server_version} or later."
    if not (program := shutil.which(name)):
        raise UnavailableError(f"{name} is not on the PATH. {advice}")
    version = re.search(r"\) (\d+)", _output_of(program, "--version"))
    if version and int(version[1]) < server_version:
        raise UnavailableError(f"{name} is version {version[1]}, older than the server. {advice}")
    return program


def _output_of(
    program: str, *arguments: str | Path, environment: dict[str, str] | None = None
) -> str:
    done = subprocess.run(  # noqa: S603  (no shell is involved)
        [program, *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise StorageError(f"{Path(program).stem} failed: {' '.join(done.stderr.split())[:500]}")
    return done.stdout
