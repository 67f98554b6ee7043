import io
import json
import shutil

from lookalike.engine import Target
from tests.support.drawing import jpeg, write_files
from tests.support.looking import entries
from tests.support.marks import chiefly_on
from tests.support.tagging import xmp

LONG = "Family reunion at the lake house, summer of 2014 no "
TAKEOUT = {  # A picture, its JSON file, and the title in that.
    "a.jpg": ("a.jpg.json", "a.jpg"),
    "a(1).jpg": ("a.jpg(1).json", "a.jpg"),
    "a-edited.jpg": ("a.jpg.json", "a.jpg"),
    "a-bearbeitet(1).jpg": ("a.jpg(1).json", "a.jpg"),
    "b.JPG": ("b.JPG.supplemental-metadata.json", "b.JPG"),
    "b(2).JPG": ("b.JPG.supplemental-metadata(2).json", "b.JPG"),
    "c (1).jpg": ("c (1).jpg.json", "c (1).jpg"),
    "d.jpg": ("d.json", "d.jpg"),
    "PXL_20230101_123456789.PORTRAIT.jpg": (
        "PXL_20230101_123456789.PORTRAIT.jpg.supplement.json",
        "",
    ),
    f"{'e' * 41}.jpg": (f"{'e' * 41}.jpg..json", f"{'e' * 41}.jpg"),
    f"{'f' * 43}.jpg": (f"{'f' * 43}.jp.json", f"{'f' * 43}.jpg"),
    f"{'g' * 47}.jpg": (f"{'g' * 46}.json", f"{'g' * 60}.jpg"),
    f"{'g' * 47}(1).jpg": (f"{'g' * 46}(1).json", f"{'g' * 61}.jpg"),
    f"{LONG}1.jpg": (f"{LONG[:46]}.json", f"{LONG}1.jpg"),
    f"{LONG}12.jpg": (f"{LONG[:46]}(1).json", f"{LONG}12.jpg"),
    f"{LONG}2.jpg": (f"{LONG[:46]}(2).json", f"{LONG}2.jpg"),
}
WITHOUT = ["a.png", "a(3).jpg", "d.png", f"{LONG}3.jpg"]


def described(caption, title=""):
    taken = {"timestamp": "1402833600"}
    return json.dumps({"title": title, "description": caption, "photoTakenTime": taken}).encode()


def captions(engine, name="c"):
    return {path: each.metadata.get("caption") for path, each in entries(engine, name).items()}


@chiefly_on("sqlite")
def test_takeouts_json_is_found_in_all_its_namings_whenever_it_comes(engine, tmp_path):
    pictures = {path: jpeg(n) for n, path in enumerate([*TAKEOUT, *WITHOUT])}
    sidecars = {name: described(f"In {name}", title) for name, title in TAKEOUT.values()}
    due = {path: f"In {name}" for path, (name, _) in TAKEOUT.items()} | dict.fromkeys(WITHOUT)
    engine.import_path(folder := write_files(tmp_path / "photos", pictures), "c", ["global"])
    engine.import_path(write_files(folder, sidecars), "c")
    assert captions(engine) == due
    engine.import_path(shutil.make_archive(tmp_path / "all", "zip", folder), "zip", ["global"])
    assert captions(engine, "zip") == due
    for name in sidecars:
        (folder / name).unlink()
    engine.import_path(folder, "c")
    assert captions(engine) == dict.fromkeys(due)


@chiefly_on("sqlite")
def test_xmp_matches_in_any_case_and_only_its_kind_of_file(engine, tmp_path):
    names = ["A3.JPG", "Übung.jpg", "IMG_7.jpeg", "IMG_7.png", "1999.3.14.jpg"]
    folder = write_files(tmp_path / "photos", {name: jpeg(n) for n, name in enumerate(names)})
    engine.import_path(folder, "c", ["global"])
    sidecars = {
        "a3.jpg.Xmp": xmp("One"),
        "1999.3.14.xmp": xmp("Four"),
        "u\u0308BUNG.XMP": xmp("Two"),
        "IMG_7.xmp": xmp("Three", photoshop_SidecarForExtension="JPG"),
    }
    engine.import_path(write_files(folder, sidecars), "c")
    assert [entries(engine)[name].title for name in names] == ["One", "Two", "Three", None, "Four"]


@chiefly_on("sqlite")
def test_an_uploads_json_follows_it_to_a_numbered_name(engine):
    for seed, caption in enumerate(["First", "Second"]):
        files = [("a.jpg.json", io.BytesIO(described(caption))), ("a.jpg", io.BytesIO(jpeg(seed)))]
        engine.jobs.wait(engine.imports.from_files(files, Target("c", ["global"])).id)
    assert captions(engine) == {"a.jpg": "First", "a (2).jpg": "Second"}
