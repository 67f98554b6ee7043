import io
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import text

from lookalike.engine import Engine, Target
from lookalike.engine.steps import drain
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    StorageError,
    UnavailableError,
)
from lookalike.importing.jobs import starting
from lookalike.library import collections
from lookalike.maintenance import backup as backing_up
from lookalike.maintenance import deletion
from lookalike.maintenance.backup import back_up
from lookalike.maintenance.check import check
from lookalike.maintenance.layout import MANIFEST
from lookalike.maintenance.postgresql import PostgresDumps
from lookalike.maintenance.restore import restore
from lookalike.maintenance.sqlite import SqliteDumps
from lookalike.settings import Settings
from tests.support.deployment import Deployment, kill_all
from tests.support.drawing import jpeg
from tests.support.looking import QUICK, paths, snapshot
from tests.support.marks import chiefly_on
from tests.support.servers import run_sql

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@pytest.fixture
def settings(tmp_path, database_url, request, monkeypatch):
    if database_url:
        monkeypatch.setenv("PATH", str(request.getfixturevalue("postgres").bin), os.pathsep)
    return Settings(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
def backup(settings, tmp_path):
    """Of a collection "c". The data has since gained a collection "later"."""
    upload(settings, "c", range(4))
    back_up(settings, tmp_path / "backup")
    upload(settings, "later", [9])
    return tmp_path / "backup"


def upload(settings, name, seeds):
    with closing(Engine(settings).backend) as backend:
        files = [(f"{seed}.jpg", io.BytesIO(jpeg(seed))) for seed in seeds]
        starting.from_uploads(backend, Target(name, QUICK), files)
        drain(backend)


def delete(settings, name):
    with closing(Engine(settings).backend) as backend:
        deletion.delete_collection(backend, name)
        drain(backend)


def execute(settings, *statements):
    with closing(Engine(settings).backend) as backend, backend.writing() as db:
        for statement in statements:
            db.execute(text(statement))


def sound_collections(settings):
    with closing(Engine(settings).backend) as backend, backend.reading() as db:
        assert list(check(backend)) == []
        return {each.name: each.picture_count for each in collections.every(db)}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_everything_comes_back_and_the_present_is_kept(settings, tmp_path):
    upload(settings, "c", range(5))
    (tmp_path / "query.jpg").write_bytes(jpeg(70))
    (settings.data_dir / "password").write_text("old")
    (settings.data_dir / "sessions").mkdir(exist_ok=True)
    (settings.data_dir / "sessions/one").touch()
    engine = Engine(settings)
    first = engine.search("c", tmp_path / "query.jpg")
    refined, before = engine.refine(first, [first.results[1].picture.id]), snapshot(engine)
    engine.imports.from_files([("late.jpg", io.BytesIO(jpeg(8)))], Target("c"))

    back_up(settings, folder := tmp_path / "backups/one")
    assert not {"indexes", "sessions"} & {path.name for path in folder.iterdir()}
    assert [path for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077] == []
    engine.close()
    delete(settings, "c")
    upload(settings, "later", [9])
    (settings.data_dir / "password").write_text("new")
    (settings.data_dir / "indexes").mkdir(exist_ok=True)
    (settings.data_dir / "indexes/stale").touch()

    aside = restore(settings, folder)
    assert [*settings.data_dir.glob("indexes/*"), *settings.data_dir.glob("sessions/*")] == []
    assert (settings.data_dir / "password").read_text() == "old"
    engine = Engine(settings)
    assert snapshot(engine) == before
    assert paths(engine.searches.page(first.search.id)) == paths(refined)
    assert engine.backend.queries.path(first.search.query.examples[0].hash).exists()
    engine.runner.drain()
    engine.close()
    upload(settings, "new", [10])  # Ids carry on from where they were.
    assert sound_collections(settings) == {"c": 6, "new": 1}

    restore(settings, aside)
    assert sound_collections(settings) == {"later": 1}
    assert (settings.data_dir / "password").read_text() == "new"


@pytest.mark.parametrize(
    ("database_url", "hard_links"),
    [("sqlite", True), ("sqlite", False), ("postgresql", True)],
    indirect=["database_url"],
)
def test_a_backup_is_of_one_moment(settings, tmp_path, monkeypatch, hard_links):
    """Writers run at the worst times. They would hang if the backup held the lock then."""
    upload(settings, "early", [0, 1])
    upload(settings, "c", [2, 3])
    list_files, dumps = (
        backing_up.kept_files,
        PostgresDumps if settings.database_url else SqliteDumps,
    )
    write_dump = dumps.write

    def list_then_change(root):
        monkeypatch.setattr(backing_up, "kept_files", list_files)
        names = list_files(root)
        delete(settings, "early")
        upload(settings, "brief", [4, 5])
        return names

    def change_then_write(*arguments):
        monkeypatch.setattr(dumps, "write", write_dump)
        delete(settings, "brief")
        delete(settings, "c")
        upload(settings, "late", [6])
        write_dump(*arguments)

    def refuse_link(*_):
        raise PermissionError

    monkeypatch.setattr(backing_up, "kept_files", list_then_change)
    monkeypatch.setattr(dumps, "write", change_then_write)
    if not hard_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse_link)
    manifest = back_up(settings, tmp_path / "backup")
    assert sound_collections(settings) == {"late": 1}
    assert sum(name.startswith("originals/") for name in manifest.files) == 4
    restore(settings, tmp_path / "backup")
    assert sound_collections(settings) == {"brief": 2, "c": 2}


