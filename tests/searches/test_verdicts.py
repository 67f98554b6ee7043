"""What is called the same picture is that, on real documents and beside copies."""

import csv
import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from sqlalchemy import insert

from lookalike.engine import Example, Query
from lookalike.evaluation.edits import page_of_text
from lookalike.library import copy_groups
from lookalike.library.scopes import Scope
from lookalike.library.tables import duplicates
from lookalike.methods.keypoints import finding
from tests.support import needs
from tests.support.drawing import encoded, photo, photos, write_files
from tests.support.looking import entries, paths
from tests.support.marks import chiefly_on

FORM = "same form, other entries"


def search(engine, image, **how):
    data = image if isinstance(image, bytes) else encoded(image)
    return engine.searches.start(Query([Example.of_upload(data)]), **how)


def holding(make_engine, folder, *files, methods=("keypoints",)):
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder)
    (engine := make_engine()).import_path(folder, "c", list(methods))
    return engine


@pytest.mark.parametrize(("stored", "absent"), [("036", "030"), ("139", "141"), ("085", "081")])
def test_another_receipt_of_the_shop_is_the_same_form(make_engine, tmp_path, stored, absent):
    folder = needs.data_set("receipts/pictures")
    engine = holding(make_engine, tmp_path / "scans", folder / f"{stored}.jpg")
    other = search(engine, (folder / f"{absent}.jpg").read_bytes())
    assert (list(other.tiers), other.has_copy) == ([FORM], False)
    with Image.open(folder / f"{stored}.jpg") as scan:
        copy = ImageOps.scale(scan.convert("RGB"), 0.4).rotate(
            4, Image.BICUBIC, True, fillcolor="white"
        )
    assert list(search(engine, encoded(copy, "JPEG", quality=60)).tiers) == ["same picture"]


@pytest.mark.parametrize("side", [180, 300])
def test_a_small_photo_is_found_in_a_screen_full_of_print(make_engine, tmp_path, side):
    files = sorted(needs.data_set("wang").rglob("*.jpg"))[3::100]
    engine, random = holding(make_engine, tmp_path / "in", *files), np.random.default_rng(0)
    for file in files:
        screen = page_of_text((1920, 1080), random)
        with Image.open(file) as image:
            screen.paste(ImageOps.contain(image, (side, side)), (1100, 430))
        best = search(engine, screen).results[0]
        assert (best.picture.name, best.tier) == (file.name, "same picture")


def invoice(total):
    draw = ImageDraw.Draw(page := Image.new("RGB", (1700, 2200), "white"))
    words = np.random.default_rng(0).choice(
        ["bolts", "paper", "ink", "freight", "2 x", "14.50"], (30, 9)
    )
    for number, line in enumerate([*map(" ".join, words), f"Total due {total}"]):
        draw.text((150, 200 + 55 * number), line, "black", ImageFont.load_default(30))
    return page


def test_one_other_digit_is_seen_in_the_file(make_engine, tmp_path):
    files = {f"{total}.png": encoded(invoice(total)) for total in ("1,380", "1,880")}
    (engine := make_engine()).import_path(write_files(tmp_path / "in", files), "c", ["keypoints"])
    page = search(engine, encoded(invoice("1,880"), "JPEG", quality=80))
    assert [(each.picture.path, each.tier) for each in page.results] == [
        ("1,880.png", "same picture"),
        ("1,380.png", FORM),
    ]
    assert page.results[0].match.score > 0.5
    job = engine.originals.find([("other.png", io.BytesIO(encoded(invoice("7,380"))))], "c")
    assert engine.jobs.wait(job.id).tally == {"same form only": 1}


@pytest.mark.parametrize(
    ("query", "source", "box"),
    [("part-1", 325, (120, 60, 331, 201)), ("part-2", 115, (96, 64, 288, 192))],
)
def test_the_outline_is_the_part_that_agrees(make_engine, tmp_path, query, source, box):
    engine = holding(make_engine, tmp_path / "in", needs.data_set(f"wang/image.orig/{source}.jpg"))
    data = needs.data_set(f"reported-2/screenshots/{query}.png").read_bytes()
    outline = np.array(search(engine, data).results[0].match.outline) * (384, 256)
    assert [*outline.min(axis=0), *outline.max(axis=0)] == pytest.approx(box, abs=13)


def test_the_same_page_around_another_photo_is_another_picture(make_engine, tmp_path):
    folder = needs.data_set("reported-2/screenshots")
    engine = holding(make_engine, tmp_path / "in", folder / "part-1.png")
    page = search(engine, (folder / "same-page-other-photo.png").read_bytes())
    assert (list(page.tiers), page.has_copy) == ([FORM], False)


