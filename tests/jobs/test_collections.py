"""Collections that change, on both databases and under both runners."""

import io
import shutil
from contextlib import ExitStack

import pytest
from sqlalchemy import func, select

from lookalike.engine import Target
from lookalike.evaluation import runs
from lookalike.jobs.tables import workers
from lookalike.library import collections
from lookalike.maintenance.tables import metadata
from lookalike.pictures import Box, Selection
from lookalike.retrieval.query import Example, Query
from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import QUICK, entries, job, like, paths, skipped, stored_files
from tests.support.marks import thorough
from tests.support.servers import Redis
from worker import running_jobs


class Library:
    def __init__(self, deployment):
        self.engine, self.backend, self.settle = (
            deployment.engine,
            deployment.engine.backend,
            deployment.settle,
        )

    def finish(self, job_id):
        self.settle()
        return job(self.engine, job_id)

    def take_in(self, folder, name="c", methods=QUICK):
        return self.finish(self.engine.imports.from_path(folder, Target(name, methods)).id)

    def upload(self, files, name="c", job_id=None):
        streams = [(path, io.BytesIO(data)) for path, data in files]
        return self.engine.imports.from_files(streams, Target(name, QUICK), job_id=job_id).id

    def rescan(self):
        return self.finish(self.engine.imports.rescan("c")[0].id)

    def remove(self, path):
        self.engine.pictures.remove(entries(self.engine)[path].id)


@pytest.fixture(
    scope="module",
    params=[
        "sqlite-pool",
        thorough("sqlite-celery"),
        thorough("postgresql-pool"),
        "postgresql-celery",
    ],
)
def running(request, tmp_path_factory):
    with ExitStack() as stack:
        settings = {}
        if "postgresql" in request.param:
            settings["database_url"] = request.getfixturevalue("postgres").new_database()
        if "celery" in request.param:
            settings["redis_url"] = stack.enter_context(Redis()).url
        deployment = stack.enter_context(Deployment(tmp_path_factory.mktemp("site"), **settings))
        stack.enter_context(running_jobs(deployment.engine))
        if "celery" in request.param:
            deployment.start("worker")
        yield Library(deployment)


@pytest.fixture
def library(running):
    """After each test, deleting its collections must leave no file and no row behind."""
    yield running
    with running.backend.reading() as db:
        for collection in collections.every(db):
            running.engine.collections.delete(collection.name)
        running.settle()
        tables = set(metadata.tables.values()) - {workers}
        assert [
            table.name for table in tables if db.scalar(select(func.count()).select_from(table))
        ] == []
    assert not stored_files(running.engine)


@pytest.fixture
def folder(tmp_path):
    return album(tmp_path / "photos")


def test_a_file_comes_first_in_its_own_collection(library, folder):
    assert library.take_in(folder).tally == {"imported": 6}
    for method in QUICK:
        best = library.engine.search("c", folder / "b/3.jpg", method=method).results[0]
        assert (best.picture.path, best.picture.label, best.distance) == ("b/3.jpg", "b", 0)


def test_a_rescan_follows_the_folder(library, folder):
    library.take_in(folder)
    before = entries(library.engine)
    (folder / "a/0.jpg").unlink()
    write_files(folder, {"new.jpg": jpeg(50), "b/1.jpg": jpeg(51), "twin.jpg": jpeg(2)})
    assert library.rescan().tally == {"imported": 2, "copy": 1, "unchanged": 4, "gone": 1}
    page = like(library.engine, "a/2.jpg")
    assert sorted(paths(page)) == ["a/2.jpg", "a/4.jpg", "b/1.jpg", "b/3.jpg", "b/5.jpg", "new.jpg"]
    assert [copy.path for copy in page.results[0].copies] == ["twin.jpg"]
    write_files(folder, {"a/0.jpg": jpeg(0)})
    library.rescan()
    assert entries(library.engine)["a/0.jpg"] == before["a/0.jpg"]
    assert list(library.engine.maintenance.check()) == []


