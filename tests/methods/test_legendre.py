import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from scipy.integrate import dblquad
from scipy.special import eval_legendre

from lookalike.evaluation.transforms import transformed
from lookalike.media import decode
from lookalike.methods.legendre import Legendre, descriptor, features, moments, silhouette
from tests.support.drawing import blob, picture_of, scene
from tests.support.looking import scanned

METHOD = Legendre()
SHAPES = np.stack([METHOD.describe(picture_of(blob(seed))) for seed in range(40)])


def nearest_to(picture, **options):
    return scanned(SHAPES, METHOD, METHOD.describe_with(picture, options)[None]).argmin()


@given(st.integers(0, moments.COUNT - 1))
def test_moments_agree_with_numerical_integration(number):
    shape = np.zeros((16, 16))
    shape[3:8, 5:15] = 1
    m, n = moments.X_ORDERS[number], moments.Y_ORDERS[number]
    integral, _ = dblquad(
        lambda y, x: eval_legendre(m, x) * eval_legendre(n, y), -3 / 8, 7 / 8, -5 / 8, 0
    )
    expected = integral * np.sqrt((2 * m + 1) * (2 * n + 1)) / 2
    assert moments.legendre_moments(shape)[number] == pytest.approx(expected, abs=1e-9)


def test_the_distance_of_moments_is_that_of_their_reconstructions():
    one, other = np.random.default_rng(0).normal(size=(2, moments.COUNT))
    gap = moments.reconstruct(one, 2000) - moments.reconstruct(other, 2000)
    assert 2 * np.sqrt(np.mean(gap**2)) == pytest.approx(np.linalg.norm(one - other), rel=1e-3)


def test_turning_the_moments_is_turning_the_shape():
    shape = np.random.default_rng(0).random((16, 16))
    turned = moments.rotation(90) @ moments.legendre_moments(shape)
    assert turned == pytest.approx(moments.legendre_moments(np.rot90(shape, -1)), abs=1e-9)


def test_a_rectangle_has_its_geometric_features():
    shape = np.zeros((300, 300), np.uint8)
    shape[100:200, 50:250] = 1
    found = dict(zip(features.NAMES, features.shape_features(silhouette.pose(shape)), strict=True))
    assert len(found) == 22
    expected = {
        "Figure aspect": 0.5,
        "Elongation": 0.5,
        "Roundness": 1.6 / np.pi,
        "Compactness": 2 * np.pi / 9,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("mirror", range(4))
def test_mirroring_the_numbers_is_mirroring_the_shape(mirror):
    def numbers(posed):
        return np.r_[
            features.shape_features(np.ascontiguousarray(posed)), moments.legendre_moments(posed)
        ]

    posed = silhouette.pose(np.asarray(blob(3)) // 255)
    left_right, up_down = descriptor.MIRRORS[mirror]
    flipped = posed[:: -1 if up_down else 1, :: -1 if left_right else 1]
    assert descriptor.mirrored(numbers(posed), mirror) == pytest.approx(
        numbers(flipped), rel=0.02, abs=1e-3
    )


@given(st.integers(0, 39), st.integers(0, 10**6), st.booleans())
def test_a_moved_mirrored_or_inverted_shape_finds_its_source(number, seed, invert):
    source = picture_of(ImageOps.mirror(blob(number)))
    moves = {"rotate": True, "resize": True, "shift": True, "invert": invert}
    assert nearest_to(decode(transformed(source, np.random.default_rng(seed), **moves))) == number


def test_transparency_is_the_silhouette():
    cut_out = scene(1, (160, 160))
    cut_out.putalpha(blob(7))
    assert nearest_to(picture_of(cut_out)) == 7


def test_the_threshold_chooses_the_object():
    ringed = Image.new("L", (160, 160))
    ImageDraw.Draw(ringed).ellipse((8, 8, 152, 152), fill=150)
    ringed.paste(255, mask=blob(5))
    assert nearest_to(picture_of(ringed), threshold=200) == 5
    assert METHOD.preview(picture_of(ringed), {"threshold": 100})[80, 12] == 255


def test_only_a_cluttered_query_gets_advice():
    assert METHOD.advice(SHAPES[0]) is None
    assert "no clear silhouette" in METHOD.advice(METHOD.describe(picture_of(scene(1)))).text


@given(st.integers(0, 39), st.booleans())
def test_the_kernel_gives_the_plain_formula(number, near_round):
    query = SHAPES[number].copy()
    query[features.ELONGATION] *= not near_round
    expected = [descriptor.distance(query, target) for target in SHAPES]
    assert scanned(SHAPES, METHOD, query[None]) == pytest.approx(expected, rel=1e-4)
