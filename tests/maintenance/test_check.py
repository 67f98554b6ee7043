"""Whatever is derived is verified, and heals by itself or by a repair."""

import shutil

import pytest
from sqlalchemy import delete, update

from lookalike.derived import thumbnails
from lookalike.derived.index_readers import StoredLog
from lookalike.engine import Target
from lookalike.errors import NotFoundError
from lookalike.indexes import runs
from lookalike.library import tables
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import entries, like, snapshot
from tests.support.marks import chiefly_on

DAMAGE = {
    "zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "one bit": lambda data: data[:700] + bytes([data[700] ^ 1]) + data[701:],
    "cut": lambda data: data[:500],
    "empty": lambda data: b"",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "RUNS", (64,))
    return album(tmp_path / "photos", 140)


def messages(engine, **options):
    return "\n".join(problem.message for problem in engine.maintenance.check(**options))


def change(engine, statement):
    with engine.backend.writing() as db:
        db.execute(statement)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_index_file_changes_no_ranking(make_engine, folder, tmp_path, damage):
    make_engine().import_path(folder, "c", ["global"])
    serving = make_engine()
    expected = like(serving, "a/0.jpg", "global", top=999).results
    files = list((tmp_path / "data/indexes").rglob("*.tiles"))
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert messages(serving).count("is damaged") == len(files) == 2
    for engine in (serving, make_engine()):
        assert like(engine, "a/0.jpg", "global", top=999).results == expected
    assert messages(serving) == ""


def test_an_index_file_in_anothers_place_is_damaged(make_engine, folder, tmp_path):
    (engine := make_engine()).import_path(folder, "c", ["global"])
    one, other = (tmp_path / "data/indexes").rglob("*.tiles")
    other.write_bytes(one.read_bytes())
    assert other.name in messages(engine)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_thumbnail_is_never_served(make_engine, tmp_path, damage):
    (engine := make_engine()).import_path(folder := album(tmp_path / "photos"), "c", ["global"])
    entry = entries(engine)["a/0.jpg"]
    sound = (file := engine.backend.thumbnails.path(entry.hash)).read_bytes()
    file.write_bytes(damage(sound))
    assert "0.jpg: its thumbnail is missing or damaged" in messages(engine)
    folder.rename(tmp_path / "away")
    with pytest.raises(NotFoundError, match="once the original is back"):
        thumbnails.read(engine.backend, entry.hash)
    (tmp_path / "away").rename(folder)
    assert thumbnails.read(engine.backend, entry.hash) == sound == file.read_bytes()


def test_a_damaged_vector_stops_counting_and_is_made_again(
    engine, make_engine, database_url, tmp_path
):
    engine.import_path(album(tmp_path / "photos"), "c", ["roi"])
    own = tables.features.c.hash == entries(engine)["b/3.jpg"].hash
    change(engine, update(tables.features).where(own).values(vector=b"short"))
    like(engine, "a/0.jpg")
    assert like(engine, "a/0.jpg").coverage.indexed == 5
    engine.runner.drain()
    assert like(engine, "a/0.jpg").round.total == 6


def test_a_repair_mends_all_that_can_be_made_again(engine, folder, tmp_path):
    engine.import_path(folder, "c", ["roi", "global", "legendre"])
    with (folder / "a/4.jpg").open("rb") as file:
        engine.imports.from_files([("upload.jpg", file)], Target("c"))
    engine.runner.drain()
    before, found = snapshot(engine), entries(engine)
    assert messages(engine) == ""

    engine.backend.thumbnails.path(found["b/1.jpg"].hash).unlink()
    engine.backend.stored_files.path(found["upload.jpg"].hash).write_bytes(b"rotten")
    next((tmp_path / "data/indexes").rglob("*.tiles")).write_bytes(b"")
    change(engine, delete(tables.features).where(tables.features.c.hash == found["b/3.jpg"].hash))
    change(engine, delete(tables.postings).where(tables.postings.c.term == "word:jpg"))
    expected = (
        "counters",
        "1.jpg: its thumbnail",
        "stored copy",
        "index file",
        "roi has 1 missing",
    )
    assert all(each in messages(engine) for each in expected)
    assert all(problem.repaired for problem in engine.maintenance.check(repair=True))
    engine.runner.drain()
    assert (messages(engine), snapshot(engine)) == ("", before)


@chiefly_on("sqlite")
def test_what_only_the_user_can_mend_is_not_called_repaired(engine, tmp_path):
    engine.import_path(folder := album(tmp_path / "photos"), "c", ["global"])
    (folder / "a/0.jpg").unlink()
    (folder / "a/2.jpg").write_bytes(jpeg(70))
    problems = list(engine.maintenance.check(repair=True))
    assert [problem.repaired for problem in problems] == [False, False]
    assert "0.jpg: the file can't be read" in problems[0].message
    assert "2.jpg: the file has changed" in problems[1].message


def test_index_files_of_another_history_are_never_used(make_engine, folder, tmp_path):
    """Two data directories grow apart from one backup, and one gets the other's index files."""
    ours, theirs = make_engine(), make_engine(data_dir=tmp_path / "other")
    ours.import_path(folder, "c", ["global"])
    others = write_files(tmp_path / "others", {f"{n}.jpg": jpeg(500 + n) for n in range(140)})
    theirs.import_path(others, "c", ["global"])
    expected = like(ours, "a/0.jpg", "global", top=999).results
    shutil.copytree(tmp_path / "other/indexes", tmp_path / "data/indexes", dirs_exist_ok=True)
    assert like(make_engine(), "a/0.jpg", "global", top=999).results == expected


def test_a_restart_reads_full_runs_from_their_files(make_engine, folder, monkeypatch):
    make_engine().import_path(folder, "c", ["global"])
    spans, read = [], StoredLog.read
    monkeypatch.setattr(
        StoredLog, "read", lambda log, *span: spans.append(span) or read(log, *span)
    )
    assert like(make_engine(), "a/0.jpg", "global").total == 140
    assert spans == [(128, 140)]
