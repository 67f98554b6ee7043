"""Sources that move, overlap, or lead to the same files."""

import os
import shutil

import pytest

from lookalike.errors import InvalidInputError
from lookalike.jobs import report
from lookalike.jobs.outcomes import Outcome
from lookalike.library import collections, sources
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, job, like, skipped, stored_files
from tests.support.marks import chiefly_on


@pytest.fixture
def folder(engine, tmp_path):
    engine.import_path(folder := album(tmp_path / "Pics/2024"), "c", ["roi"])
    yield folder
    assert list(engine.maintenance.check()) == []


def own_sources(engine):
    with engine.backend.reading() as db:
        return sources.of_collection(db, collections.named(db, "c").id)


def ids(engine):
    return {entry.hash: entry.id for entry in entries(engine).values()}


def count(engine):
    with engine.backend.reading() as db:
        return collections.named(db, "c").picture_count


def groups(engine):
    engine.jobs.wait(engine.duplicates.find("c").id)
    return engine.duplicates.groups("c")


@chiefly_on("sqlite")
def test_a_rescan_names_what_went_and_what_moved(engine, folder):
    before = entries(engine)
    (folder / "a/0.jpg").unlink()
    (folder / "b").rename(folder / "z")
    rescan = engine.import_path(folder, "c")
    assert (rescan.tally, rescan.total) == ({"unchanged": 2, "moved": 3, "gone": 1}, 5)
    with engine.backend.reading() as db:
        gone, moved = (
            report.outcomes(db, rescan.id, each, 9) for each in (Outcome.GONE, Outcome.MOVED)
        )
    assert [each.path for each in gone] == ["a/0.jpg"]
    assert {each.detail: each.path for each in moved} == {
        f"b/{n}.jpg": f"z/{n}.jpg" for n in (1, 3, 5)
    }
    assert (entries(engine)["z/1.jpg"].id, entries(engine)["z/1.jpg"].label) == (
        before["b/1.jpg"].id,
        "z",
    )


def test_importing_a_renamed_folder_follows_it(engine, folder):
    before = ids(engine)
    assert engine.import_path(folder.rename(folder.with_name("New")), "c").tally == {"unchanged": 6}
    assert (ids(engine), count(engine), [each.title for each in own_sources(engine)]) == (
        before,
        6,
        ["New"],
    )


@pytest.mark.parametrize("imported_too", [False, True])
@chiefly_on("sqlite")
def test_a_source_can_be_pointed_at_its_new_place(engine, folder, tmp_path, imported_too):
    before, new = ids(engine), tmp_path / "elsewhere"
    shutil.copytree(folder, new, copy_function=shutil.copy)
    if imported_too:
        engine.import_path(new, "c")
    shutil.rmtree(folder)
    assert groups(engine) == []  # No file is offered as the spare of one that isn't there.
    with pytest.raises(InvalidInputError, match="doesn't hold this source's pictures"):
        engine.imports.move_source(1, tmp_path / "Pics")
    engine.imports.move_source(1, new)
    engine.runner.drain()
    assert (ids(engine), count(engine)) == (before, 6)
    assert [each.root for each in own_sources(engine)] == [new]


def test_a_source_can_be_removed(engine, folder, tmp_path):
    engine.import_path(write_files(tmp_path / "more", {"x.jpg": jpeg(0), "y.jpg": jpeg(70)}), "c")
    engine.pictures.remove(entries(engine)["b/1.jpg"].id)
    engine.imports.remove_source(1)
    assert entries(engine).keys() == {"x.jpg", "y.jpg"}
    engine.runner.drain()
    assert (count(engine), like(engine, "x.jpg").round.total, len(stored_files(engine))) == (
        2,
        2,
        2,
    )
    assert engine.import_path(folder, "c").tally == {"imported": 4, "copy": 1, "skipped": 1}


def test_a_folder_takes_over_the_sources_within_it(engine, folder):
    engine.pictures.remove(entries(engine)["b/1.jpg"].id)
    before = ids(engine)
    write_files(folder.parent, {"loose.jpg": jpeg(70)})
    assert engine.import_path(folder.parent, "c").tally == {
        "imported": 1,
        "unchanged": 5,
        "skipped": 1,
    }
    assert ids(engine).items() > before.items()
    assert entries(engine)["2024/a/0.jpg"].label == "2024/a"
    assert engine.import_path(folder / "a", "c").title == "Import Pics"
    assert (count(engine), len(own_sources(engine)), groups(engine)) == (6, 1, [])


def test_links_to_a_file_are_no_copies_of_it(engine, folder, tmp_path):
    outside = write_files(tmp_path / "outside", {"far.jpg": jpeg(70)})
    (folder / "0 link.jpg").symlink_to("a/0.jpg")
    (folder / "0 new link.jpg").symlink_to("z.jpg")
    (folder / "far.jpg").symlink_to(outside / "far.jpg")
    (folder / "linked").symlink_to(outside)
    rescan = engine.import_path(write_files(folder, {"z.jpg": jpeg(71)}), "c")
    assert skipped(engine, rescan).keys() == {"0 link.jpg", "0 new link.jpg", "linked/far.jpg"}
    assert "a/0.jpg" in skipped(engine, rescan)["0 link.jpg"]

    linked = entries(engine)["far.jpg"]
    engine.import_path(outside, "c")
    assert (entries(engine)["far.jpg"].id, entries(engine)["far.jpg"].source) == (
        linked.id,
        "outside",
    )
    rescans = [job.id for job in engine.imports.rescan("c")]
    engine.runner.drain()
    assert job(engine, rescans[0]).tally == {"unchanged": 7, "skipped": 4}
    assert (count(engine), groups(engine)) == (8, [])


@chiefly_on("sqlite")
def test_real_copies_are_still_copies(engine, folder):
    shutil.copy(folder / "a/0.jpg", folder / "copy.jpg")
    os.link(folder / "a/0.jpg", folder / "hard link.jpg")
    engine.import_path(folder, "c")
    assert [len(group.pictures) for group in groups(engine)] == [3]


@chiefly_on("sqlite")
def test_files_that_are_renumbered_or_swapped_keep_their_ids(engine, folder):
    engine.import_path(
        write_files(folder, {f"n/{n:02}.jpg": jpeg(100 + n) for n in range(40)}), "c"
    )
    before = ids(engine)
    for n in reversed(range(40)):
        (folder / f"n/{n:02}.jpg").rename(folder / f"n/{n + 1:02}.jpg")
    for old, new in (("a/0.jpg", "x"), ("b/1.jpg", "a/0.jpg"), ("x", "b/1.jpg")):
        (folder / old).rename(folder / new)
    rescan = engine.import_path(write_files(folder, {"n/00.jpg": jpeg(70)}), "c")
    assert rescan.tally == {"unchanged": 4, "moved": 42, "imported": 1}
    assert ids(engine).items() > before.items()
    assert engine.jobs.files(rescan.id, Outcome.MOVED)[0].detail == "b/1.jpg"
