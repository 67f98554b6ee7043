"""Files as people have them."""

import os
import shutil

import pytest
from PIL import Image

from lookalike.derived import content
from lookalike.engine import Outcome, Target
from lookalike.errors import InvalidInputError
from lookalike.importing.wang import CLASSES
from tests.support import needs
from tests.support.drawing import album, encoded, jpeg, write_files
from tests.support.looking import QUICK, entries, like, paths, skipped
from tests.support.marks import chiefly_on


def test_every_sample_format_imports_and_one_picture_finds_its_other_forms(make_engine):
    engine = make_engine()
    job = engine.import_path(needs.data_set("formats"), "c", QUICK)
    assert job.tally.keys() <= {"imported", "copy", "other"}
    others = engine.jobs.files(job.id, Outcome.OTHER)
    assert {each.path.split("/")[1] for each in others} == {"LICENSE", "PngSuite.README"}
    forms = [path for path in entries(engine) if "/hopper" in path]
    assert len(forms) > 8
    assert all(
        "/hopper" in path for path in paths(like(engine, "pillow/hopper.jpg", top=len(forms) - 4))
    )


def test_any_name_will_do(engine, tmp_path):
    names = [
        "UPPER.JPG",
        "wrong.png",
        "bare",
        "鳥/фото.jpg",
        'it\'s "<b>" 100%.jpg',
        "x/same.jpg",
        "y/same.jpg",
        "back\\slash\n.jpg",
    ]
    files = {name: jpeg(seed) for seed, name in enumerate([*names, os.fsdecode(b"caf\xe9.jpg")])}
    clutter = dict.fromkeys(
        ["._a.jpg", ".hidden/a.jpg", "__MACOSX/a.jpg", "x/@eaDir/a.jpg"], jpeg(99)
    )
    job = engine.import_path(
        write_files(tmp_path / os.fsdecode(b"\xff"), files | clutter), "c", ["global"]
    )
    found = entries(engine)
    assert job.tally == {"imported": len(files)}
    assert found.keys() > set(names)
    assert found["鳥/фото.jpg"].label == "鳥"
    read = {engine.pictures.original(each.id) for each in found.values()}
    assert read == set(files.values())


def test_the_report_accounts_for_every_file(make_engine, tmp_path):
    files = {
        "a.jpg": jpeg(1),
        "copy.jpg": jpeg(1),
        "empty.jpg": b"",
        "cut.jpg": jpeg(2)[:900],
        "page.jpg": b"<html>",
        "huge.jpg": jpeg(3) + bytes(10**5),
    }
    folder = write_files(tmp_path / "photos", files)
    (folder / "loop").symlink_to(folder)
    (folder / "self").symlink_to("self")
    (folder / "dangling.jpg").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jpg")
    engine = make_engine(max_file_bytes=10**5)
    job = engine.import_path(folder, "c", QUICK)
    assert (job.tally, job.done, job.total) == ({"imported": 1, "copy": 1, "skipped": 7}, 9, 9)
    reasons = {
        "empty.jpg": "empty",
        "cut.jpg": "truncated",
        "page.jpg": "Not a picture",
        "huge.jpg": "limit",
        "self": "can't be read",
        "dangling.jpg": "can't be read",
        "pipe.jpg": "regular",
    }
    assert all(reason in skipped(engine, job)[path] for path, reason in reasons.items())


@chiefly_on("sqlite")
def test_each_file_is_decoded_once_and_only_for_new_content(engine, tmp_path, monkeypatch):
    decoded, decode = [], content.decode
    monkeypatch.setattr(
        content, "decode", lambda data, *rest: decoded.append(data) or decode(data, *rest)
    )
    engine.import_path(folder := album(tmp_path / "photos"), "c", QUICK)
    assert len(decoded) == 6
    (folder / "a").rename(folder / "renamed")
    shutil.copy(folder / "b/1.jpg", folder / "copy.jpg")
    (folder / "b/3.jpg").write_bytes(jpeg(77))
    engine.import_path(folder, "c")
    engine.import_path(folder, "other", QUICK)
    assert decoded[6:] == [jpeg(77)]


def test_the_data_directory_is_never_imported(make_engine, tmp_path):
    engine = make_engine()
    album(tmp_path)
    engine.import_path(tmp_path, "c", ["global"])
    assert engine.import_path(tmp_path, "c").tally == {"unchanged": 6}
    with pytest.raises(InvalidInputError, match="own data directory"):
        engine.import_path(tmp_path / "data/thumbnails", "c")


@pytest.mark.parametrize(
    "layout", ["image.orig/{n}.jpg", "{n}.jpg", "{c}/{n}.jpg", "training_set/class{c}/{n}.jpg"]
)
def test_wang_gets_its_class_names_in_every_layout(make_engine, tmp_path, layout):
    wang, numbers = needs.data_set("wang/image.orig"), range(7, 1000, 100)
    files = {layout.format(n=n, c=n // 100): (wang / f"{n}.jpg").read_bytes() for n in numbers}
    (engine := make_engine()).import_path(write_files(tmp_path / "w", files), "c", ["global"])
    assert tuple(entries(engine)[path].label for path in files) == CLASSES


def test_other_numbered_files_are_wang_only_if_the_user_says_so(engine, tmp_path):
    with Image.open(needs.data_set("wang/image.orig/417.jpg")) as image:
        folder = write_files(tmp_path / "w", {"x/417.png": encoded(image), "x/5.jpg": jpeg(1)})
    engine.import_path(folder, "c", ["global"])
    assert {each.label for each in entries(engine).values()} == {"x"}
    engine.imports.from_path(folder, Target("c", is_wang=True))
    engine.runner.drain()
    assert entries(engine)["x/417.png"].label == "dinosaurs"