def test_what_looks_similar_follows_the_source(make_engine, tmp_path):
    wang = needs.data_set("wang/image.orig")
    files = [wang / f"{number}.jpg" for number in (*range(320, 328), *range(400, 408))]
    engine = holding(make_engine, tmp_path / "in", *files, methods=("global", "keypoints"))
    page = search(engine, needs.data_set("reported-2/screenshots/part-1.png").read_bytes())
    from_source = engine.search("c", wang / "325.jpg", method="global")
    assert paths(page) == paths(from_source)
    assert [each.picture.label for each in page.results[:4]] == ["buses"] * 4


@pytest.fixture
def exports():
    master = photo(1, (1200, 900))
    return {"master.jpg": encoded(master, "JPEG", quality=95)} | {
        f"web/{width}.jpg": encoded(master.resize((width, width * 3 // 4)), "JPEG", quality=85)
        for width in (400, 600, 800)
    }


def crop_of(data):
    image = Image.open(io.BytesIO(data))
    return encoded(image.crop((20, 30, image.width * 0.6, image.height * 0.7)), "JPEG")


@chiefly_on("sqlite")
def test_a_crop_of_an_export_names_the_master_and_lists_its_copies(engine, tmp_path, exports):
    engine.import_path(write_files(tmp_path / "in", exports), "c", ["keypoints"])
    queries = write_files(
        tmp_path / "queries", {name: crop_of(data) for name, data in exports.items()}
    )
    job = engine.jobs.wait(engine.originals.find([queries], "c").id)
    rows = engine.originals.rows(job.id)
    assert [row.picture.path for row in rows] == ["master.jpg"] * 4
    assert {each.path for each in rows[0].copies} == exports.keys() - {"master.jpg"}
    first, *_ = csv.DictReader(io.StringIO(engine.originals.to_csv(rows)))
    assert str(tmp_path / "in/web/600.jpg") in first["copies"].splitlines()
    assert paths(search(engine, exports["web/600.jpg"])) == ["web/600.jpg"]


def test_a_master_in_another_collection_comes_first(make_engine, tmp_path, exports):
    engine = make_engine()
    for number, name in enumerate(("master.jpg", "web/600.jpg")):
        folder = write_files(tmp_path / str(number), {name: exports[name]})
        engine.import_path(folder, str(number), ["keypoints"])
    assert paths(search(engine, crop_of(exports["web/600.jpg"]))) == ["master.jpg", "web/600.jpg"]


def test_a_large_group_is_verified_only_a_few_times(make_engine, tmp_path, monkeypatch):
    frames = {f"{n}.jpg": encoded(photo(1), "JPEG", quality=70 + n) for n in range(12)}
    (engine := make_engine()).import_path(write_files(tmp_path / "in", frames), "c", ["keypoints"])
    verified, verify = [], finding.verify
    monkeypatch.setattr(finding, "verify", lambda *given: verified.append(1) or verify(*given))
    (result,) = search(engine, photo(1).crop((0, 0, 250, 200))).results
    assert (len(result.copies), len(verified)) == (11, 4)


def test_the_members_of_a_group_share_one_list(engine, tmp_path):
    engine.import_path(photos(tmp_path / "in", 3), "c", ["global"])
    pictures = list(entries(engine).values())
    hashes = [each.hash for each in pictures]
    own = {"collection_id": pictures[0].collection_id, "number": 0, "kind": "copies"}
    with engine.backend.writing() as db:
        db.execute(
            insert(duplicates), [own | {"hash": h, "place": -n} for n, h in enumerate(hashes)]
        )
        found = copy_groups.members(db, Scope(None), hashes)
    assert found[hashes[0]] == hashes[::-1]
    assert found[hashes[0]] is found[hashes[2]]


@chiefly_on("sqlite")
def test_a_query_that_may_yet_be_there_is_tallied_as_unknown(engine, tmp_path):
    engine.import_path(photos(tmp_path / "in", 2), "c", ["keypoints"])
    queries = {"plain.png": encoded(Image.new("RGB", (99, 99))), "absent.png": encoded(photo(9))}
    job = engine.originals.find([write_files(tmp_path / "queries", queries)], "c")
    assert engine.jobs.wait(job.id).tally == {"not found": 1, "unknown": 1}
    assert [row.verdict for row in engine.originals.rows(job.id)] == ["none", "unknown"]
