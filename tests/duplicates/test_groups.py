"""Copies, similar shots, keepers, and the owner's decisions."""

import csv
import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks import copies, drawings
from lookalike.errors import ConflictError
from tests.support import needs
from tests.support.drawing import blob, encoded, photo, write_files
from tests.support.looking import entries, like, paths


def groups(engine, **which):
    return [
        [each.path for each in group.pictures] for group in engine.duplicates.groups("c", **which)
    ]


def take_in(engine, tmp_path, files):
    engine.import_path(write_files(tmp_path / "photos", files), "c", ["roi", "keypoints"])


def test_planted_copies_are_found_and_lookalikes_are_not(make_engine, tmp_path):
    sources = sorted(needs.data_set("wang/image.orig").glob("*.jpg"))[5::40]
    folder = write_files(tmp_path / "photos", {file.name: file.read_bytes() for file in sources})
    copies.plant(sources, folder, 20, 4)
    (engine := make_engine()).import_path(folder, "c", ["keypoints"])
    shares = copies.shares(engine, "c")
    assert shares == {kind: float(kind in copies.WAYS) for kind in shares}
    assert [len(group) for group in groups(engine, similar=True)] == [3, 3]


def test_plain_colours_shapes_and_recoloured_pictures_are_no_copies(make_engine, tmp_path):
    images = [Image.new("RGB", (50, 50), colour) for colour in ("red", "blue", "white", "silver")]
    images += [*map(blob, range(6)), photo(1), Image.merge("RGB", photo(1).split()[::-1])]
    files = {f"{n}.png": encoded(image) for n, image in enumerate(images)}
    take_in(engine := make_engine(), tmp_path, files | {"red.jpg": encoded(images[0], "JPEG")})
    assert list(map(sorted, groups(engine))) == [["0.png", "red.jpg"]]


def test_groups_do_not_chain(make_engine, tmp_path):
    wide = photo(1, (440, 240))
    parts = {"left": (0, 0, 300, 240), "middle": (150, 0, 290, 240), "right": (140, 0, 440, 240)}
    take_in(
        engine := make_engine(),
        tmp_path,
        {name: encoded(wide.crop(box)) for name, box in parts.items()},
    )
    assert groups(engine) in ([["left", "middle"]], [["right", "middle"]])


@pytest.fixture
def files():
    (exif := Image.Exif())[0x010F] = "A maker"
    return {
        "camera.jpg": encoded(photo(1), "JPEG", exif=exif, quality=90),
        "upscale.jpg": encoded(photo(1).resize((960, 720)), "JPEG", quality=95),
        "small.jpg": encoded(photo(1).resize((200, 150)), "JPEG"),
        "other.jpg": encoded(photo(2), "JPEG"),
    }


def test_the_cameras_original_is_kept_and_its_copies_are_one_result(engine, tmp_path, files):
    take_in(engine, tmp_path, files)
    assert groups(engine) == [["camera.jpg", "upscale.jpg", "small.jpg"]]
    assert "camera's metadata" in engine.duplicates.groups("c")[0].reason
    for method in ("roi", "auto"):
        page = like(engine, "small.jpg", method)
        assert (paths(page), page.total) == (["small.jpg", "other.jpg"], 2)
        assert sorted(each.path for each in page.results[0].copies) == ["camera.jpg", "upscale.jpg"]
        assert paths(engine.refine(page, [page.results[0].picture.id])) == ["other.jpg"]
    engine.pictures.remove(entries(engine)["camera.jpg"].id)
    assert engine.duplicates.groups("c")[0].keeper.path == "upscale.jpg"


def test_decisions_outlast_another_look_but_not_a_change(engine, tmp_path, files):
    def plan():
        rows = csv.DictReader(io.StringIO(engine.duplicates.plan_csv("c").lstrip("\ufeff")))
        return [(row["accepted"], row["action"], row["path"].rpartition("/")[2]) for row in rows]

    take_in(engine, tmp_path, files)
    (group,) = engine.duplicates.groups("c")
    engine.duplicates.choose_keeper("c", group.id, entries(engine)["upscale.jpg"].id)
    engine.duplicates.accept("c")
    engine.jobs.wait(engine.duplicates.find("c").id)
    assert plan() == [
        ("yes", "keep", "upscale.jpg"),
        ("yes", "keep", "camera.jpg"),
        ("yes", "spare", "small.jpg"),
    ]

    take_in(engine, tmp_path, {"twin.jpg": files["small.jpg"]})
    assert (plan()[0], len(plan())) == (("no", "keep", "upscale.jpg"), 4)
    with pytest.raises(ConflictError, match="changed"):
        engine.duplicates.dismiss("c", group.id)
    engine.duplicates.dismiss("c", engine.duplicates.groups("c")[0].id)
    engine.jobs.wait(engine.duplicates.find("c").id)
    assert (groups(engine), like(engine, "small.jpg").total) == ([], 4)
    assert len(list((tmp_path / "photos").iterdir())) == 5


def test_no_plan_loses_a_page_a_digit_or_a_part(make_engine, tmp_path):
    def invoice(total):
        page = drawings.page(np.random.default_rng(0)).resize((2480, 3508))
        ImageDraw.Draw(page).text((1900, 3300), total, "black", ImageFont.load_default(40))
        return encoded(page, compress_level=1)

    (exif := Image.Exif())[0x010F] = "A maker"
    files = {
        f"{n}.tif": encoded(photo(1), "TIFF", save_all=True, append_images=[photo(n)])
        for n in (5, 6)
    }
    files |= {
        "1380.png": invoice("1,380.00"),
        "1880.png": invoice("1,880.00"),
        "whole.png": encoded(photo(2)),
    }
    files["left.jpg"] = encoded(photo(2).crop((0, 0, 160, 240)), "JPEG", exif=exif, quality=90)
    files["right.png"] = encoded(photo(2).crop((160, 0, 320, 240)))
    take_in(engine := make_engine(), tmp_path, files)
    assert groups(engine) == [["whole.png", "left.jpg", "right.png"]]
    (tmp_path / "photos/whole.png").write_bytes(encoded(photo(3)))
    assert groups(engine) == []


def test_a_stale_page_cannot_accept_another_keeper(make_engine, tmp_path, files):
    take_in(engine := make_engine(), tmp_path, files)
    (group,) = engine.duplicates.groups("c")
    engine.duplicates.choose_keeper("c", group.id, group.pictures[-1].id)
    with pytest.raises(ConflictError, match="changed"):
        engine.duplicates.accept("c", [group.id])
