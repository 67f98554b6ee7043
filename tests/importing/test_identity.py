"""What the owner has done with a picture stays with it, whatever happens to its file."""

import os
import shutil
import subprocess
import time

import pytest
from PIL import Image, ImageFilter, ImageOps

from lookalike.errors import NotFoundError
from lookalike.importing import identity
from tests.support import needs
from tests.support.drawing import encoded, photo, scene, write_files
from tests.support.looking import entries, like, paths
from tests.support.marks import chiefly_on
from tests.support.tagging import exif_of

pytestmark = chiefly_on("sqlite")


def test_exiftools_backup_takes_nothing_from_the_picture(archive):
    exiftool = needs.program("exiftool", hint="apt install libimage-exiftool-perl")
    subprocess.run([exiftool, "-q", "-Artist=me", archive.folder / "a/0.jpg"], check=True)
    archive.rescan()
    archive.assert_work_is_at("a/0.jpg")
    assert entries(archive.engine)["a/0.jpg_original"].title is None
    subprocess.run([exiftool, "-q", "-restore_original", archive.folder / "a/0.jpg"], check=True)
    archive.rescan()
    archive.assert_work_is_at("a/0.jpg")


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: image.crop((40, 30, 220, 170)),
        lambda image: image.rotate(90, expand=True).convert("L"),
        lambda image: image.filter(ImageFilter.GaussianBlur(5)),
        ImageOps.invert,
    ],
    ids=["cropped", "turned and grey", "blurred", "inverted"],
)
@pytest.mark.parametrize("path", ["a/0.jpg", "b/new name.jpg"])
def test_an_edit_is_the_same_picture_even_beside_an_unedited_copy(archive, edit, path):
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / "copy.jpg")
    archive.rescan()
    (archive.folder / "a/0.jpg").unlink()
    archive.write(path, edit(photo(0)))
    archive.rescan()
    archive.assert_work_is_at(path)
    assert archive.read(path) in b"".join(archive.engine.albums.to_zip(archive.album))


def test_a_crop_of_a_smooth_picture_is_an_edit(archive):
    archive.write("sky.jpg", scene(1, (320, 240)))
    archive.rescan()
    before = entries(archive.engine)["sky.jpg"].id
    archive.write("sky.jpg", scene(1, (320, 240)).crop((30, 40, 250, 200)))
    archive.rescan()
    assert entries(archive.engine)["sky.jpg"].id == before


def test_a_picture_that_an_editor_backed_up_may_change_beyond_recognition(archive):
    (archive.folder / "a/0.jpg").rename(archive.folder / "a/0.jpg~")
    archive.write("a/0.jpg", photo(50))
    archive.rescan()
    archive.assert_work_is_at("a/0.jpg")


@pytest.mark.parametrize("scans_between", [0, 1])
def test_an_unrelated_photo_under_the_same_name_inherits_nothing(archive, scans_between):
    old = archive.read("a/0.jpg")
    (archive.folder / "a/0.jpg").unlink()
    for _ in range(scans_between):
        archive.rescan()
    archive.write("a/0.jpg", photo(50))
    archive.rescan()
    assert entries(archive.engine)["a/0.jpg"].title is None
    assert list(archive.engine.albums.pictures(archive.album)) == []
    write_files(archive.folder, {"found again.jpg": old})
    archive.rescan()
    archive.assert_work_is_at("found again.jpg")


def test_the_next_shot_of_a_burst_is_another_picture(archive):
    archive.write("a/0.jpg", photo(0), exif=exif_of("2020:01:01 10:00:00", "A", "B"))
    archive.rescan()
    (archive.folder / "a/0.jpg").unlink()
    archive.write("next.jpg", photo(0).rotate(1), exif=exif_of("2020:01:01 10:00:01", "A", "B"))
    archive.rescan()
    assert entries(archive.engine)["next.jpg"].title is None


@pytest.mark.parametrize("limit", [2, 1000])
def test_many_files_that_are_edited_and_moved_at_once_keep_their_ids(archive, monkeypatch, limit):
    monkeypatch.setattr(identity, "MAX_DEPARTURES", limit)
    for number in range(100, 140):
        archive.write(f"old/{number}.jpg", photo(number))
    archive.rescan()
    before = {int(each.name[:-4]): each.id for each in entries(archive.engine).values()}
    shutil.rmtree(archive.folder / "old")
    for number in range(100, 140):
        archive.write(f"new/{1000 - number}.jpg", photo(number).resize((240, 180)))
    assert archive.rescan() == [{"unchanged": 6, "moved": 40}]
    after = entries(archive.engine)
    assert all(after[f"new/{1000 - n}.jpg"].id == before[n] for n in range(100, 140))


