"""A method's old features serve, in every collection, until all its new ones are ready."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select

from lookalike.engine import Engine, Kind
from lookalike.engine.steps import drain, run_batch
from lookalike.indexes.flat import segments
from lookalike.library import tables
from lookalike.methods import Cost, Method
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, paths


class Old(Method):
    name, cost = "tint", Cost(0, 1)

    def describe(self, picture):
        return picture.rgb.mean(axis=(0, 1))


class New(Old):
    version, predecessor = "2", Old()

    def describe(self, picture):
        return picture.rgb.std(axis=(0, 1))


@pytest.fixture
def upgraded(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ROWS", 64)  # So that there is an index file.
    old = Engine(engine.settings, [Old])
    old.import_path(album(tmp_path / "c", 70), "c", ["tint"])
    old.import_path(write_files(tmp_path / "d", {"x.jpg": jpeg(100)}), "d", ["tint"])
    (new := Engine(engine.settings, [New])).runner.rebuild_outdated()
    yield new
    old.close()
    new.close()


def assert_ranks_by(engine, version, query, total):
    page = engine.search(None, query, top=200)
    describe = version().describe
    asked = describe(engine.backend.decode(query.read_bytes()))
    files = (Path(each.picture.full_path).read_bytes() for each in page.results[:8])
    expected = [np.linalg.norm(describe(engine.backend.decode(each)) - asked) for each in files]
    assert [each.distance for each in page.results[:8]] == pytest.approx(expected, abs=1e-3)
    assert (page.total, page.not_searched, page.coverage.is_complete) == (total, {}, True)
    return page


def stored_keys(engine):
    with engine.backend.reading() as db:
        return set(db.scalars(select(tables.features.c.method_key)))


def test_every_search_is_whole_and_by_one_version(upgraded, tmp_path):
    first = assert_ranks_by(upgraded, Old, query := tmp_path / "c/a/0.jpg", 71)
    upgraded.import_path(write_files(tmp_path / "e", {"y.jpg": jpeg(101)}), "e", ["tint"])
    versions = []
    while run_batch(upgraded.backend):
        versions.append(type(upgraded.search("c", query).coverage.method))
        assert_ranks_by(upgraded, versions[-1], query, 72)
    assert versions == sorted(versions, key=[Old, New].index)
    assert versions.count(Old) > 5
    assert versions[-1] is New
    assert stored_keys(upgraded) == {New().key}
    assert paths(upgraded.searches.page(first.search.id, top=200)) == paths(first)
    assert upgraded.refine(first, [first.results[1].picture.id]).total == 71
    assert_ranks_by(upgraded.reopen(), New, query, 72)
    assert list(upgraded.maintenance.check()) == []
    upgraded.runner.rebuild_outdated()
    assert upgraded.jobs.running() == []


def test_a_stopped_job_or_an_absent_drive_holds_the_switch_back(upgraded, tmp_path):
    job = next(each for each in upgraded.jobs.running("d") if each.kind == Kind.UPGRADE)
    upgraded.jobs.cancel(job.id)
    upgraded.runner.rebuild_outdated()
    drain(upgraded.backend)
    assert_ranks_by(upgraded, Old, query := tmp_path / "c/a/0.jpg", 71)
    assert list(upgraded.maintenance.check()) == []
    finished = next(each for each in upgraded.jobs.recent("c") if each.kind == Kind.UPGRADE)
    assert "Retry any upgrade" in finished.note
    assert upgraded.evaluate("c", "tint", k=2).notes[-1].count(Old().key) == 1

    shutil.move(tmp_path / "d", tmp_path / "away")
    upgraded.jobs.retry(job.id)
    while run_batch(upgraded.backend):
        pass
    assert upgraded.jobs.get(job.id).is_held_up
    shutil.move(tmp_path / "away", tmp_path / "d")
    assert_ranks_by(upgraded, Old, query, 71)
    drain(upgraded.backend)
    assert_ranks_by(upgraded, New, query, 71)
    assert upgraded.jobs.get(finished.id).note == upgraded.jobs.get(job.id).note == ""


def test_a_file_that_has_changed_and_a_collection_that_goes_hold_nothing_back(upgraded, tmp_path):
    write_files(tmp_path / "c", {"b/1.jpg": jpeg(200)})
    upgraded.collections.delete("d")
    drain(upgraded.backend)
    page = upgraded.search("c", entries(upgraded)["a/0.jpg"])
    assert (type(page.coverage.method), page.total, page.coverage.is_complete) == (New, 69, False)
    upgraded.import_path(tmp_path / "c", "c")
    assert_ranks_by(upgraded, New, tmp_path / "c/a/0.jpg", 70)
