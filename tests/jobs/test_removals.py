"""Removing pictures, and getting them back."""

import io
import time

import pytest

from lookalike.engine import Target
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, like, paths, skipped, stored_files
from tests.support.marks import chiefly_on


@pytest.fixture
def folder(tmp_path):
    return album(tmp_path / "photos")


def remove(engine, path):
    """Returns the removal."""
    engine.pictures.remove(entries(engine)[path].id)
    return listed(engine)[0]


def listed(engine):
    return engine.pictures.removed("c")


def upload(engine, name, data):
    engine.imports.from_files([(name, io.BytesIO(data))], Target("c", ["roi"]))
    engine.runner.drain()


def a_month_passes(engine, monkeypatch):
    later = time.time() + 31 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    engine.runner.tidy()


@pytest.mark.parametrize("small", [jpeg(9, quality=20), jpeg(9)], ids=["near", "identical"])
def test_the_kept_picture_may_take_the_removed_ones_name(engine, folder, small):
    engine.import_path(
        write_files(folder, {"rose.jpg": small, "rose (1).jpg": jpeg(9)}), "c", ["roi"]
    )
    kept = entries(engine)["rose (1).jpg"]
    remove(engine, "rose.jpg")
    (folder / "rose (1).jpg").replace(folder / "rose.jpg")
    job = engine.import_path(folder, "c")
    assert (job.tally, job.done, job.total) == ({"unchanged": 6, "moved": 1}, 7, 7)
    assert entries(engine)["rose.jpg"].id == kept.id
    assert list(engine.maintenance.check()) == []


@chiefly_on("sqlite")
def test_a_removal_concerns_the_content_in_every_folder_of_the_collection(engine, folder, tmp_path):
    engine.import_path(folder, "c", ["roi"])
    remove(engine, "a/0.jpg")
    job = engine.import_path(write_files(tmp_path / "more", {"x.jpg": jpeg(0)}), "c")
    assert "Restore it" in skipped(engine, job)["x.jpg"]
    assert engine.import_path(folder, "other", ["roi"]).tally == {"imported": 6}
    engine.import_path(write_files(folder, {"a/0.jpg": jpeg(50)}), "c")
    assert "a/0.jpg" in entries(engine)


@chiefly_on("sqlite")
def test_removing_both_copies_keeps_both_out_and_restoring_one_brings_one(engine, folder):
    engine.import_path(write_files(folder, {"twin.jpg": jpeg(0)}), "c", ["roi"])
    spare, _ = remove(engine, "twin.jpg"), remove(engine, "a/0.jpg")
    assert engine.import_path(folder, "c").tally == {"unchanged": 5, "skipped": 2}
    engine.pictures.restore(spare.id)
    assert skipped(engine, engine.import_path(folder, "c")).keys() == {"a/0.jpg"}


@pytest.mark.parametrize("late", [False, True])
@chiefly_on("sqlite")
def test_a_folders_picture_can_be_restored_at_any_time(engine, folder, monkeypatch, late):
    engine.import_path(folder, "c", ["roi"])
    before, ranking = entries(engine)["a/2.jpg"], paths(like(engine, "a/0.jpg"))
    removal = remove(engine, "a/2.jpg")
    if late:
        a_month_passes(engine, monkeypatch)
    picture_id = engine.pictures.restore(removal.id).id
    engine.runner.drain()
    assert picture_id == before.id
    assert (paths(like(engine, "a/0.jpg")), listed(engine)) == (ranking, [])
    assert list(engine.maintenance.check()) == []


def test_a_removed_upload_is_retained_for_30_days(engine, monkeypatch):
    upload(engine, "a.jpg", jpeg(1))
    removal = remove(engine, "a.jpg")
    upload(engine, "a.jpg", jpeg(2))
    engine.runner.tidy()
    engine.pictures.restore(removal.id)
    back = entries(engine)["a (2).jpg"]
    assert engine.pictures.original(back.id) == jpeg(1)

    remove(engine, "a (2).jpg")
    a_month_passes(engine, monkeypatch)
    assert (len(stored_files(engine)), listed(engine)) == (2, [])


@chiefly_on("sqlite")
def test_uploading_a_removed_picture_again_brings_it_in(engine):
    upload(engine, "a.jpg", jpeg(1))
    remove(engine, "a.jpg")
    upload(engine, "a.jpg", jpeg(1))
    assert (list(entries(engine)), listed(engine)) == (["a.jpg"], [])


@chiefly_on("sqlite")
def test_a_removal_outlives_its_source_and_is_restored_from_another(engine, folder, tmp_path):
    engine.import_path(folder, "c", ["roi"])
    removal = remove(engine, "a/0.jpg")
    engine.import_path(write_files(tmp_path / "more", {"x.jpg": jpeg(0)}), "c")
    engine.jobs.wait(engine.imports.remove_source(1).id)
    assert engine.import_path(tmp_path / "more", "c").tally == {"skipped": 1}
    assert engine.pictures.restore(removal.id).path == "x.jpg"
