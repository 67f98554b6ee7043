"""The method `objects`, on real photographs."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookalike.errors import NothingToDescribeError
from lookalike.media import decode
from lookalike.methods.features import describe_query
from lookalike.methods.neural.store import ModelStore
from lookalike.methods.objects import Objects, codes
from lookalike.pictures import WHOLE, Box, Selection
from tests.support import needs
from tests.support.drawing import encoded, picture_of, write_files
from tests.support.looking import scanned
from tests.support.models import STORE
from tests.support.objects import clock_in

METHOD = Objects(STORE)
PLACE = Box(0.6, 0.1, 0.9, 0.4)
BUS, OTHER_BUS, MOUNTAIN, FLOWER = 301, 317, 803, 610


def photo(number):
    return Image.open(needs.data_set("wang/image.orig") / f"{number}.jpg").convert("RGB")


def with_bus(scene):
    left, top, right, bottom = PLACE.in_pixels(*scene.size)
    scene.paste(photo(BUS).resize((right - left, bottom - top)), (left, top))
    return scene


def query(image, selection=WHOLE):
    return describe_query(METHOD, partial(decode, encoded(image)), selection)


def overlap(one, other):
    width = min(one.right, other.right) - max(one.left, other.left)
    height = min(one.bottom, other.bottom) - max(one.top, other.top)
    shared = max(width, 0) * max(height, 0)
    return shared / (one.area + other.area - shared)


@pytest.fixture(scope="module")
def scenes():
    images = with_bus(photo(MOUNTAIN)), photo(MOUNTAIN), photo(FLOWER)
    return [METHOD.describe(picture_of(each)) for each in images]


def test_a_small_object_is_found_and_located_by_another_of_its_kind(scenes):
    for asked in (query(photo(OTHER_BUS)), query(with_bus(photo(FLOWER)), Selection(PLACE))):
        there, *absent = scanned(scenes, METHOD, [asked])
        assert there < METHOD.poor_distance
        assert there < min(absent)
        assert overlap(METHOD.locate(asked, scenes[0]), PLACE) > 0.4
    assert max(each.nbytes for each in scenes) <= 5000


def test_a_box_stands_for_what_lies_in_it(scenes):
    bus = query(photo(OTHER_BUS))
    inside, outside = (METHOD.part_in(scenes[0], box) for box in (PLACE, Box(0, 0.6, 0.4, 1)))
    near, far = METHOD.distances(bus, [inside, outside])
    assert near < METHOD.poor_distance < far


def test_a_tap_selects_the_thing_under_it():
    box = METHOD.box_at(picture_of(with_bus(photo(MOUNTAIN))), 0.75, 0.25)
    assert overlap(box, PLACE) > 0.4


@pytest.mark.parametrize("crop", [None, Box(0.3, 0.05, 0.8, 0.5)])
def test_ignored_pixels_have_no_influence_on_a_query(crop):
    selection = Selection(crop, (PLACE,))
    plain, painted = query(photo(FLOWER), selection), query(with_bus(photo(FLOWER)), selection)
    assert np.array_equal(plain, painted)


def test_a_box_that_is_all_ignored_is_refused():
    with pytest.raises(NothingToDescribeError, match="Leave a part visible"):
        query(photo(FLOWER), Selection(PLACE, (PLACE.grown(0.1),)))


def test_an_explanation_has_the_distance(scenes):
    asked, match = query(photo(OTHER_BUS)), picture_of(with_bus(photo(MOUNTAIN)))
    found = METHOD.explain_query(asked, picture_of(photo(OTHER_BUS)), match)
    assert found.distance == pytest.approx(scanned(scenes, METHOD, [asked])[0], abs=1e-5)


@given(st.integers(0, 10**6))
def test_four_bits_keep_a_direction_and_the_box_only_grows(seed):
    random = np.random.default_rng(seed)
    vector = random.standard_normal((1, codes.DIMENSIONS))
    sides = np.sort(random.random((2, 2)), axis=0).ravel()
    rows = codes.encode(vector, [Box(*sides)])
    assert (codes.vectors(rows) @ vector.T).item() / np.linalg.norm(vector) > 0.98
    growth = (codes.region_boxes(rows)[0] - sides) * [-1, -1, 1, 1]
    assert ((growth >= 0) & (growth < 1 / 255)).all()


def test_no_download_is_announced_once_the_weights_are_here(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    method = Objects(ModelStore(tmp_path / "built"))
    assert method.needs_download
    model = method.model
    folder = tmp_path / f"models--{model.repository.replace('/', '--')}/snapshots/{model.revision}"
    write_files(folder, dict.fromkeys(model.checksums, b"weights"))
    assert (method.needs_download, method.is_prepared) == (False, False)


def test_a_tap_on_a_small_thing_leaves_out_its_surroundings():
    name = "000000000138.jpg"
    clock = Box(*clock_in(name))
    kitchen = decode((needs.data_set("coco") / "pictures" / name).read_bytes(), side=METHOD.side)
    assert overlap(METHOD.box_at(kitchen, *clock.middle), clock) > 0.3
