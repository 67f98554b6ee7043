"""One job makes whatever is derived from files, whichever producer it is for."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import update

from lookalike.engine import Engine, Kind
from lookalike.library import tables
from lookalike.media import decode
from lookalike.methods import Cost, Method
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, skipped
from tests.support.marks import chiefly_on
from tests.support.tagging import ARCHIVE


class Tint(Method):
    name, cost = "tint", Cost(0, 1)

    def describe(self, picture):
        return picture.rgb.mean(axis=(0, 1))


class NewerTint(Tint):
    version = "2"

    def describe(self, picture):
        return picture.rgb.std(axis=(0, 1))


def outdate(engine, **values):
    """Leave every content as an earlier release would have."""
    with engine.backend.writing() as db:
        db.execute(update(tables.contents).values(**values))


def run_all(engine):
    engine.runner.rebuild_outdated()
    while engine.runner.run_batch():
        pass


@chiefly_on("sqlite")
def test_a_newer_version_recomputes_only_its_own_features(engine, tmp_path):
    Engine(engine.settings, [Tint]).import_path(album(tmp_path / "c"), "c", ["tint", "roi"])
    newer = Engine(engine.settings, [NewerTint])
    newer.runner.rebuild_outdated()
    assert [job.title for job in newer.jobs.running()] == ["Index with tint"]
    indexed = {each.method.name: each.indexed for each in newer.collections.coverage("c")}
    assert indexed == {"roi": 6, "tint": 0}

    run_all(newer)
    page = newer.search("c", query := tmp_path / "c/a/0.jpg", method="tint")
    asked, *found = (
        NewerTint().describe(decode(Path(path).read_bytes()))
        for path in (query, *(each.picture.full_path for each in page.results))
    )
    expected = np.linalg.norm(np.array(found) - asked, axis=1)
    assert [each.distance for each in page.results] == pytest.approx(expected, abs=1e-3)
    assert (page.total, list(newer.maintenance.check())) == (6, [])


@pytest.mark.parametrize(
    "outdated", [{"details": None, "metadata_version": 0}, {"decoder": "jpeg:0"}, None]
)
def test_every_producer_does_what_it_can_and_then_waits_for_a_drive(
    make_engine, tmp_path, outdated, monkeypatch
):
    monkeypatch.setattr("lookalike.jobs.execution.PAUSE_SECONDS", 0.05)
    engine = make_engine()
    engine.import_path(album(tmp_path / "away", 40), "c", ["roi"])
    engine.import_path(write_files(tmp_path / "here", {"x.jpg": jpeg(100)}), "c")
    shutil.move(tmp_path / "away", tmp_path / "unplugged")
    if outdated:
        outdate(engine, **outdated)
    else:
        engine.collections.add_method("c", "global")
    run_all(engine)
    (job,) = engine.jobs.running()
    assert (job.kind, job.awaits_drive, job.done, job.total) == (Kind.INDEX, True, 1, 41)
    assert job.note == "away is offline. The job carries on when it is back."

    assert engine.search("c", tmp_path / "here/x.jpg", method="roi", taken_to="2008").total == 0
    if outdated:
        assert engine.evaluate("c", "roi").queries == 40

    # An import elsewhere sets the job off again, and doesn't wait for the drive.
    rescan = engine.import_path(tmp_path / "here", "c")
    _, job = engine.jobs.with_followers(rescan.id)
    assert job.awaits_drive

    shutil.move(tmp_path / "unplugged", tmp_path / "away")
    engine.jobs.wait(engine.imports.rescan_source(2).id if outdated else job.id)
    assert sum(engine.jobs.get(job.id).tally.values()) == (41 if outdated else 40)
    run_all(engine)
    assert [each.id for each in engine.jobs.recent() if each.kind == Kind.INDEX] == [job.id]


def test_a_file_that_has_gone_is_reported_and_nothing_is_stored_for_it(make_engine, tmp_path):
    engine, path = make_engine(), "loose.jpg"
    engine.import_path(folder := write_files(tmp_path / "c", ARCHIVE), "c", ["roi"])
    outdate(engine, details=None, metadata_version=0)
    (folder / path).rename(tmp_path / path)
    (job,) = engine.imports.read_metadata()
    assert skipped(engine, engine.jobs.wait(job.id)) == {
        path: "The file has gone or changed since it was imported. Rescan."
    }
    (tmp_path / path).rename(folder / path)
    (job,) = engine.imports.read_metadata()
    assert engine.jobs.wait(job.id).tally == {"read": 1}


def test_other_pixels_are_described_again_but_imported_vectors_stay(engine, tmp_path):
    engine.import_path(album(tmp_path / "c"), "c", ["roi"])
    np.savez(tmp_path / "v.npz", paths=list(entries(engine)), vectors=np.eye(6))
    engine.jobs.wait(engine.own_methods.import_vectors("c", "mine", tmp_path / "v.npz")[1][0].id)
    changed = jpeg(0)
    engine.decode_with(lambda data, **how: decode(jpeg(1) if data == changed else data, **how))
    outdate(engine, decoder="jpeg:0")
    engine.runner.rebuild_outdated()
    (job,) = engine.jobs.running()
    engine.jobs.wait(job.id)
    assert [(each.title, each.tally) for each in engine.jobs.with_followers(job.id)] == [
        ("Read again with newer decoders", {"unchanged": 5, "mended": 1}),
        ("Index with roi", {"described": 1}),
    ]
    example = entries(engine)["a/0.jpg"]
    by_roi, by_vectors = (engine.search("c", example, method=name) for name in ("roi", "mine"))
    assert {each.picture.path for each in by_roi.results if not each.distance} == {
        "a/0.jpg",
        "b/1.jpg",
    }
    assert (by_vectors.total, by_vectors.results[0].picture) == (6, example)
    assert list(engine.maintenance.check()) == []


def test_two_imports_both_wait_for_the_one_job_that_indexes_their_pictures(engine, tmp_path):
    engine = Engine(engine.settings, [Tint])
    engine.import_path(album(tmp_path / "a"), "c", ["tint"])
    imports = [
        engine.imports.from_path(write_files(tmp_path / name, {"x.jpg": jpeg(seed)}), "c")
        for name, seed in (("b", 10), ("d", 11))
    ]
    engine.jobs.wait(imports[0].id)
    followers = [engine.jobs.with_followers(each.id)[1:] for each in imports]
    assert followers[0] == followers[1]
    assert [(each.title, each.tally) for each in followers[0]] == [
        ("Index with tint", {"described": 2})
    ]