@chiefly_on("sqlite")
def test_the_commands_survive_a_crash(settings, tmp_path):
    upload(settings, "c", range(3))
    with Deployment(tmp_path, database_url=settings.database_url) as site:
        site.serve()
        assert site.run("backup", "copy")[0] == 0
        assert site.api.patch("/collections/c", json={"name": "renamed"}).is_success
        status, output = site.run("restore", "copy")
        assert (status, "is in use" in output) == (1, True)
        kill_all(site.server)
        if not settings.database_url:
            assert (settings.data_dir / "catalog.sqlite3-wal").stat().st_size
        status, output = site.run("restore", "copy")
    assert status == 0, output
    assert sound_collections(settings) == {"c": 3}
    (aside,) = settings.data_dir.glob("replaced-*")
    assert str(aside) in output
    restore(settings, aside)  # The log that was set aside still belongs to its own database.
    assert sound_collections(settings) == {"renamed": 3}


@on_sqlite
def test_a_corrupt_database_is_not_backed_up_but_can_be_replaced(settings, backup, tmp_path):
    file = settings.data_dir / "catalog.sqlite3"
    with closing(sqlite3.connect(file)) as db:
        (page,) = db.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'features'"
        ).fetchone()
    with file.open("r+b") as opened:
        opened.seek((page - 1) * 4096)
        opened.write(b"\xff" * 4096)
    with pytest.raises(StorageError, match="damaged"):
        back_up(settings, tmp_path / "second")
    assert list(tmp_path.glob("*second*")) == []

    file.write_bytes(rubbish := b"rubbish" * 1000)
    aside = restore(settings, backup)
    assert (aside / "catalog.sqlite3").read_bytes() == rubbish
    assert sound_collections(settings) == {"c": 4}


def test_a_faulty_backup_changes_nothing(settings, backup, tmp_path):
    database = "lookalike.dump" if settings.database_url else "catalog.sqlite3"

    def edit_manifest(folder, **changes):
        (folder / MANIFEST).write_text(
            json.dumps(json.loads((folder / MANIFEST).read_text()) | changes)
        )

    def cut_short_without_manifest(folder):
        (folder / MANIFEST).unlink()
        os.truncate(folder / database, (folder / database).stat().st_size - 3000)

    faults = [
        (lambda folder: flip_a_byte(folder / database), "is damaged"),
        (lambda folder: flip_a_byte(next(folder.glob("originals/*/*"))), "is damaged"),
        (lambda folder: next(folder.glob("thumbnails/*/*")).unlink(), "lacks thumbnails"),
        (lambda folder: (folder / MANIFEST).write_text(""), "unfinished"),
        (lambda folder: edit_manifest(folder, files={"originals/../../x": ""}), "is damaged"),
        (lambda folder: edit_manifest(folder, format="9999", files=[]), "newer Lookalike"),
        (cut_short_without_manifest, "is damaged|pg_restore failed"),
        (shutil.rmtree, "no backup in"),
    ]
    before = contents(settings.data_dir)
    for number, (spoil, words) in enumerate(faults):
        spoil(folder := shutil.copytree(backup, tmp_path / f"spoilt-{number}"))
        with pytest.raises(LookalikeError, match=words):
            restore(settings, folder)
        assert contents(settings.data_dir) == before
    assert sound_collections(settings) == {"c": 4, "later": 1}


def test_copies_by_hand_restore_unless_they_are_newer(settings, backup, tmp_path):
    def copy_by_hand(name):
        folder = shutil.copytree(settings.data_dir, tmp_path / name)
        if url := settings.database_url:
            (folder / "lookalike.dump").write_bytes(
                subprocess.check_output(["pg_dump", "-Fc", url])
            )
        return folder

    sound = copy_by_hand("sound")
    execute(
        settings,
        "CREATE TABLE future (id INTEGER REFERENCES collections (id))",
        "UPDATE alembic_version SET version_num = '9999'",
    )
    with pytest.raises(ConflictError, match="newer Lookalike"):
        restore(settings, copy_by_hand("newer"))
    restore(settings, sound)
    assert sound_collections(settings) == {"c": 4, "later": 1}
    execute(settings, "CREATE TABLE future (id INTEGER)")  # As a migration will.


