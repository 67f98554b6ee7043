"""What lies in people's folders besides plain pictures."""

import struct
import unicodedata
import zipfile
import zlib

import pytest

from lookalike.engine import Outcome
from tests.support.drawing import jpeg, scene, write_files
from tests.support.formats import dng
from tests.support.looking import entries, like, paths
from tests.support.marks import chiefly_on


@chiefly_on("sqlite")
def test_other_kinds_are_counted_apart_from_failures(engine, tmp_path):
    files = {"a.jpg": jpeg(1), "cut.jpg": jpeg(2)[:900], "logo.svg": b"<svg/>", "empty": b""}
    files |= dict.fromkeys(["a.MOV", "b.mp4", "a.jpg.xmp", "list.pdf", "song.mp3"], b"something")
    files |= dict.fromkeys(["notes.txt", "code.ts", "GL01.LRV"], b"something")
    job = engine.import_path(write_files(tmp_path / "photos", files), "c", ["roi"])
    assert job.tally == {"imported": 1, "skipped": 6, "sidecar": 1, "document": 1, "other": 2}
    reasons = {each.path: each.detail for each in engine.jobs.files(job.id, Outcome.SKIPPED)}
    assert all("Not a picture, video" in reasons[each] for each in ("a.MOV", "b.mp4", "list.pdf"))


@chiefly_on("sqlite")
def test_other_programs_previews_are_passed_over(engine, tmp_path):
    own = {"A.photoslibrary/originals/0/a.jpg", "resources/b.jpg", "Cache/c.jpg", "Previews/d.jpg"}
    previews = [
        "A.photoslibrary/resources/derivatives/a.jpg",
        "Old.aplibrary/Thumbnails/a.jpg",
        "Catalog Previews.lrdata/A/a_360",
        "Shoot/CaptureOne/Cache/Thumbnails/a.jpg",
        "@__thumb/a.jpg",
        "MVI_1.THM",
    ]
    files = {path: jpeg(n) for n, path in enumerate([*own, *previews])}
    folder = write_files(tmp_path / "photos", files)
    with zipfile.ZipFile(archive := tmp_path / "photos.zip", "w") as packed:
        for path, data in files.items():
            packed.writestr(path, data)
    for source in (folder, archive):
        assert engine.import_path(source, source.name, ["roi"]).tally == {"imported": 4}
        assert entries(engine, source.name).keys() == own
    assert engine.import_path(folder / "A.photoslibrary", "apple", ["roi"]).tally == {"imported": 1}


def zip_with_name(path, stored, extra=b""):
    (info := zipfile.ZipInfo("#" * len(stored))).extra = extra
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(info, jpeg(1))
    path.write_bytes(path.read_bytes().replace(b"#" * len(stored), stored))
    return path


@pytest.mark.parametrize("is_stale", [False, True])
@chiefly_on("sqlite")
def test_a_zips_unicode_path_counts_unless_it_is_stale(engine, tmp_path, is_stale):
    name = "Отпуск/море.jpg"
    field = (
        struct.pack("<BI", 1, zlib.crc32(stored := name.encode("cp866")) ^ is_stale) + name.encode()
    )
    archive = zip_with_name(
        tmp_path / "a.zip", stored, struct.pack("<HH", 0x7075, len(field)) + field
    )
    job = engine.import_path(archive, "c", ["roi"])
    assert (name in entries(engine), "encoding" in job.note) == (not is_stale, is_stale)


@pytest.mark.parametrize(
    ("stored", "depth"),
    [
        ("表示/ソフト.jpg".encode("cp932"), 1),
        ("ソフト.jpg".encode("cp932"), 0),
        (b"trip\\day 1\\a.jpg", 2),
        (b"trip/this\\that.jpg", 1),
    ],
)
@chiefly_on("sqlite")
def test_a_name_never_splits_into_false_folders(engine, tmp_path, stored, depth):
    engine.import_path(zip_with_name(tmp_path / "a.zip", stored), "c", ["roi"])
    assert [path.count("/") for path in entries(engine)] == [depth]


def test_both_spellings_of_an_accent_are_one_label_and_one_folder(engine, tmp_path):
    files = {
        f"{unicodedata.normalize(form, 'Zürich')}/{form}.jpg": jpeg(n)
        for n, form in enumerate(["NFC", "NFD"])
    }
    folder = write_files(tmp_path / "photos", files | {"query.jpg": jpeg(5)})
    engine.import_path(folder, "c", ["roi"])
    assert {each.label for each in entries(engine).values()} == {"Zürich", ""}
    assert sorted(paths(engine.search("c", folder / "query.jpg", folder="Zürich"))) == sorted(files)
    assert engine.import_path(folder, "c").tally == {"unchanged": 3}


@chiefly_on("sqlite")
def test_a_raw_file_and_its_jpeg_are_one_result(engine, tmp_path):
    def raw(seed):
        return dng(scene(seed, (120, 80)), scene(seed, (120, 80)))

    files = {"1.DNG": raw(1), "1.jpg": jpeg(1), "a.b/2.dng": raw(2), "a.b/2.JPEG": jpeg(2)}
    files |= {"3.dng": raw(3), "a.b/3.jpg": jpeg(4), "3.b.jpg": jpeg(5), "3.jpg": jpeg(6)}
    engine.import_path(folder := write_files(tmp_path / "photos", files), "c", ["roi"])
    page = engine.search("c", folder / "1.DNG")
    assert (page.total, paths(page)[0], page.results[0].distance) == (6, "1.jpg", 0)
    assert [result.rank for result in page.results] == [1, 2, 3, 4, 5, 6]
    pairs = {each.picture.path: each.copies[0].path for each in page.results if each.copies}
    assert pairs == {"1.jpg": "1.DNG", "a.b/2.JPEG": "a.b/2.dng"}

    known = entries(engine)
    refined = engine.refine(page, [known["1.jpg"].id], [known["a.b/2.dng"].id])
    assert sorted(paths(refined)) == ["3.b.jpg", "3.dng", "3.jpg", "a.b/3.jpg"]
    engine.jobs.wait(engine.duplicates.find("c").id)
    assert engine.duplicates.groups("c") == []

    engine.pictures.remove(known["1.jpg"].id)
    assert paths(like(engine, "1.DNG"))[0] == "1.DNG"
