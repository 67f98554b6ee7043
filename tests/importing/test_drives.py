"""A drive that is away, against files that were deleted."""

import shutil
import subprocess

import pytest

from lookalike.engine import Target
from lookalike.importing.jobs import scanning
from lookalike.jobs import execution
from lookalike.library.disk import folders
from tests.support import needs
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, job

STRAY = {"NOT MOUNTED.txt": b"x"}


class Drive:
    """A folder that gives way to another, as a mount point does."""

    def __init__(self, place, method_store):
        self.place, self._shelf = album(place, 40), method_store

    def unplug(self, left=STRAY):
        self.place.rename(self._shelf)
        write_files(self.place, left).mkdir(exist_ok=True)

    def plug_in(self):
        shutil.rmtree(self.place)
        self._shelf.rename(self.place)


@pytest.fixture
def engine(make_engine, monkeypatch):
    monkeypatch.setattr(execution, "PAUSE_SECONDS", 0.01)
    return make_engine()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "photos"


@pytest.fixture(params=["", "deep/drive"], ids=["root", "subfolder"])
def drive(request, root, tmp_path):
    write_files(root, {"z.jpg": jpeg(99)})
    return Drive(root / request.param, tmp_path / "shelf")


def offline(engine):
    return {path for path, entry in entries(engine).items() if entry.offline}


def run_until_held_up(engine, job_id):
    while not job(engine, job_id).is_held_up:
        assert job(engine, job_id).is_running
        engine.runner.run_batch()
    assert "is offline" in job(engine, job_id).note


@pytest.mark.parametrize("left", [{}, STRAY])
def test_a_rescan_marks_an_absent_drives_pictures_offline(engine, root, drive, left):
    engine.import_path(root, "c", ["global"])
    before = entries(engine)
    drive.unplug(left)
    for _ in range(2):
        assert "gone" not in engine.import_path(root, "c").tally
        assert offline(engine) == before.keys() - (set() if drive.place == root else {"z.jpg"})
    drive.plug_in()
    assert engine.import_path(root, "c").tally == {"unchanged": 41}
    assert entries(engine) == before


def test_an_import_waits_for_a_drive_that_goes(engine, root, drive):
    job_id = engine.imports.from_path(root, Target("c", ["global"])).id
    engine.runner.run_batch()
    drive.unplug()
    run_until_held_up(engine, job_id)
    drive.plug_in()
    engine.runner.drain()
    assert job(engine, job_id).tally == {"imported": 41}


def test_a_scan_waits_for_a_drive_that_goes_under_its_feet(engine, root, drive, monkeypatch):
    as_file = folders._as_file

    def unplugging(entry, path):
        if path.endswith("a/0.jpg"):
            drive.unplug()
            monkeypatch.setattr(folders, "_as_file", as_file)
        return as_file(entry, path)

    monkeypatch.setattr(folders, "_as_file", unplugging)
    monkeypatch.setattr(scanning, "_FILES_AT_ONCE", 5)
    job_id = engine.imports.from_path(root, Target("c", ["global"])).id
    run_until_held_up(engine, job_id)
    for _ in range(20):
        engine.runner.run_batch()
    assert job(engine, job_id).is_running
    drive.plug_in()
    engine.runner.drain()
    assert job(engine, job_id).tally == {"imported": 41}


def test_indexing_does_the_rest_and_waits_for_the_drive(engine, root, drive):
    engine.import_path(root, "c", ["global"])
    drive.unplug()
    job_id = engine.collections.add_method("c", "roi")[0].id
    run_until_held_up(engine, job_id)
    drive.plug_in()
    engine.runner.drain()
    assert (job(engine, job_id).tally, job(engine, job_id).total) == ({"described": 41}, 41)


@pytest.mark.parametrize("how", ["emptied", "deleted"])
def test_a_subfolder_that_the_user_clears_out_is_gone(engine, root, how):
    engine.import_path(album(root), "c", ["global"])
    for path in (root / "a").iterdir():
        path.unlink()
    if how == "deleted":
        (root / "a").rmdir()
    assert engine.import_path(root, "c").tally == {"unchanged": 3, "gone": 3}


def test_a_link_that_leads_nowhere_is_a_drive_and_its_pictures_can_be_forgotten(
    engine, root, tmp_path
):
    (album(root) / "nas").symlink_to(write_files(tmp_path / "nas", {"x.jpg": jpeg(70)}))
    engine.import_path(root, "c", ["global"])
    shutil.rmtree(tmp_path / "nas")
    engine.import_path(root, "c")
    assert offline(engine) == {"nas/x.jpg"}
    engine.imports.rescan_source(1, forget_offline=True)
    engine.runner.drain()
    assert (len(entries(engine)), offline(engine)) == (6, set())


@pytest.mark.parametrize("left", ["a stray picture", "no mount point"])
def test_a_real_mount_is_missed_whatever_it_leaves(engine, root, left):
    (place := album(root) / "drive").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", place], check=False).returncode:
        needs.missing("Mounting a small disk needs root on Linux.")
    try:
        engine.import_path(write_files(root, {"drive/x.jpg": jpeg(70)}), "c", ["global"])
    finally:
        subprocess.run(["umount", place], check=True)
    place.rmdir() if left == "no mount point" else write_files(place, {"cover.jpg": jpeg(71)})
    for _ in range(2):
        engine.import_path(root, "c")
        assert offline(engine) >= {"drive/x.jpg"}


def test_another_drive_at_the_same_mount_point_is_not_the_absent_one(engine, root):
    (place := album(root) / "drive").mkdir()
    for seeds in ([70, 71], [72]):
        if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", place], check=False).returncode:
            needs.missing("Mounting a small disk needs root on Linux.")
        try:
            write_files(place, {f"{seed}.jpg": jpeg(seed) for seed in seeds})
            assert "gone" not in engine.import_path(root, "c", ["global"]).tally
        finally:
            subprocess.run(["umount", place], check=True)
        engine.import_path(root, "c")
    assert len(offline(engine)) == 3