@on_sqlite
def test_a_backup_overwrites_nothing(settings, backup, tmp_path):
    before = contents(tmp_path)
    for folder in (backup, backup / MANIFEST, tmp_path):
        with pytest.raises(ConflictError, match="there already"):
            back_up(settings, folder)
    with pytest.raises(InvalidInputError, match="data in use"):
        back_up(settings, settings.data_dir / "originals/copy")
    with pytest.raises(InvalidInputError, match="data in use"):
        restore(settings, settings.data_dir)
    with pytest.raises(NotFoundError, match="no data"):
        back_up(Settings(data_dir=tmp_path / "misspelt"), tmp_path / "empty")
    assert contents(tmp_path) == before
    (tmp_path / "empty").mkdir()
    assert "catalog.sqlite3" in back_up(settings, tmp_path / "empty").files


@on_sqlite
def test_an_interrupted_restore_is_never_opened(settings, backup, monkeypatch):
    def interrupt(*_):
        with pytest.raises(ConflictError, match="being restored"):
            Engine(settings)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(SqliteDumps, "load", interrupt)
        with pytest.raises(KeyboardInterrupt):
            restore(settings, backup)
    with pytest.raises(ConflictError, match="was interrupted"):
        Engine(settings)
    restore(settings, backup)
    assert sound_collections(settings) == {"c": 4}


@on_sqlite
def test_the_database_file_may_be_elsewhere(backup, tmp_path):
    url = f"sqlite:///{tmp_path / 'own.db'}"
    elsewhere = Settings(data_dir=tmp_path / "new", database_url=url)
    assert restore(elsewhere, backup) is None
    assert sound_collections(elsewhere) == {"c": 4}


@on_postgresql
def test_a_failed_load_is_undone(settings, backup):
    execute(settings, "CREATE VIEW theirs AS SELECT name FROM collections")
    with pytest.raises(StorageError, match="view theirs depends"):
        restore(settings, backup)
    assert sound_collections(settings) == {"c": 4, "later": 1}


@on_postgresql
def test_the_wrong_database_is_left_alone(settings, backup, postgres, tmp_path):
    with psycopg.connect(settings.database_url), pytest.raises(ConflictError, match="in use"):
        restore(settings, backup)
    with pytest.raises(ConflictError, match="backup of PostgreSQL"):
        restore(Settings(data_dir=settings.data_dir), backup)
    run_sql(url := postgres.new_database(), "CREATE TABLE invoices ()", "CREATE SCHEMA other")
    with pytest.raises(ConflictError, match="not Lookalike's"):
        restore(Settings(data_dir=settings.data_dir, database_url=url), backup)
    url += "?options=-csearch_path%3Dother"
    with pytest.raises(ConflictError, match="schema public"):
        restore(Settings(data_dir=settings.data_dir, database_url=url), backup)
    assert sound_collections(settings) == {"c": 4, "later": 1}


@on_postgresql
def test_a_plain_role_with_its_own_schema(settings, postgres, tmp_path, monkeypatch):
    url = postgres.new_role(settings.database_url, "tenant", "p@ss word")
    run_sql(settings.database_url, 'CREATE SCHEMA "Ours" AUTHORIZATION tenant', "CREATE TABLE t ()")
    own = Settings(
        data_dir=tmp_path / "data", database_url=f'{url}?options=-c%20search_path%3D"Ours"'
    )
    commands = []
    monkeypatch.setattr(
        subprocess,
        "run",
        lambda command, run=subprocess.run, **options: (
            commands.append(" ".join(map(str, command))) or run(command, **options)
        ),
    )
    upload(own, "c", [0])
    back_up(own, tmp_path / "backup")
    delete(own, "c")
    restore(own, tmp_path / "backup")
    assert sound_collections(own) == {"c": 1}
    assert any("tenant" in command for command in commands)
    assert not any("ss word" in command or "ss%20word" in command for command in commands)


@on_postgresql
def test_missing_and_old_programs_are_named(settings, tmp_path, monkeypatch):
    upload(settings, "c", [0])
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match="pg_dump is not on the PATH"):
        back_up(settings, tmp_path / "backup")
    (tmp_path / "pg_dump").write_text("#!/bin/sh\necho 'pg_dump (PostgreSQL) 9.6.24'")
    (tmp_path / "pg_dump").chmod(0o700)
    with pytest.raises(UnavailableError, match="version 9, older than the server"):
        back_up(settings, tmp_path / "backup")
    assert list(tmp_path.glob("*backup*")) == []