@pytest.mark.parametrize(
    "left", [None, {}, {"NOT MOUNTED.txt": b"x"}], ids=["gone", "empty", "stray"]
)
def test_an_absent_drive_loses_nothing(library, folder, tmp_path, left):
    library.take_in(folder)
    ranking = paths(like(library.engine, "a/0.jpg"))
    folder.rename(tmp_path / "away")
    if left is not None:
        write_files(folder, left).mkdir(exist_ok=True)
    assert library.rescan().tally["offline"] == 6
    assert all(entry.offline for entry in entries(library.engine).values())
    assert paths(like(library.engine, "a/0.jpg")) == ranking
    cropped = Example.of_picture(entries(library.engine)["a/0.jpg"]).selecting(
        Selection(Box(0, 0, 1, 0.95))
    )
    assert paths(library.engine.searches.start(Query((cropped,)), "c"))[0] == "a/0.jpg"
    shutil.rmtree(folder, ignore_errors=True)
    (tmp_path / "away").rename(folder)
    assert library.rescan().tally == {"unchanged": 6}
    assert not any(entry.offline for entry in entries(library.engine).values())


def test_a_removed_picture_stays_removed_and_its_file_stays(library, folder):
    library.take_in(folder)
    like(library.engine, "a/0.jpg")
    library.remove("a/2.jpg")
    assert "removed" in skipped(library.engine, library.rescan())["a/2.jpg"]
    (folder / "a/2.jpg").rename(folder / "moved.jpg")
    library.rescan()
    assert len(entries(library.engine)) == len(like(library.engine, "a/0.jpg").results) == 5


def test_removing_a_duplicate_does_not_condemn_the_copy_that_was_kept(library, folder):
    library.take_in(write_files(folder, {"twin.jpg": jpeg(0)}))
    library.remove("twin.jpg")
    (folder / "a/0.jpg").rename(folder / "moved.jpg")
    assert skipped(library.engine, library.rescan()).keys() == {"twin.jpg"}
    assert "moved.jpg" in entries(library.engine)


def test_deleting_a_collection_spares_the_folder_and_other_collections(library, folder):
    library.take_in(folder)
    library.upload([("shared.jpg", jpeg(70)), ("own.jpg", jpeg(71))])
    library.upload([("shared.jpg", jpeg(70)), ("also.jpg", jpeg(0))], "other")
    library.settle()
    library.engine.collections.delete("c")
    library.settle()
    assert len(list(folder.rglob("*.jpg"))) == 6
    assert len(stored_files(library.engine)) == 4
    assert paths(like(library.engine, "also.jpg", name="other")) == ["also.jpg", "shared.jpg"]
    assert list(library.engine.maintenance.check()) == []


def test_an_upload_never_replaces_another(library):
    first = library.upload([("a.jpg", jpeg(1)), ("a.jpg", jpeg(2))])
    library.upload([("a.jpg", jpeg(3)), ("notes.txt", b"text")], job_id=first)
    library.upload([("a.jpg", jpeg(4))])
    assert library.finish(first).tally == {"imported": 3, "document": 1}
    assert library.finish(library.upload([("a.jpg", jpeg(1))])).tally == {"unchanged": 1}
    assert entries(library.engine).keys() == {"a.jpg", "a (2).jpg", "a (3).jpg", "a (4).jpg"}


def test_a_method_can_be_added_later(library, folder):
    library.take_in(folder, methods=["global"])
    library.take_in(folder, "at once", ["roi"])
    library.finish(library.engine.collections.add_method("c", "legendre")[0].id)
    library.finish(library.engine.collections.add_method("c", "roi")[0].id)
    assert len(like(library.engine, "a/0.jpg", "legendre").results) == 6
    assert paths(like(library.engine, "a/0.jpg")) == paths(
        like(library.engine, "a/0.jpg", name="at once")
    )


def test_evaluations_and_duplicates_run_as_jobs(library, folder):
    library.take_in(write_files(folder, {"small.jpg": jpeg(0, quality=40)}))
    assert library.finish(library.engine.duplicates.find("c").id).tally == {"groups": 1}
    run = library.finish(library.engine.evaluations.start("c", "roi", k=1).id)
    with library.backend.reading() as db:
        assert runs.finished(db, run.id)[1].figures[0].value == 1


def test_a_deletion_can_be_waited_for(engine, folder):
    engine.import_path(folder, "c", ["global"])
    engine.collections.delete("c")
    assert [engine.jobs.wait(job.id).state for job in engine.jobs.running()] == ["done"]
