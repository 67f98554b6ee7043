import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from lookalike.catalog import schema
from lookalike.errors import ConflictError
from lookalike.jobs import imports
from lookalike.jobs.execution import drain
from lookalike.maintenance.check import check
from tests.support.drawing import album
from tests.support.looking import QUICK, entries, like, paths, snapshot


def test_the_migrations_build_the_schema(engine):
    with engine.catalog.reading() as db:
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_data_of_a_newer_release_is_refused_untouched(engine, make_engine, database_url):
    with engine.catalog.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    engine.catalog.database.close()

    def files():
        return {path: path.read_bytes() for path in engine.catalog.settings.data_dir.iterdir()}

    before = files()
    with pytest.raises(ConflictError, match="newer Lookalike"):
        make_engine(database_url=database_url)
    assert files() == before


def test_a_backup_restores_everything(engine, make_engine, database_url, tmp_path, request):
    imports.from_samples(engine.catalog)
    drain(engine.catalog)
    engine.import_path(album(tmp_path / "photos"), "c", QUICK)
    first = engine.search("c", tmp_path / "photos/a/0.jpg")
    refined = engine.refine(first, [first.results[1].picture.id])
    before = snapshot(engine), snapshot(engine, imports.SAMPLES)

    data, restored_url = engine.catalog.settings.data_dir, None
    engine.catalog.database.close()
    shutil.copytree(data, tmp_path / "restored", ignore=shutil.ignore_patterns("indexes"))
    if database_url:
        postgres = request.getfixturevalue("postgres")
        restored_url = postgres.new_database()
        dump = subprocess.check_output([postgres.bin / "pg_dump", "-Fc", database_url])
        subprocess.run([postgres.bin / "pg_restore", "-d", restored_url], input=dump, check=True)
    shutil.rmtree(data)

    restored = make_engine(data_dir=tmp_path / "restored", database_url=restored_url)
    assert (snapshot(restored), snapshot(restored, imports.SAMPLES)) == before
    assert paths(restored.searcher.page(first.search.id)) == paths(refined)
    assert list(check(restored.catalog)) == []


def test_check_names_each_kind_of_damage(make_engine, tmp_path):
    engine = make_engine()
    engine.import_path(folder := album(tmp_path / "photos"), "c", QUICK)
    assert list(check(engine.catalog)) == []
    (folder / "a/0.jpg").unlink()
    (folder / "a/2.jpg").write_bytes(b"changed")
    engine.catalog.thumbnails.path(entries(engine)["b/1.jpg"].hash).unlink()
    with closing(sqlite3.connect(tmp_path / "data/catalog.sqlite3")) as db, db:
        db.execute(
            "DELETE FROM features WHERE method_key LIKE 'roi%' AND hash = ?",
            [entries(engine)["b/3.jpg"].hash],
        )
        db.execute("UPDATE collections SET picture_count = 99")
    report = "\n".join(problem.message for problem in check(engine.catalog))
    for expected in (
        "0.jpg: the file can't be read",
        "2.jpg: the file has changed",
        "1.jpg: its thumbnail",
        "roi has 1 missing",
        "counters",
    ):
        assert expected in report
    assert len(like(engine, "a/4.jpg").results) == 5
