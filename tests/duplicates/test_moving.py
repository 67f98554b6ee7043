"""Moving spares away and back loses nothing, whatever happens."""

import csv
import io
import itertools
import multiprocessing
import os
import shutil
import signal
import subprocess

import pytest
from click.testing import CliRunner
from sqlalchemy import delete

from lookalike.duplicates.tables import compared
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from tests.support import killing, needs
from tests.support.drawing import encoded, photo, write_files
from tests.support.looking import entries
from tests.support.marks import thorough
from webapp.cli import main

ONE, TWO = (encoded(photo(seed), "JPEG", quality=90) for seed in (1, 2))
POORER = encoded(photo(2), "JPEG", quality=60)
KEEPERS, SPARES = {"a/1.jpg": ONE, "a/2.jpg": TWO}, {"b/c/1.jpg": ONE, "b/2.jpg": POORER}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".jsonl")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def ids(engine):
    return {path: entry.id for path, entry in entries(engine).items()}


@pytest.fixture
def accepted(make_engine, take_in):
    take_in(engine := make_engine(), KEEPERS | SPARES)
    engine.duplicates.accept("c")
    return engine


@pytest.fixture
def spares(tmp_path):
    return tmp_path / "spares"


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk]
    if subprocess.run(command, check=False).returncode:
        needs.missing("Mounting a small disk needs root on Linux.")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_accepted_spares_leave_their_work_behind_and_come_back(engine, take_in, folder, spares):
    groups = take_in(engine, KEEPERS | SPARES)
    before, changed_at = ids(engine), (folder / "b/2.jpg").stat().st_mtime_ns
    engine.records.attach("c", b"file,title\nb/2.jpg,Dusk\n")
    album = engine.albums.create("Picks", [before["b/2.jpg"]])
    engine.duplicates.accept("c", [each.id for each in groups if not each.is_exact])

    moved = engine.duplicates.move_spares("c", spares)
    assert (moved.paths, moved.size, moved.left) == ([f"{folder}/b/2.jpg"], len(POORER), [])
    assert (contents(spares), contents(folder)) == (
        {"b/2.jpg": POORER},
        KEEPERS | {"b/c/1.jpg": ONE},
    )
    assert ("b/2.jpg" in ids(engine), engine.duplicates.count("c")) == (False, 1)
    assert entries(engine)["a/2.jpg"].title == "Dusk"
    assert [each.id for each in engine.albums.holding(before["a/2.jpg"])] == [album.id]

    assert engine.duplicates.undo_move(spares).paths == moved.paths
    assert (contents(folder), list(spares.iterdir())) == (KEEPERS | SPARES, [])
    assert (ids(engine), (folder / "b/2.jpg").stat().st_mtime_ns) == (before, changed_at)
    assert list(engine.maintenance.check()) == []


def damage(path):
    """Change a byte, and neither the size nor the time."""
    status, data = path.stat(), path.read_bytes()
    path.write_bytes(data[:-9] + bytes([data[-9] ^ 1]) + data[-8:])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def link(name, target):
    name.unlink()
    name.symlink_to(target)


