"""What every method promises."""

import numpy as np
import pytest
from PIL import Image

from lookalike.errors import NothingToDescribeError, UnavailableError
from lookalike.media import decode
from lookalike.methods import Explains, installed_methods
from lookalike.methods.neural import ModelStore
from lookalike.pictures import Box, Selection
from lookalike.settings import Settings
from tests.support import needs
from tests.support.drawing import blob, encoded, picture_of, scene
from tests.support.looking import scanned

METHODS = installed_methods(ModelStore(Settings().model_cache, Settings().model_dir))


@pytest.fixture(params=[method.name for method in METHODS])
def method(request):
    method = METHODS[request.param]
    try:
        method.prepare(lambda *_: None)
    except UnavailableError as error:
        needs.missing(str(error))
    return method


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 2), (64, 64)])
@pytest.mark.parametrize("colour", [(0, 0, 0, 255), (255, 255, 255, 255), (9, 99, 199, 0)])
def test_a_blank_picture_gives_finite_numbers_or_a_message(method, size, colour):
    try:
        vector = method.describe(picture_of(Image.new("RGBA", size, colour)))
    except NothingToDescribeError as error:
        outcome = "No shape found" in str(error) or "no detail" in str(error)
    else:
        outcome = vector.shape[-1] == method.shape[-1] and np.isfinite(vector).all()
    assert outcome


@pytest.mark.parametrize(
    "method", [each.name for each in METHODS if len(each.shape) == 1], indirect=True
)
def test_a_picture_is_at_distance_zero_from_itself_alone(method):
    vectors = np.stack([method.describe(picture_of(scene(seed))) for seed in range(3)])
    distances = scanned(vectors, method, vectors[1:2])
    assert vectors.dtype == method.dtype
    assert distances[1] == 0 < min(distances[0], distances[2])


@pytest.mark.parametrize("size", [(200, 150), (1900, 1300)])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_ignored_pixels_have_no_influence(method, size, mode):
    box = Box(0.31, 0.22, 0.63, 0.57)
    plain = scene(1, size).convert(mode)
    painted = plain.copy()
    painted.paste((255, 0, 255, 0)[: len(mode)], box.in_pixels(*size))
    selection = Selection(Box(0.1, 0.1, 0.95, 0.9), (box,))
    one, other = (
        method.describe(decode(encoded(each, compress_level=1), selection))
        for each in (plain, painted)
    )
    assert np.array_equal(one, other)


@pytest.mark.parametrize(
    "name",
    [
        each.name
        for each in METHODS
        if isinstance(each, Explains) and not (each.cost or each.refiner)
    ],
)
@pytest.mark.parametrize("draw", [scene, blob])
def test_an_explanation_sums_to_the_distance(name, draw):
    method, query, match = METHODS[name], picture_of(draw(1)), picture_of(draw(2))
    (distance,) = scanned(method.describe(match)[None], method, method.describe(query)[None])
    assert method.explain(query, match, {}).distance == pytest.approx(distance, rel=1e-4)