def test_a_file_that_moves_to_another_source_keeps_its_id(archive, tmp_path):
    other = write_files(tmp_path / "other", {"x.jpg": encoded(photo(60), "JPEG")})
    archive.engine.import_path(other, "c")
    (archive.folder / "a/0.jpg").rename(other / "moved.jpg")
    assert archive.engine.import_path(other, "c").tally == {"unchanged": 1, "moved": 1}
    archive.assert_work_is_at("moved.jpg")


def test_work_returns_with_a_source_that_is_added_again(archive):
    archive.engine.jobs.wait(archive.engine.imports.remove_source(1).id)
    archive.engine.import_path(archive.folder, "c")
    archive.assert_work_is_at("a/0.jpg")


def test_a_removed_picture_stays_out_and_is_restored_whole(archive, monkeypatch):
    others = archive.public() - {"a/0.jpg"}
    archive.engine.pictures.remove(archive.id)
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / "copy.jpg")
    for change in (
        lambda: archive.rate("copy.jpg", 1),
        lambda: archive.rate("a/0.jpg"),
        lambda: archive.write("a/0.jpg", photo(0).crop((20, 20, 300, 200))),
        lambda: (archive.folder / "a/0.jpg").rename(archive.folder / "moved.jpg"),
        lambda: os.utime(archive.folder / "moved.jpg", (1, 1)),
    ):
        change()
        archive.rescan()
        assert archive.public() == others
    later = time.time() + 40 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    archive.engine.runner.tidy()
    (removal,) = archive.engine.pictures.removed("c")
    assert archive.engine.pictures.restore(removal.id).path == "moved.jpg"
    archive.assert_work_is_at("moved.jpg")
    assert archive.public() == others | {"moved.jpg", "copy.jpg"}


@pytest.mark.parametrize("is_purged", [False, True])
def test_restoring_finds_a_file_that_has_moved_unseen(archive, is_purged):
    archive.engine.pictures.remove(archive.id)
    (removal,) = archive.engine.pictures.removed("c")
    if is_purged:
        archive.engine.pictures.purge(removal.id)
    (archive.folder / "a/0.jpg").rename(archive.folder / "moved.jpg")
    for job in archive.engine.pictures.restore(removal.id):
        archive.engine.jobs.wait(job.id)
    archive.assert_work_is_at("moved.jpg")


def test_a_removed_spare_stays_out_when_either_file_is_renamed_or_rated(archive):
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / "spare.jpg")
    archive.rescan()
    archive.engine.pictures.remove(entries(archive.engine)["spare.jpg"].id)
    before = archive.public()
    (archive.folder / "spare.jpg").rename(archive.folder / "renamed.jpg")
    for path in ("a/0.jpg", "renamed.jpg"):
        archive.rescan()
        archive.rate(path)
    archive.rescan()
    assert archive.public() == before


@pytest.mark.parametrize("copy", [photo(0).resize((240, 180)), photo(0)], ids=["near", "identical"])
def test_a_dismissed_group_stays_away_after_ratings(archive, copy):
    archive.write("copy.jpg", copy)
    archive.rescan()
    archive.engine.duplicates.dismiss("c", archive.groups()[0].id)
    for stars, path in enumerate(["a/0.jpg", "copy.jpg"]):
        archive.rate(path, stars)
        archive.rescan()
        assert archive.groups() == []


@pytest.mark.parametrize("copy", [photo(0).resize((240, 180)), photo(0)], ids=["near", "identical"])
def test_a_chosen_keeper_that_is_copied_and_then_deleted_stays_the_keeper(archive, copy):
    archive.write("chosen one.jpg", copy)
    archive.rescan()
    chosen = entries(archive.engine)["chosen one.jpg"].id
    archive.engine.duplicates.choose_keeper("c", archive.groups()[0].id, chosen)
    archive.engine.duplicates.accept("c")
    shutil.copy(archive.folder / "chosen one.jpg", archive.folder / "b/its new name.jpg")
    archive.rescan()
    (archive.folder / "chosen one.jpg").unlink()
    archive.rescan()
    (group,) = archive.groups()
    assert (group.keeper.path, group.is_accepted) == ("b/its new name.jpg", True)


def test_a_mark_follows_an_edit(archive):
    page = archive.engine.refine(like(archive.engine, "b/1.jpg", "global"), [archive.id])
    archive.rate("a/0.jpg")
    archive.rescan()
    assert [each.id for each in archive.engine.searches.marked(page.search.id)[0]] == [archive.id]
    assert "a/0.jpg" not in paths(archive.engine.refine(page))


