"""Files that leave: for another source, while removed, or with a copy staying behind."""

import shutil

import pytest

from lookalike.importing.jobs import placing
from lookalike.library import membership
from lookalike.library.disk import folders
from tests.support.archive import Archive
from tests.support.drawing import encoded, photo, write_files
from tests.support.looking import entries, until
from tests.support.marks import chiefly_on
from worker import watching

CROPPED = encoded(photo(0).crop((6, 6, 314, 234)), "JPEG")


def add_source(archive, folder):
    archive.engine.import_path(write_files(folder, {"x.jpg": encoded(photo(60), "JPEG")}), "c")
    return folder


@pytest.fixture
def other(archive, tmp_path):
    return add_source(archive, tmp_path / "other")


def remove(archive, path="a/0.jpg"):
    archive.engine.pictures.remove(entries(archive.engine)[path].id)
    return archive.engine.pictures.removed("c")[0]


def copy(archive, path="copy.jpg"):
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / path)
    archive.rescan()


def shown(archive):
    return [(each.path, each.title) for each in archive.engine.albums.pictures(archive.album)]


@chiefly_on("sqlite")
def test_a_file_that_is_rated_in_another_source_keeps_its_id(archive, other):
    archive.rate("a/0.jpg")
    (archive.folder / "a/0.jpg").rename(other / "moved.jpg")
    archive.engine.import_path(other, "c")
    archive.assert_work_is_at("moved.jpg")


@chiefly_on("sqlite")
def test_a_removed_file_that_is_cropped_in_another_source_stays_out(archive, other):
    removal = remove(archive)
    (archive.folder / "a/0.jpg").unlink()
    archive.engine.import_path(write_files(other, {"moved.jpg": CROPPED}), "c")
    assert "moved.jpg" not in archive.public()
    archive.engine.pictures.restore(removal.id)
    archive.assert_work_is_at("moved.jpg")


@chiefly_on("sqlite")
def test_an_import_waits_for_the_scan_of_another_source(archive, other, monkeypatch):
    engine, walk = archive.engine, folders.walk
    (archive.folder / "a/0.jpg").unlink()
    write_files(other, {"moved.jpg": CROPPED})

    def slow_walk(root, *arguments, **options):
        if root == archive.folder:
            engine.imports.rescan_source(2)
            while engine.runner.run_batch():
                pass
        return walk(root, *arguments, **options)

    monkeypatch.setattr(folders, "walk", slow_walk)
    engine.imports.rescan_source(1)
    engine.runner.drain()
    archive.assert_work_is_at("moved.jpg")


def test_the_watcher_reports_a_departure_before_an_arrival(make_engine, tmp_path, monkeypatch):
    archive = Archive(engine := make_engine(watch=True), tmp_path / "photos")
    other, looks = add_source(archive, tmp_path / "other"), []
    look = type(engine.runner).look_for_changes

    def noted_look(runner, source, *groups):
        later = look(runner, source, *groups)
        looks.append(source.id)
        return later

    take_quiet = watching._Watch._take_quiet
    monkeypatch.setattr(type(engine.runner), "look_for_changes", noted_look)
    monkeypatch.setattr(  # The first folder's events never have their own turn.
        watching._Watch, "_take_quiet", lambda own: own._source.id == 2 and take_quiet(own)
    )
    with watching.Watcher(engine):
        until(lambda: {1, 2} <= set(looks))
        (archive.folder / "a/0.jpg").unlink()
        write_files(other, {"moved.jpg": CROPPED})
        until(lambda: engine.runner.drain() or "moved.jpg" in entries(engine))
    archive.assert_work_is_at("moved.jpg")


@chiefly_on("sqlite")
def test_a_scan_leaves_a_picture_that_another_import_has_placed(archive, other):
    (archive.folder / "a/0.jpg").rename(other / "moved.jpg")
    archive.engine.import_path(other, "c")
    with archive.engine.backend.writing() as db:
        assert membership.mark_gone_from(db, 1, {archive.id: (1, "a/0.jpg")}) == []
    archive.assert_work_is_at("moved.jpg")


def test_a_copy_gets_the_work_of_a_restored_picture_whose_file_has_gone(archive):
    removal = remove(archive)
    copy(archive)
    (archive.folder / "a/0.jpg").unlink()
    archive.rescan()
    (listed,) = archive.engine.pictures.removed("c")
    assert (listed.path, listed.title, listed.is_gone) == ("copy.jpg", "Dawn", False)
    archive.engine.pictures.restore(removal.id)
    assert shown(archive) == [("copy.jpg", "Dawn")]


@pytest.mark.parametrize("is_source_removed", [False, True])
@chiefly_on("sqlite")
def test_a_purged_picture_stays_out_when_its_file_is_rated(archive, is_source_removed):
    engine, removal = archive.engine, remove(archive)
    before = archive.public()
    if is_source_removed:
        engine.jobs.wait(engine.imports.remove_source(1).id)
    else:
        engine.pictures.purge(removal.id)
    assert not engine.backend.thumbnails.path(removal.hash).exists()
    archive.rate("a/0.jpg")
    (archive.folder / "a/0.jpg").rename(archive.folder / "moved.jpg")
    engine.import_path(archive.folder, "c")
    assert archive.public() == before


