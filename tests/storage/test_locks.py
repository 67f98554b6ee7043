"""Who waits for whom on PostgreSQL. A wait that shouldn't happen ends in a lock timeout."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from lookalike.engine import Target
from lookalike.importing.changes import Comparison
from lookalike.importing.jobs import file_queue, ingest
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, LockScope
from lookalike.library import membership, sources, tables
from lookalike.library.membership import Placement
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import QUICK, entries, job, like, paths, snapshot, stored_files


@pytest.fixture
def url(postgres, migrated_template):
    return postgres.new_database(template=migrated_template)


@pytest.fixture
def engine(make_engine, url, tmp_path):
    engine = make_engine(database_url=f"{url}?options=-clock_timeout%3D500")
    engine.import_path(album(tmp_path / "photos"), "c", QUICK)
    return engine


def queued(engine, folder, collection, count):
    """An import that has been scanned, and whose files wait to be read."""
    files = {f"{n}.jpg": jpeg(100 + n) for n in range(count)}
    started = engine.imports.from_path(write_files(folder, files), Target(collection, QUICK))
    while not job(engine, started.id).total:
        engine.runner.run_batch()
    return started.id


def claimed(engine):
    with engine.backend.writing(shared=True) as db:
        (batch_id,) = batches.ready(db, 1, ())
        batch = batches.claim(db, batch_id, "test", 60, ())
        return Attempt(engine.backend, batch, queue.get(db, batch.job_id))


def test_searches_wait_for_no_other_writer(engine, tmp_path):
    with engine.backend.writing():
        page = engine.search("c", tmp_path / "photos/a/0.jpg")
        engine.searches.mark(page.search.id, {page.results[1].picture.id: True})
        assert engine.refine(page).total == 5
        engine.searches.keep(page.search.id)
        assert engine.runner.announce()
        with pytest.raises(OperationalError, match="lock timeout"):
            engine.runner.run_batch()


def test_workers_take_turns_only_at_one_collection(engine, tmp_path):
    first = queued(engine, tmp_path / "first", "c", 70)
    saving, other = claimed(engine), claimed(engine)
    with saving.finishing(LockScope.COLLECTION) as db:
        queue.change(db, first, note="Its job's row is locked too")
        assert claimed(engine).batch.job_id == first
        with engine.backend.writing(None) as beside:
            batches.renew(beside, other.batch, 60)
            queue.note_served(beside, first)
        engine.backend.thumbnails.path(hash := entries(engine)["a/0.jpg"].hash).unlink()
        assert engine.pictures.thumbnail(entries(engine)["a/0.jpg"].id)
        assert engine.backend.thumbnails.path(hash).exists()
        with pytest.raises(OperationalError, match="lock timeout"):
            ingest.read(other)
        with pytest.raises(OperationalError, match="lock timeout"):
            engine.collections.delete("c")


def test_another_collection_is_imported_meanwhile(engine, tmp_path):
    queued(engine, tmp_path / "first", "c", 1)
    saving = claimed(engine)
    second = engine.imports.from_path(album(tmp_path / "second"), Target("d", QUICK))
    with saving.finishing(LockScope.COLLECTION):
        assert engine.runner.run_batch()
        assert engine.runner.run_batch()
        assert job(engine, second.id).tally == {"imported": 6}


def test_filters_and_scans_allow_for_a_picture_that_commits_after_a_later_one(engine, tmp_path):
    engine.import_path(album(tmp_path / "other"), "d", QUICK)
    old, other = entries(engine)["b/1.jpg"], entries(engine, "d")["b/1.jpg"]

    def place(db, entry):
        placement = Placement("a/moved.jpg", "a", entry.hash, 1, 1, False)
        membership.add(db, sources.get(db, entry.source_id), [placement])

    def found():
        return paths(engine.search("c", old, method="roi", folder="a"))

    with engine.backend.writing(shared=True) as slow:
        place(slow, old)
        with engine.backend.writing(shared=True) as quick:
            place(quick, other)
        assert len(found()) == 3
        with engine.backend.reading() as db:
            scan = Comparison(db, sources.get(db, old.source_id))
    assert found()[0] == "a/moved.jpg"
    with engine.backend.reading() as db:
        assert {path for _, path in scan.not_offered(db)} == entries(engine).keys() - {
            "a/moved.jpg"
        }


def test_a_crowd_of_writers_ends_as_one_would(make_engine, url, tmp_path, monkeypatch):
    monkeypatch.setattr(file_queue, "_BATCH_FILES", 3)
    monkeypatch.setattr(batches, "postpone", None)  # As a deadlock would have it.
    folder, engine = album(tmp_path / "photos", 45), make_engine(database_url=url)
    engine.import_path(album(tmp_path / "few"), "searched", ["roi"])
    for name in "cd":
        engine.imports.from_path(folder, Target(name, QUICK))
    with ExitStack() as stack:
        files = [
            (str(n), stack.enter_context(each.open("rb")))
            for n, each in enumerate(folder.rglob("*.jpg"))
        ]
        engine.imports.from_files(files, Target("uploads", QUICK))

    def search_and_refine():
        for _ in range(10):
            engine.refine(like(engine, "a/0.jpg", name="searched"), [2])

    with ThreadPoolExecutor(8) as pool:
        working = [pool.submit(engine.runner.drain) for _ in range(6)]
        for each in [*working, pool.submit(search_and_refine), pool.submit(search_and_refine)]:
            each.result()
    alone = make_engine(data_dir=tmp_path / "alone")
    alone.import_path(folder, "c", QUICK)
    assert snapshot(engine) == snapshot(engine, "d") == snapshot(alone)
    assert [each.tally for each in engine.jobs.recent()[:3]] == [{"imported": 45}] * 3
    assert list(engine.maintenance.check()) == []
    with engine.backend.reading() as db:
        assert db.scalars(select(tables.holds.c.hash)).all() == []
    assert sum("originals" in path.parts for path in stored_files(engine)) == 45
