"""A very long picture is described in tiles, and is still one result."""

import io
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import update

from lookalike.engine import Target
from lookalike.library import tables
from lookalike.media.tiles import MAX_TILES, tiles_of
from lookalike.methods import Method
from lookalike.pictures import Box
from tests.support import needs
from tests.support.drawing import album, encoded, photo, photos, write_files
from tests.support.looking import entries, paths, stored_files

PANELS = 8


class MeanColour(Method):
    name, describes_tiles = "mean", True

    def describe(self, picture):
        return picture.rgb.mean(axis=(0, 1))


def strip(panels, axis=0):
    return encoded(Image.fromarray(np.concatenate(panels, axis)), "JPEG", quality=92)


def flat(red):
    return Image.new("RGB", (240, 240), (red, 0, 0))


@given(st.integers(224, 3000), st.floats(4.01, 60), st.floats(0, 1))
def test_every_square_of_a_long_picture_lies_whole_in_a_tile(width, aspect, place):
    height = int(width * aspect)
    top = place * (height - width) / height
    bottom = top + width / height
    tiles = tiles_of((width, height))
    assert any(tile.top <= top and bottom <= tile.bottom + 1e-9 for tile in tiles)
    assert [Box(t.top, t.left, t.bottom, t.right) for t in tiles] == tiles_of((height, width))


def test_ordinary_pictures_have_no_tiles_and_no_picture_has_many():
    assert tiles_of((4000, 3000)) == tiles_of((792, 2748)) == tiles_of((330, 40)) == []
    assert len(tiles_of((300, 600_000))) == MAX_TILES


@pytest.mark.parametrize("axis", [0, 1])
def test_a_part_is_found_and_located(engine, tmp_path, axis):
    panels = [photo(100 + n, (300, 300)) for n in range(PANELS)]
    write_files(photos(tmp_path / "c"), {"long/strip.jpg": strip(panels, axis)})
    engine.import_path(tmp_path / "c", "c", ["roi", "keypoints"])
    for number, filters in ((0, {}), (5, {"folder": "long"}), (7, {"label": "long"})):
        page = engine.search("c", panels[number], **filters)
        best, start, end = page.results[0], number / PANELS, (number + 1) / PANELS
        assert (best.picture.name, best.tier, page.has_copy) == ("strip.jpg", "same picture", True)
        expected = (start, 0, end, 1) if axis else (0, start, 1, end)
        assert list(vars(best.region).values()) == pytest.approx(expected, abs=0.02)
        assert page.total == len(page.results) == (1 if filters else 7)
    assert engine.searches.explain(page.search.id, best.picture.id).distance < 0.3
    wide = engine.search("c", np.concatenate(panels[2:6], axis)).results[0]
    expected = (0.25, 0, 0.75, 1) if axis else (0, 0.25, 1, 0.75)
    assert list(vars(wide.region).values()) == pytest.approx(expected, abs=0.02)
    assert wide.distance < 0.3
    assert engine.search("c", photo(999)).has_copy is False
    assert engine.duplicates.groups("c") == []
    assert [each.indexed for each in engine.collections.coverage("c")] == [7] * 3
    assert list(engine.maintenance.check()) == []


def test_the_reported_parts_are_found_where_they_are(make_engine):
    folder, engine = needs.data_set("reported-2/long"), make_engine()
    engine.import_path(folder / "targets", "c", ["keypoints"])
    for part in sorted((folder / "parts").iterdir()):
        name, _, number = part.stem.partition("--")
        results = engine.search("c", part).results
        (found,) = (each for each in results if each.picture.name == f"{name}.jpg")
        count = int(name.rpartition("x")[2])
        assert found.tier == "same picture"
        assert (found.region.top * count, found.region.bottom * count) == pytest.approx(
            (int(number), int(number) + 1), abs=0.2
        )
    page = engine.search("c", folder / "photos/in-screenshot-1x24.jpg")
    assert page.results[0].tier == "same picture"
    for picture in engine.pictures.browse("c"):
        assert Image.open(io.BytesIO(engine.pictures.preview(picture.id))).width == 420


