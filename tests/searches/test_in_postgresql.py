"""`LOOKALIKE_VECTOR_INDEX=pgvector`, as its users meet it."""

import os

import pytest

from lookalike.engine import back_up, restore
from lookalike.errors import StorageError
from lookalike.indexes.flat import FlatReader
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, paths
from tests.support.servers import run_sql

GRAPHS = "SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'"
TABLES = "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'lookalike_vectors%'"


@pytest.fixture
def url(pgvector):
    return pgvector.new_database()


def answers(engine, query):
    def told(page):
        return paths(page), pytest.approx([each.distance for each in page.results], abs=1e-5)

    first = engine.search("c", query, method="neural")
    ids = [each.picture.id for each in first.results]
    pages = [
        first,
        engine.refine(first, ids[1:3], ids[3:5]),
        engine.search("c", query, first.results[4].picture, method="neural", folder="b"),
        engine.search(None, query, method="neural", rerank=True),
    ]
    assert first.results[0].distance == 0
    return [told(page) for page in pages]


def plain(expected):
    return [(names, distances.expected) for names, distances in expected]


def test_switching_either_way_loses_nothing(make_engine, url, tmp_path, monkeypatch):
    flat, folder = make_engine(database_url=url), album(tmp_path / "photos", 24)
    flat.import_path(folder, "c", ["neural"])
    flat.import_path(write_files(tmp_path / "more", {"x.jpg": jpeg(90)}), "d", ["neural"])
    before, kept = answers(flat, query := folder / "a/0.jpg"), flat.search("c", query)

    remote = make_engine(database_url=url, vector_index="pgvector")
    with monkeypatch.context() as patch:
        patch.delattr(FlatReader, "_index")
        assert plain(answers(remote, query)) == before
        assert paths(remote.searches.page(kept.search.id)) == paths(kept)
        remote.runner.tidy()
        remote.runner.drain()
        assert run_sql(url, GRAPHS) == [(2,)]
        remote.import_path(write_files(folder, {"b/new.jpg": jpeg(70)}), "c")
        remote.pictures.remove(entries(remote)["a/2.jpg"].id)
    flat.import_path(write_files(folder, {"b/newer.jpg": jpeg(71)}), "c")
    assert plain(answers(remote, query)) == answers(flat, query) != plain(before)
    assert remote.evaluate("c", "neural", k=3).figures == flat.evaluate("c", "neural", k=3).figures
    assert list(remote.maintenance.check()) == []

    remote.collections.delete("c")
    remote.runner.drain()
    assert run_sql(url, TABLES) == [(1,)]


def test_a_dropped_table_gets_its_graph_back_without_a_restart(make_engine, url, tmp_path):
    engine = make_engine(database_url=url, vector_index="pgvector")
    engine.import_path(folder := album(tmp_path / "photos"), "c", ["neural"])
    ((table,),) = run_sql(url, TABLES.replace("count(*)", "tablename"))

    def mending_jobs():
        run_sql(url, f"DROP TABLE {table}")
        engine.runner.tidy()
        running = engine.jobs.running()
        engine.runner.drain()
        assert run_sql(url, GRAPHS) == [(1,)]
        return running

    assert [job.title for job in mending_jobs()] == ["Index with neural in PostgreSQL"]
    rescan = engine.imports.from_path(folder, "c")
    assert [job.id for job in mending_jobs()] == [rescan.id]


def test_a_backup_needs_no_pgvector_and_a_restore_keeps_no_later_vector(
    make_engine, url, pgvector, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", f"{pgvector.bin}{os.pathsep}{os.environ['PATH']}")
    engine = make_engine(database_url=url, vector_index="pgvector")
    engine.import_path(folder := album(tmp_path / "photos"), "c", ["neural"])
    back_up(engine.settings, tmp_path / "backup")
    engine.import_path(write_files(tmp_path / "lost", {"lost.jpg": jpeg(70)}), "c")
    engine.close()
    restore(engine.settings, tmp_path / "backup")
    assert run_sql(url, TABLES) == [(0,)]
    engine = make_engine(database_url=url, vector_index="pgvector")
    engine.import_path(write_files(folder, {"new.jpg": jpeg(71)}), "c")
    assert paths(engine.search("c", folder / "new.jpg", top=1)) == ["new.jpg"]


def test_what_is_lacking_is_named(make_engine, url, pgvector):
    with pytest.raises(StorageError, match="needs PostgreSQL"):
        make_engine(vector_index="pgvector")
    humble = pgvector.new_role(url, "humble", "secret")
    run_sql(url, "GRANT ALL ON SCHEMA public TO humble")
    with pytest.raises(StorageError, match=r"CREATE EXTENSION vector.* as a superuser"):
        make_engine(database_url=humble, vector_index="pgvector")
    assert run_sql(url, "SELECT to_regclass('alembic_version')") == [(None,)]
    run_sql(url, "CREATE EXTENSION vector")
    assert make_engine(database_url=humble, vector_index="pgvector").collections.all() == []
