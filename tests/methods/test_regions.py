import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import rgb2hsv
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import shannon_entropy

from lookalike.methods.regions import Roi, blocks, features
from lookalike.methods.regions.descriptor import Regions
from lookalike.pictures import Bitmap
from tests.support.drawing import scene
from tests.support.looking import scanned

GRID = blocks.divide_into_blocks(128, 192, 3)
seeds = st.integers(0, 10**6)


def block_of(plane, number):
    rows, columns = np.nonzero(GRID.numbers == number)
    return plane[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


@given(seeds, st.integers(0, 8))
def test_texture_agrees_with_scikit_image(seed, number):
    noise = np.random.default_rng(seed).normal(0, 20, (128, 192))
    grey = (np.asarray(scene(seed, (192, 128)).convert("L")) + noise).clip(0, 255).astype(np.uint8)
    block = block_of(grey, number)
    # scikit-image's angles turn the other way, its energy is a root, and its homogeneity differs.
    matrices = graycomatrix(block // 32, [1], -np.pi / 4 * np.arange(4), levels=8, normed=True)
    gaps = np.abs(np.subtract.outer(range(8), range(8)))
    expected = [
        *(graycoprops(matrices, name)[0] for name in ("ASM", "contrast", "correlation")),
        np.einsum("ijd,ij->d", matrices[:, :, 0], 1 / (1 + gaps)),
    ]
    ours = features.haralick_features(features.co_occurrence_matrices(grey, GRID))
    assert ours[number] == pytest.approx(np.concatenate(expected), abs=1e-9)
    assert features.entropy(grey, GRID)[number, 0] == pytest.approx(shannon_entropy(block))


@given(seeds, st.integers(0, 8))
def test_colour_agrees_with_scikit_image(seed, number):
    rgb = np.random.default_rng(seed).integers(0, 256, (128, 192, 3), np.uint8)
    hsv = rgb2hsv(block_of(rgb, number)).reshape(-1, 3)
    expected = [np.histogram(hsv[:, at], bins, (0, 1))[0] for at, bins in enumerate((18, 3, 3))]
    ours = features.colour_histograms(features.hsv_counts(rgb, GRID))[number]
    assert ours == pytest.approx(np.concatenate(expected) / len(hsv), abs=0.01)  # 8-bit rounding.


@given(seeds)
def test_edges_and_holes_agree_with_scipy(seed):
    grey = np.asarray(scene(seed, (192, 128)).convert("L"))
    strength = sum(ndimage.sobel(grey.astype(float), axis, mode="nearest") ** 2 for axis in (0, 1))
    edges = blocks.sobel_edges(grey, None)
    assert np.mean(edges != (strength > strength.mean())) < 1e-3
    assert np.array_equal(blocks.fill_holes(edges), ndimage.binary_fill_holes(edges))


def test_only_blocks_that_hold_the_object_are_chosen():
    rgb = np.full((128, 192, 3), 200, np.uint8)
    assert Regions.of(Bitmap(rgb)).chosen.all()
    rgb[50:80, 135:185] = 0
    assert np.flatnonzero(Regions.of(Bitmap(rgb)).chosen).tolist() == [5]


def test_a_flat_block_has_correlation_one():
    matrices = features.co_occurrence_matrices(np.zeros((128, 192), np.uint8), GRID)
    assert (features.haralick_features(matrices)[:, 8:12] == 1).all()


@given(seeds, st.integers(1, 150))
def test_the_kernel_gives_the_plain_formula(seed, count):
    random = np.random.default_rng(seed)

    def regions():
        chosen = random.random(9) < random.random()
        chosen[random.integers(9)] = True
        return Regions(random.random((9, 41)), chosen, random.random(24))

    query, *targets = (regions() for _ in range(count + 1))
    vectors = np.stack([each.pack() for each in targets])
    expected = [
        math.dist(query.colour, each.colour)
        + sum(
            min(math.dist(own, theirs) for theirs in each.blocks[each.chosen])
            for own in query.blocks[query.chosen]
        )
        for each in targets
    ]
    assert scanned(vectors, Roi(), query.pack()[None]) == pytest.approx(expected, rel=1e-5)
    assert Roi().distances(query.pack(), vectors) == pytest.approx(expected, rel=1e-5)
