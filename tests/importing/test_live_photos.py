"""A Live Photo's clip belongs to its still, in whichever order they come."""

import io
import zipfile
from functools import cache

from lookalike.engine import Target
from lookalike.importing import reading
from tests.support.drawing import encoded, write_files
from tests.support.filming import held, panned, photo, video
from tests.support.looking import entries
from tests.support.marks import chiefly_on
from tests.support.tagging import with_segment, xmp


def still(number):
    return encoded(photo(number), "JPEG")


@cache
def clip(number, seconds=2, **tags):
    closer = photo(number).crop((20, 12, 300, 180)).resize((320, 192))
    return video(held(closer, seconds, 2), "mov", rate=2, tags=tags)


def upload(engine, files):
    streams = [(name, io.BytesIO(data)) for name, data in files.items()]
    return engine.jobs.wait(engine.imports.from_files(streams, Target("c", ["global"])).id).tally


@chiefly_on("sqlite")
def test_only_a_short_video_of_the_same_shot_is_a_clip(engine, tmp_path):
    dated = b"http://ns.adobe.com/xap/1.0/\0" + xmp(exif_DateTimeOriginal="2020-05-01T14:00:01")
    stills = {"IMG_1.JPG": still(300), "PXL_2.MP.jpg": still(700), "long.jpg": still(400)}
    stills |= {"other.jpg": still(500), "swung.jpg": still(800)}
    stills["dark.jpg"] = with_segment(still(100), 0xFFE1, dated)
    clips = {"IMG_1.MOV": clip(300), "PXL_2.MP": clip(700)}
    clips["swung.mp4"] = video(panned([200, 800], 1) + held(photo(800), 1))
    clips["dark.mp4"] = clip(900, creation_time="2020-05-01T12:00:00Z")
    videos = {"long.mov": clip(400, 8), "other.mov": clip(600), "elsewhere/IMG_1.MOV": clip(300)}
    with zipfile.ZipFile(archive := tmp_path / "takeout.zip", "w") as packed:
        for path, data in (clips | stills | videos).items():
            packed.writestr(path, data)
    assert engine.import_path(archive, "c", ["global"]).tally == {"imported": 9, "sidecar": 4}
    assert entries(engine).keys() == stills.keys() | videos.keys()
    assert list(engine.maintenance.check()) == []


def test_a_clip_comes_and_goes_with_its_still(engine, tmp_path, monkeypatch):
    def rescan():
        return engine.import_path(folder, "c", ["global"]).tally

    folder = write_files(tmp_path / "photos", {"a.MOV": clip(300)})
    assert rescan() == {"imported": 1}
    first = entries(engine)["a.MOV"]
    write_files(folder, {"a.jpg": still(300)})
    assert (rescan(), list(entries(engine))) == ({"imported": 1, "sidecar": 1}, ["a.jpg"])
    with monkeypatch.context() as patch:
        patch.delattr(reading, "open_picture_file")  # Nothing is read again.
        assert rescan() == {"unchanged": 1, "sidecar": 1}
    engine.pictures.remove(entries(engine)["a.jpg"].id)
    (folder / "a.MOV").touch()
    assert (rescan(), entries(engine)) == ({"skipped": 1, "sidecar": 1}, {})
    (folder / "a.jpg").unlink()
    rescan()
    assert entries(engine) == {"a.MOV": first}
    assert list(engine.maintenance.check()) == []


@chiefly_on("sqlite")
def test_an_uploaded_clip_that_is_already_stored_is_never_dropped(engine):
    upload(engine, {"a.mov": clip(300)})
    upload(engine, {"a.jpg": still(300)})
    upload(engine, {"a.jpg": still(300), "a.mov": clip(300)})
    assert sorted(entries(engine)) == ["a.jpg", "a.mov"]


@chiefly_on("sqlite")
def test_an_uploaded_clip_finds_its_still_under_a_taken_name(engine):
    upload(engine, {"a.jpg": still(500)})
    upload(engine, {"a.jpg": still(300)})
    tally = upload(engine, {"a.mov": clip(300)})
    assert (tally["sidecar"], sorted(entries(engine))) == (1, ["a (2).jpg", "a.jpg"])
