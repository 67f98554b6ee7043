import shutil
import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from lookalike.errors import ConflictError
from lookalike.importing.jobs import starting
from lookalike.maintenance.tables import metadata
from lookalike.storage.columns import REVISION
from tests.support import drawn_collection
from tests.support.drawing import album
from tests.support.looking import QUICK, paths, snapshot


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_schema(engine):
    with engine.backend.reading() as db:
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []


def test_data_of_a_newer_release_is_refused_untouched(engine, make_engine, database_url):
    with engine.backend.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    engine.backend.database.close()

    def files():
        return {path: path.read_bytes() for path in engine.settings.data_dir.iterdir()}

    before = files()
    with pytest.raises(ConflictError, match="newer Lookalike"):
        make_engine(database_url=database_url)
    assert files() == before


def test_a_backup_restores_everything(engine, make_engine, database_url, tmp_path, request):
    drawn_collection.import_into(engine, per_class=1)
    engine.runner.drain()
    engine.import_path(album(tmp_path / "photos"), "c", QUICK)
    first = engine.search("c", tmp_path / "photos/a/0.jpg")
    refined = engine.refine(first, [first.results[1].picture.id])
    before = snapshot(engine), snapshot(engine, starting.SAMPLES)

    data, restored_url = engine.settings.data_dir, None
    engine.backend.database.close()
    shutil.copytree(data, tmp_path / "restored", ignore=shutil.ignore_patterns("indexes"))
    if database_url:
        postgres = request.getfixturevalue("postgres")
        restored_url = postgres.new_database()
        dump = subprocess.check_output([postgres.bin / "pg_dump", "-Fc", database_url])
        subprocess.run([postgres.bin / "pg_restore", "-d", restored_url], input=dump, check=True)
    shutil.rmtree(data)

    restored = make_engine(data_dir=tmp_path / "restored", database_url=restored_url)
    assert (snapshot(restored), snapshot(restored, starting.SAMPLES)) == before
    assert paths(restored.searches.page(first.search.id)) == paths(refined)
    assert list(restored.maintenance.check()) == []
