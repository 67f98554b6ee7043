import os
import shutil
import time

import pytest

from lookalike.library.disk import folders
from tests.support.deployment import Deployment
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, until
from tests.support.marks import chiefly_on
from tests.support.tagging import xmp


@pytest.fixture
def folder(make_engine, tmp_path):
    extras = {"bad.jpg": b"no", "notes.txt": b"x", "film.mov": b"x", "a/0.xmp": xmp("Old")}
    return write_files(album(tmp_path / "photos"), extras)


@pytest.fixture
def look(engine, folder, monkeypatch):
    """Returns the tallies of the imports that a look at these paths starts."""
    monkeypatch.setattr(folders, "SETTLING_SECONDS", 0)
    engine.import_path(folder, "c", ["global"])

    def look_at(*names, busy=()):
        (source,), last = engine.collections.sources("c"), engine.jobs.recent()[0].id
        engine.runner.look_for_changes(
            source, *({folder / each for each in s} for s in (names or [""], busy))
        )
        engine.runner.drain()
        return [job.tally for job in engine.jobs.recent() if job.id > last]

    return look_at


def test_nothing_new_leaves_no_job(engine, folder, look):
    engine.pictures.remove(entries(engine)["b/1.jpg"].id)
    write_files(folder, {"more.txt": b"x", "thing.bin": b"x", "a/0.xmp": xmp("New")})
    assert look() == []
    assert entries(engine)["a/0.jpg"].title == "New"
    write_files(folder, {"worse.jpg": b"no"})
    assert (look(), look()) == ([{"skipped": 1}], [])


@chiefly_on("sqlite")
def test_only_the_named_part_is_looked_at(engine, folder, look):
    before = entries(engine)
    write_files(folder, {"new/deep/7.jpg": jpeg(7), "b/8.jpg": jpeg(8), "b/9.jpg": jpeg(9)})
    (folder / "a").rename(folder / "z")
    (folder / "b/1.jpg").unlink()
    assert look("new", "a", "z") == [{"imported": 1, "moved": 3}]
    assert entries(engine)["z/0.jpg"].id == before["a/0.jpg"].id
    assert entries(engine)["z/0.jpg"].title == "Old"
    assert look(busy=["b/9.jpg"]) == [{"imported": 1, "gone": 1}]


def test_a_drive_goes_offline_once_and_comes_back(engine, folder, look):
    folder.rename(away := folder.with_name("away"))
    assert (look(), look()) == ([{"offline": 6}], [])
    assert entries(engine)["a/0.jpg"].title == "Old"
    away.rename(folder)
    assert len(look()) == 1
    assert not any(each.offline for each in entries(engine).values())


def test_a_cancelled_import_or_an_unwatched_folder_is_left_alone(engine, folder, look):
    write_files(folder, {"7.jpg": jpeg(7)})
    engine.imports.watch_source(1, False)
    assert look() == []
    engine.imports.watch_source(1)
    engine.jobs.cancel(engine.imports.rescan_source(1).id)
    assert look() == []


def test_a_server_takes_in_new_files_but_waits_for_one_that_is_being_copied(folder, tmp_path):
    with Deployment(tmp_path, watch=True) as site:
        site.engine.import_path(folder, "c", ["global"])
        write_files(folder, {"while off.jpg": jpeg(6)})
        site.serve()
        until(lambda: "while off.jpg" in entries(site.engine))
        with (folder / "slow.jpg").open("wb", buffering=0) as slow:
            slow.write(jpeg(8)[:900])
            outside = write_files(tmp_path / "card", {"7.jpg": jpeg(7)})
            os.utime(outside / "7.jpg", (0, 0))
            shutil.move(outside, folder / "a")
            until(lambda: "a/card/7.jpg" in entries(site.engine))
            time.sleep(1)
            slow.write(jpeg(8)[900:])
        with (folder / "slow.jpg").open("rb"):  # As a viewer would.
            until(lambda: "slow.jpg" in entries(site.engine))
        site.settle()
        assert [job.tally for job in site.engine.jobs.recent()][:3] == [{"imported": 1}] * 3


@chiefly_on("sqlite")
def test_a_folder_that_came_by_watching_goes_by_watching(engine, folder, look):
    write_files(folder, {"new/deep/7.jpg": jpeg(7), "other/deep/8.jpg": jpeg(8)})
    assert look() == [{"imported": 2}]
    shutil.rmtree(folder / "new")
    shutil.rmtree(folder / "other/deep")
    assert look() == [{"gone": 2}]


@chiefly_on("sqlite")
def test_a_record_follows_a_copy_whose_original_is_deleted(engine, folder, look):
    engine.records.attach("c", b"file,Shelf\n0.jpg,A")
    shutil.copy(folder / "a/0.jpg", folder / "copy.jpg")
    look()
    (folder / "a/0.jpg").unlink()
    look()
    assert entries(engine)["copy.jpg"].fields == {"Shelf": "A"}


@chiefly_on("sqlite")
def test_a_year_or_a_month_passes_only_a_range_that_holds_all_of_it(engine, folder, look):
    for name, date in {"a/0.xmp": "1923", "a/2.xmp": "1923-06"}.items():
        (folder / name).write_bytes(xmp(photoshop_DateCreated=date))
    look()
    ranges = [("1923-01-01", "1923-12-31"), ("1923-06-01", "1923-06-30"), ("1922", "1923-06-29")]
    found = (engine.pictures.browse("c", taken_from=a, taken_to=b) for a, b in ranges)
    assert [[each.name for each in own] for own in found] == [["0.jpg", "2.jpg"], ["2.jpg"], []]
