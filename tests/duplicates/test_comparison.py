"""Different shots are no copies, and a comparison that can't be made now is made later."""

import itertools

import pytest
from PIL import Image, ImageEnhance, ImageOps
from sqlalchemy import delete, select

from lookalike.duplicates.tables import compared, relations
from tests.searches.test_verdicts import invoice
from tests.support import needs
from tests.support.drawing import encoded, photo, write_files
from tests.support.marks import chiefly_on


def groups(engine):
    return [sorted(each.path for each in group.pictures) for group in engine.duplicates.groups("c")]


def rescan(engine):
    for job in engine.imports.rescan("c"):
        engine.jobs.wait(job.id)
    while engine.runner.run_batch():
        pass


def kinds(engine):
    with engine.backend.reading() as db:
        return db.scalars(select(relations.c.kind)).all()


def test_second_shots_are_no_copies_even_without_their_times(make_engine, tmp_path):
    files = itertools.chain(
        *(needs.data_set("second-shots").rglob(f"{n}*.jpg") for n in (1109, 1124, 1126, 1164)),
        *(needs.data_set("ukbench").rglob(f"*000{n}.jpg") for n in (40, 41, 80, 82)),
    )
    bare = {file.name: encoded(Image.open(file), "JPEG", quality=92) for file in files}
    (engine := make_engine()).import_path(write_files(tmp_path / "in", bare), "c", ["keypoints"])
    assert groups(engine) == []
    assert engine.duplicates.count("c", similar=True) >= 5


TAKEN, FRACTION, RENDERING, EXPOSURE = 0x9003, 0x9291, 0xA401, 0x829A


@pytest.mark.parametrize(
    ("tags", "is_copy"),
    [
        ({TAKEN: "2020:05:01 10:00:01"}, False),
        ({FRACTION: "75"}, False),
        ({RENDERING: 3}, False),
        ({FRACTION: "250"}, True),
    ],
    ids=["a second later", "in a burst", "its HDR twin", "the same moment"],
)
def test_the_cameras_notes_tell_shots_apart(make_engine, tmp_path, tags, is_copy):
    def shot(own, quality):
        exif = Image.Exif()
        exif.get_ifd(0x8769).update(
            {TAKEN: "2020:05:01 10:00:00", FRACTION: "25", EXPOSURE: 0.01} | own
        )
        return encoded(photo(1), "JPEG", exif=exif, quality=quality)

    files = {"a.jpg": shot({}, 90), "b.jpg": shot(tags, 91)}
    (engine := make_engine()).import_path(write_files(tmp_path / "in", files), "c", ["keypoints"])
    assert kinds(engine) == ["copies" if is_copy else "similar"]


def test_black_bars_show_no_more_of_a_picture(make_engine, tmp_path):
    framed = ImageOps.pad(photo(1, (640, 480)), (400, 700), color="black")
    files = {"own.png": encoded(photo(1, (640, 480))), "framed.png": encoded(framed)}
    (engine := make_engine()).import_path(write_files(tmp_path / "in", files), "c", ["keypoints"])
    with engine.backend.reading() as db:
        found = db.execute(select(relations)).one()
    assert (found.kind, found.view, found.is_retouched) == ("copies", 1, False)
    assert max(found.density, 1 / found.density) == pytest.approx(1.6**2, rel=0.02)


@pytest.mark.parametrize(("total", "expected"), [("1,880", []), ("1,380", [["a.png", "b.jpg"]])])
@chiefly_on("sqlite")
def test_a_comparison_waits_for_an_offline_file(engine, tmp_path, total, expected):
    drive = write_files(tmp_path / "drive", {"a.png": encoded(invoice("1,380"))})
    engine.import_path(drive, "c", ["keypoints"])
    drive.rename(tmp_path / "away")
    other = write_files(tmp_path / "other", {"b.jpg": encoded(invoice(total), "JPEG", quality=90)})
    engine.import_path(other, "c", ["keypoints"])
    assert (kinds(engine), groups(engine)) == (["undecided"], [])
    (tmp_path / "away").rename(drive)
    rescan(engine)
    assert "undecided" not in kinds(engine)
    assert groups(engine) == expected


@chiefly_on("sqlite")
def test_a_picture_that_returns_is_compared_with_those_that_came_meanwhile(engine, tmp_path):
    folder = write_files(tmp_path / "in", {"a.png": encoded(photo(1)), "c.png": encoded(photo(2))})
    engine.import_path(folder, "c", ["keypoints"])
    engine.pictures.remove(engine.pictures.browse("c")[0].id)
    write_files(folder, {"b.jpg": encoded(photo(1).resize((240, 180)), "JPEG")})
    rescan(engine)
    engine.pictures.restore(engine.pictures.removed("c")[0].id)
    rescan(engine)
    assert groups(engine) == [["a.png", "b.jpg"]]


def test_comparisons_that_an_upgrade_dropped_are_made_again(engine, tmp_path):
    files = {"a.png": encoded(photo(1)), "b.jpg": encoded(photo(1), "JPEG")}
    engine.import_path(write_files(tmp_path / "in", files), "c", ["keypoints"])
    with engine.backend.writing() as db:
        db.execute(delete(compared))
        db.execute(delete(relations))
    engine.runner.rebuild_outdated()
    while engine.runner.run_batch():
        pass
    assert kinds(engine) == ["copies"]


def test_a_brightened_scan_is_a_copy_that_cannot_stand_in_for_it(make_engine, tmp_path):
    scan = needs.data_set("receipts/pictures/236.jpg")
    brighter = ImageEnhance.Brightness(Image.open(scan).convert("RGB")).enhance(1.3)
    files = {"scan.jpg": scan.read_bytes(), "bright.jpg": encoded(brighter, "JPEG", quality=80)}
    (engine := make_engine()).import_path(write_files(tmp_path / "in", files), "c", ["keypoints"])
    (group,) = engine.duplicates.groups("c")
    assert (len(group.kept), group.spares) == (2, [])