@pytest.fixture
def with_strip(make_engine, tmp_path):
    """The strip runs from black to red, and there are more pictures than are ranked at first."""
    folder = write_files(
        album(tmp_path / "c", 300), {"strip.jpg": strip([*map(flat, range(0, 256, 32))])}
    )
    engine = type(plain := make_engine())(plain.settings, [MeanColour])
    engine.import_path(folder, "c", ["mean"])
    return engine


def test_it_ranks_once_by_its_best_tile_and_a_mark_is_for_that_tile(with_strip):
    page = with_strip.search("c", flat(208), top=1000)
    best = page.results[0]
    assert (best.picture.name, best.region) == ("strip.jpg", Box(0, 0.75, 1, 1))
    assert best.distance < 2
    assert len(set(paths(page))) == len(page.results) == 301
    assert with_strip.search("c", flat(208), top=5).total == 301

    refined = with_strip.refine(page, relevant=[best.picture.id], top=5)
    assert refined.total == 300
    same_tile = with_strip.imports.from_files([("red.png", io.BytesIO(encoded(flat(208))))], "c")
    with_strip.jobs.wait(same_tile.id)
    other = with_strip.search("c", flat(208), top=2)
    assert paths(other) == ["red.png", "strip.jpg"]
    with_strip.pictures.remove(best.picture.id)
    by_picture = with_strip.refine(other, relevant=[other.results[0].picture.id], top=200)
    assert paths(with_strip.searches.page(page.search.id, top=200)) == paths(by_picture)
    assert with_strip.evaluate("c", "mean", k=3, queries=20).queries == 20


def test_one_from_an_earlier_release_gets_its_tiles_in_every_collection(
    make_engine, tmp_path, monkeypatch
):
    engine, panels = make_engine(), [photo(100 + n, (300, 300)) for n in range(24)]
    folder = write_files(tmp_path / "c", {"strip.jpg": strip(panels)})
    with monkeypatch.context() as earlier:
        earlier.setattr("lookalike.derived.decoding.tiles_of", lambda _: [])
        for name in "cd":
            engine.import_path(folder, name, ["roi", "keypoints"])
    with engine.backend.writing() as db:  # As the migration leaves it.
        db.execute(update(tables.contents).values(decoder="jpeg:0"))
    assert engine.search("d", photo(999)).has_copy is None
    assert engine.pictures.thumbnail(1, tile=6) == engine.pictures.thumbnail(1)

    job = engine.import_path(folder, "c")
    assert "Index with roi" not in {each.title for each in engine.jobs.with_followers(job.id)}
    engine.runner.drain()
    assert [engine.search(name, panels[6]).has_copy for name in "cd"] == [True, True]
    assert engine.search("d", photo(999)).has_copy is False


def test_tiles_thumbnails_are_made_again_and_go_with_the_collection(with_strip):
    engine, entry = with_strip, entries(with_strip)["strip.jpg"]
    tile = engine.pictures.thumbnail(entry.id, tile=6)
    assert Image.open(io.BytesIO(tile)).size == (224, 448)
    shutil.rmtree(engine.settings.data_dir / "thumbnails")
    assert engine.pictures.thumbnail(entry.id, tile=6) == tile
    engine.collections.delete("c")
    engine.runner.drain()
    assert stored_files(engine) == set()


def test_its_preview_is_bounded(make_engine):
    engine, file = make_engine(), io.BytesIO(encoded(Image.new("L", (800, 32_000), 9)))
    engine.jobs.wait(engine.imports.from_files([("a.png", file)], Target("c", ["global"])).id)
    assert 9e6 < np.prod(Image.open(io.BytesIO(engine.pictures.preview(1))).size) < 10.3e6