@chiefly_on("sqlite")
def test_a_purge_takes_nothing_from_another_collection(archive):
    archive.engine.import_path(archive.folder, "second", ["global"])
    archive.engine.pictures.purge((removal := remove(archive)).id)
    assert list(archive.engine.maintenance.check()) == []
    archive.engine.collections.delete("second")
    archive.engine.runner.drain()
    assert not archive.engine.backend.thumbnails.path(removal.hash).exists()


@chiefly_on("sqlite")
def test_restoring_reads_again_only_what_was_purged(archive):
    archive.engine.pictures.purge((removal := remove(archive)).id)
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / "copy.jpg")
    archive.rate("copy.jpg")
    archive.rescan()
    assert archive.engine.pictures.removed_thumbnail(removal.id)[6:10] == b"JFIF"
    assert archive.engine.pictures.restore(removal.id).path == "copy.jpg"
    archive.rescan()
    archive.assert_work_is_at("a/0.jpg")


@chiefly_on("sqlite")
def test_a_removed_spare_stays_out_of_a_source_that_is_added_again(archive):
    copy(archive)
    remove(archive, "copy.jpg")
    archive.engine.jobs.wait(archive.engine.imports.remove_source(1).id)
    archive.engine.import_path(archive.folder, "c")
    assert archive.public() & {"a/0.jpg", "copy.jpg"} == {"a/0.jpg"}


@chiefly_on("sqlite")
def test_the_next_import_settles_what_a_failed_one_left(archive, monkeypatch):
    copy(archive)
    (archive.folder / "a/0.jpg").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(placing, "finish_departures", lambda attempt: attempt.fail_for_crashing())
        archive.engine.imports.rescan("c")
        archive.engine.runner.drain()
    assert shown(archive) == [("copy.jpg", None)]
    archive.rescan()
    assert shown(archive) == [("copy.jpg", "Dawn")]


@chiefly_on("sqlite")
def test_a_copy_inherits_nothing_from_a_file_that_another_import_has_yet_to_place(archive, other):
    copy(archive)
    (archive.folder / "a/0.jpg").unlink()
    write_files(other, {"moved.jpg": CROPPED})
    archive.rescan()
    archive.assert_work_is_at("moved.jpg")
    assert entries(archive.engine)["copy.jpg"].title is None


@pytest.mark.parametrize("is_rated_first", [False, True])
@chiefly_on("sqlite")
def test_a_rated_copy_inherits_from_a_deleted_file(archive, is_rated_first):
    shutil.copy(archive.folder / "a/0.jpg", archive.folder / "copy.jpg")
    if not is_rated_first:
        archive.rescan()
    archive.rate("copy.jpg")
    archive.rescan()
    (archive.folder / "a/0.jpg").unlink()
    archive.rescan()
    assert shown(archive) == [("copy.jpg", "Dawn")]


@chiefly_on("sqlite")
def test_a_spare_replaces_a_kept_file_that_was_rated_and_then_deleted(archive):
    copy(archive)
    remove(archive, "copy.jpg")
    archive.rate("a/0.jpg")
    archive.rescan()
    (archive.folder / "a/0.jpg").unlink()
    archive.rescan()
    archive.assert_work_is_at("copy.jpg")


@chiefly_on("sqlite")
def test_an_edit_in_another_collection_keeps_no_spare_out(archive, tmp_path):
    second = write_files(tmp_path / "second", {"x.jpg": archive.read("a/0.jpg")})
    archive.engine.import_path(second, "second", ["global"])
    archive.engine.import_path(write_files(second, {"x.jpg": CROPPED}), "second")
    copy(archive)
    remove(archive, "copy.jpg")
    (archive.folder / "a/0.jpg").unlink()
    archive.rescan()
    archive.assert_work_is_at("copy.jpg")


@chiefly_on("sqlite")
def test_an_album_follows_the_edit_of_a_file_that_stood_in(archive, tmp_path):
    second = write_files(tmp_path / "second", {"x.jpg": archive.read("a/0.jpg")})
    archive.engine.import_path(second, "second", ["global"])
    remove(archive)
    archive.engine.import_path(write_files(second, {"x.jpg": CROPPED}), "second")
    assert shown(archive) == [("x.jpg", None)]


def test_an_edited_spare_hides_no_later_copy_of_the_kept_file(archive):
    kept = archive.read("a/0.jpg")
    copy(archive)
    remove(archive, "copy.jpg")
    write_files(archive.folder, {"copy.jpg": CROPPED})
    archive.rescan()
    archive.write("a/0.jpg", photo(0).resize((240, 180)))
    archive.rescan()
    write_files(archive.folder, {"later.jpg": kept})
    archive.rescan()
    assert archive.public() & {"copy.jpg", "later.jpg"} == {"later.jpg"}