MISHAPS = {
    "keeper damaged": lambda keeper, spare, there: damage(keeper),
    "spare damaged": lambda keeper, spare, there: damage(spare),
    "keeper deleted": lambda keeper, spare, there: keeper.unlink(),
    "keeper is a link": lambda keeper, spare, there: link(keeper, spare),
    "spare is a link": lambda keeper, spare, there: link(spare, keeper),
    "new sidecar": lambda keeper, spare, there: spare.with_suffix(".xmp").write_text("stars"),
    "place taken": lambda keeper, spare, there: write_files(there, {"b/c/1.jpg": b"mine"}),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_spare_stays_if_anything_has_changed(accepted, folder, spares, mishap):
    MISHAPS[mishap](folder / "a/1.jpg", folder / "b/c/1.jpg", spares)
    here, there = contents(folder), contents(spares)
    moved = accepted.duplicates.move_spares("c", spares)
    assert [each.path for each in moved.left] == [f"{folder}/b/c/1.jpg"]
    there["b/2.jpg"] = here.pop("b/2.jpg")
    assert (contents(folder), contents(spares)) == (here, there)


def test_unsafe_folders_and_outdated_groups_are_refused(accepted, folder, spares, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    for place in (folder, folder / "x/y", tmp_path / "link/x", tmp_path / "data/x"):
        with pytest.raises(InvalidInputError, match="outside every source"):
            accepted.duplicates.move_spares("c", place)
    with pytest.raises(NotFoundError):
        accepted.duplicates.undo_move(spares)
    with accepted.backend.writing() as db:
        db.execute(delete(compared))
    with pytest.raises(ConflictError, match="out of date"):
        accepted.duplicates.move_spares("c", spares)
    assert (contents(folder), spares.exists()) == (KEEPERS | SPARES, False)


def test_undo_overwrites_nothing_and_can_be_repeated(accepted, folder, spares):
    accepted.duplicates.move_spares("c", spares)
    write_files(folder, {"b/2.jpg": b"new"})
    assert [each.path for each in accepted.duplicates.undo_move(spares).left] == [
        f"{spares}/b/2.jpg"
    ]
    assert (contents(spares), contents(folder)["b/2.jpg"]) == ({"b/2.jpg": POORER}, b"new")
    (folder / "b/2.jpg").unlink()
    assert accepted.duplicates.undo_move(spares).left == []
    assert contents(folder) == KEEPERS | SPARES


def test_each_source_gets_a_folder_and_may_be_emptied(make_engine, take_in, tmp_path, spares):
    take_in(engine := make_engine(), {"1.jpg": ONE})
    name = os.fsdecode(b"caf\xe9\n.jpg")
    engine.import_path(other := write_files(tmp_path / "old/photos", {name: ONE}), "c")
    before = ids(engine)
    engine.duplicates.accept("c")
    engine.duplicates.move_spares("c", spares)
    assert contents(spares) == {f"photos (2)/{name}": ONE}
    for job in engine.imports.rescan("c"):
        engine.jobs.wait(job.id)
    assert engine.duplicates.undo_move(spares).left == []
    assert (contents(other), ids(engine)) == ({name: ONE}, before)


@pytest.mark.parametrize("free", [0, 4096, 4096 + len(POORER) + 4096])
def test_a_full_disk_loses_nothing(accepted, folder, small_disk, free):
    (filler := small_disk / "filler").write_bytes(bytes(256 * 1024 - free))
    changed_at = (folder / "b/2.jpg").stat().st_mtime_ns
    left = accepted.duplicates.move_spares("c", spares := small_disk / "spares").left
    assert {each.reason for each in left} == {"No space left on device."}
    assert contents(folder) | contents(spares) == KEEPERS | SPARES
    filler.unlink()
    assert accepted.duplicates.move_spares("c", spares).left == []
    assert (contents(folder), contents(spares)) == (KEEPERS, SPARES)
    assert accepted.duplicates.undo_move(spares).left == []
    assert (folder / "b/2.jpg").stat().st_mtime_ns == changed_at


@pytest.mark.parametrize(
    ("action", "drive"),
    [
        thorough("move", "same"),
        ("undo", "same"),
        ("move", "other"),
        thorough("undo", "other"),
        thorough("move", "without links"),
        thorough("undo", "without links"),
    ],
)
def test_a_kill_at_any_step_loses_nothing(make_engine, take_in, folder, request, action, drive):
    take_in(engine := make_engine(lease_seconds=2), files := {"a.jpg": ONE, "b.jpg": ONE})
    engine.duplicates.accept("c")
    spares = request.getfixturevalue("small_disk" if drive == "other" else "spares")
    before, duplicates = ids(engine), engine.duplicates
    (context := multiprocessing.get_context("forkserver")).set_forkserver_preload(
        [killing.__name__]
    )

    def kill_at(step):
        """Return whether that was before the catalogue had heard of the move."""
        if action == "undo":
            duplicates.move_spares("c", spares)
        arguments = engine.settings, step, action, spares, drive != "without links"
        (process := context.Process(target=killing.move_until_killed, args=arguments)).start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert (contents(spares) | contents(folder)).items() >= files.items()
        return not engine.jobs.running() and ("b.jpg" in ids(engine)) == (action == "move")

    def undo():
        if (spares / ".lookalike-moves.jsonl").exists():
            assert duplicates.undo_move(spares).left == []
        assert (contents(folder), contents(spares), ids(engine)) == (files, {}, before)

    for step in itertools.count():
        is_early = kill_at(step)
        if action == "move":
            assert duplicates.move_spares("c", spares).left == []
            assert (contents(folder), contents(spares)) == ({"a.jpg": ONE}, {"b.jpg": ONE})
            assert list(ids(engine)) == ["a.jpg"]
            undo()
            kill_at(step)
        undo()
        if not is_early:
            break
    assert step >= 5


def test_the_command_plans_moves_and_undoes(make_engine, folder, spares, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(
            main, ["duplicates", *map(str, arguments)], catch_exceptions=False
        )

    (engine := make_engine()).import_path(write_files(folder, KEEPERS | SPARES), "c", ["roi"])
    monkeypatch.setenv("LOOKALIKE_DATA_DIR", str(engine.settings.data_dir))
    assert "2 groups with 2 spares, 0 accepted" in run("--collection=c").stdout
    assert "No accepted spare" in run("--collection=c", "--move-to", spares).stdout
    plan = run("--collection=c", "--prefer=b/c", "--accept", "--csv").stdout
    rows = [row for row in csv.DictReader(io.StringIO(plan)) if row["action"] == "spare"]
    assert [(row["group"], row["accepted"], row["path"]) for row in rows] == [
        ("1", "yes", f"{folder}/a/1.jpg"),
        ("2", "yes", f"{folder}/b/2.jpg"),
    ]
    write_files(spares, {"a/1.jpg": b"mine"})
    partly = run("--collection=c", "--move-to", spares)
    assert (partly.exit_code, "Moved 1 file" in partly.stdout) == (1, True)
    assert "a/1.jpg: Another file is in its way." in partly.stderr
    shutil.rmtree(spares / "a")
    assert run("--undo", spares).exit_code == 0
    assert contents(folder) == KEEPERS | SPARES
    assert [run(*each).exit_code for each in ([], ["--undo=x", "--csv"])] == [1, 1]


@pytest.mark.parametrize(
    "names", [("small.jpg", "backup/a.png"), ("small.jpg", "a.png", "smaller.jpg")]
)
def test_an_album_shows_a_keeper_once(engine, take_in, tmp_path, names):
    files = dict.fromkeys(["a.png", "backup/a.png"], encoded(photo(1)))
    files |= {
        name: encoded(photo(1).resize(size), "JPEG")
        for name, size in (("small.jpg", (240, 180)), ("smaller.jpg", (200, 150)))
    }
    (group,), before = take_in(engine, files), entries(engine)
    album = engine.albums.create("Picks", [before[name].id for name in names]).id
    engine.duplicates.accept("c", [group.id])
    engine.duplicates.move_spares("c", tmp_path / "spares")
    assert [each.path for each in engine.albums.pictures(album)] == ["a.png"]
    assert (engine.albums.get(album).size, engine.albums.get(album).missing) == (1, 0)
    engine.duplicates.undo_move(tmp_path / "spares")
    while engine.runner.run_batch():
        pass
    assert tuple(each.path for each in engine.albums.pictures(album)) == names