@pytest.mark.parametrize("is_refined", [False, True])
def test_a_mark_stays_off_an_editors_backup_unless_it_is_put_there(archive, is_refined):
    searches = archive.engine.searches
    page = like(archive.engine, "b/1.jpg", "global")
    searches.mark(page.search.id, {archive.id: True})
    if is_refined:
        archive.engine.refine(page)
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / "a/0.jpg_original")
    archive.rate("a/0.jpg")
    archive.rescan()
    assert [each.id for each in searches.marked(page.search.id)[0]] == [archive.id]
    searches.mark(page.search.id, {entries(archive.engine)["a/0.jpg_original"].id: False})
    marked = [[each.path for each in side] for side in searches.marked(page.search.id)]
    assert marked == [["a/0.jpg"], ["a/0.jpg_original"]]


def test_a_backup_costs_an_accepted_group_no_decision(archive):
    archive.write("small.jpg", photo(0).resize((240, 180)))
    archive.rescan()
    small = entries(archive.engine)["small.jpg"].id
    archive.engine.duplicates.choose_keeper("c", archive.groups()[0].id, small)
    archive.engine.duplicates.accept("c")
    shutil.copy(archive.folder / "small.jpg", archive.folder / "small.jpg_original")
    archive.rate("small.jpg")
    archive.rescan()
    assert [each.keeper.id for each in archive.groups()] == [small]
    (archive.folder / "small.jpg_original").unlink()
    archive.rescan()
    assert [(each.keeper.id, each.is_accepted) for each in archive.groups()] == [(small, True)]


def test_an_edited_wang_picture_keeps_its_class(archive):
    shutil.copy(next(needs.data_set("wang").rglob("100.jpg")), archive.folder / "a/100.jpg")
    for change in (
        lambda: None,
        lambda: archive.rate("a/100.jpg"),
        lambda: os.utime(archive.folder / "a/100.jpg", (1, 1)),
    ):
        change()
        archive.rescan()
        assert entries(archive.engine)["a/100.jpg"].label == "beaches"


def test_names_still_match_files_among_too_many_to_compare(archive, monkeypatch):
    monkeypatch.setattr(identity, "_ALL_PAIRS_UP_TO", 0)
    monkeypatch.setattr(identity, "_MAX_SKETCHES", 0)
    (archive.folder / "a/0.jpg").unlink()
    archive.write("new/0.jpg", photo(0).resize((240, 180)))
    archive.rescan()
    archive.assert_work_is_at("new/0.jpg")


def test_a_search_on_one_page_does_not_count_pictures_that_have_left(archive):
    page = like(archive.engine, "b/1.jpg", "global")
    archive.engine.pictures.remove(archive.id)
    assert (page.total, archive.engine.searches.page(page.search.id).total) == (6, 5)
    assert archive.engine.searches.page(page.search.id, top=2).total == 6


def test_a_missing_picture_can_be_taken_out_of_an_album(archive):
    (archive.folder / "a/0.jpg").unlink()
    archive.rescan()
    albums = archive.engine.albums
    assert (albums.get(archive.album).size, albums.get(archive.album).missing) == (0, 1)
    assert [each.path for each in albums.missing(archive.album)] == ["a/0.jpg"]
    assert albums.remove(archive.album, [archive.id]).missing == 0


def test_a_source_whose_files_are_all_deleted_is_empty(archive):
    for path in archive.folder.rglob("*.jpg"):
        path.unlink()
    assert archive.rescan() == [{"gone": 6}]


def test_visitors_see_nothing_of_a_folder_that_may_have_been_deleted(archive, tmp_path):
    visitor, query = archive.engine.for_visitors(), archive.folder / "b/1.jpg"
    (archive.folder / "a").rename(tmp_path / "away")
    (archive.folder / "a").mkdir()
    archive.rescan()
    assert entries(archive.engine)["a/0.jpg"].offline
    assert archive.public() == {"b/1.jpg", "b/3.jpg", "b/5.jpg"}
    assert len(visitor.pictures.browse("c", 3)) == 3
    assert visitor.collections.get("c").picture_count == visitor.search("c", query).total == 3
    assert visitor.pictures.counts("c", "folder") == visitor.collections.labels("c") == {"b": 3}
    assert [each.indexed for each in visitor.collections.coverage("c")] == [3]
    assert visitor.collections.folders("c") == ["b"]
    assert archive.engine.search("c", query).total == 6
    with pytest.raises(NotFoundError):
        visitor.pictures.thumbnail(archive.id)
    (archive.folder / "a").rmdir()
    (tmp_path / "away").rename(archive.folder / "a")
    archive.rescan()
    assert len(archive.public()) == visitor.search("c", query).total == 6


def test_visitors_still_see_a_drive_that_is_surely_unplugged(archive):
    (place := archive.folder / "drive").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", place], check=False).returncode:
        needs.missing("Mounting a small disk needs root on Linux.")
    try:
        archive.write("drive/x.jpg", Image.new("RGB", (20, 20), "red"))
        archive.rescan()
    finally:
        subprocess.run(["umount", place], check=True)
    archive.rescan()
    assert "drive/x.jpg" in archive.public()
