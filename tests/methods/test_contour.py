import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from benchmarks.sketches import sketch_of
from lookalike.evaluation.transforms import transformed
from lookalike.indexes import EncodedQuery
from lookalike.media import decode
from lookalike.methods.contour import Contour, alignment, heights
from lookalike.methods.contour.descriptor import Shapes
from lookalike.methods.features import index_of
from lookalike.methods.legendre import Legendre
from lookalike.pictures import Box, Selection
from lookalike.retrieval.pipeline import rank
from tests.support.drawing import blob, encoded, picture_of, scene
from tests.support.looking import scanned

METHOD = Contour()
BLOBS = np.stack([METHOD.describe(picture_of(blob(seed, 240))) for seed in range(40)])


def ranked(picture, vectors=BLOBS):
    query = EncodedQuery(METHOD.describe(picture)[None])
    return (rank(index_of(METHOD, vectors), METHOD, query, len(vectors)).ids - 1).tolist()


def drawn(*steps):
    pen = ImageDraw.Draw(paper := Image.new("L", (300, 300), 255))
    for step in steps:
        step(pen)
    return picture_of(paper)


def ring(width, radius=120):
    return lambda pen: pen.circle((150, 150), radius, None, 0, width)


def disc(radius=120, centre=(150, 150), colour=0):
    return lambda pen: pen.circle(centre, radius, colour)


def test_a_circles_heights_are_one_minus_the_cosine():
    angles = np.arange(64) * np.pi / 32
    rows = heights.height_functions(np.c_[np.cos(angles), np.sin(angles)][None])
    assert np.abs(rows) == pytest.approx(1, abs=1e-3)
    means = np.cos(angles) @ heights._STRETCHES.reshape(64, 14, 64)[:, :, 0]
    assert -means == pytest.approx(1 - np.cos((2.75 + 4.5 * np.arange(14)) * np.pi / 32), abs=0.012)


def test_mirroring_the_rows_is_mirroring_the_outline():
    points = Shapes.unpack(BLOBS[3]).outlines
    ours, mirrored = map(heights.height_functions, (points, points[:, ::-1] * [1, -1]))
    assert ours[:, heights.MIRRORED_ROWS, ::-1] == pytest.approx(mirrored, abs=1e-4)


@given(st.integers(0, 10**6))
def test_the_compiled_alignment_gives_the_plain_one(seed):
    random = np.random.default_rng(seed)
    rows = alignment.rows_of(Shapes.unpack(BLOBS[random.integers(40, size=2)]))
    rows[1, 1] = random.choice([0, heights.LEVELS], rows.shape[2:])
    for ours in (rows, rows[:, ::-1]):
        costs = [alignment.align(*pair)[1].sum() for pair in zip(*ours, strict=True)]
        (compiled,) = alignment.outline_distances(ours, ours, (np.array([0]), np.array([1])))
        assert compiled == pytest.approx(min(alignment.WEIGHTS * costs))


def test_the_scan_gives_the_plain_estimate_for_shapes_and_drawings():
    for query in (BLOBS[0], METHOD.describe(drawn(ring(3)))):
        expected = METHOD.distances(query, BLOBS)
        assert scanned(BLOBS, METHOD, query[None]) == pytest.approx(expected, abs=1e-4)


@given(st.integers(0, 39), st.integers(0, 10**6), st.booleans())
def test_a_moved_mirrored_or_inverted_shape_finds_its_source(number, seed, invert):
    source = picture_of(ImageOps.mirror(blob(number, 240)))
    moves = {"rotate": True, "resize": True, "shift": True, "invert": invert}
    assert ranked(decode(transformed(source, np.random.default_rng(seed), **moves)))[0] == number


def test_transparency_is_the_silhouette_and_an_ignored_stain_is_not():
    (cut_out := scene(1, (240, 240))).putalpha(blob(7, 240))
    assert ranked(picture_of(cut_out))[0] == 7
    (stained := blob(7, 240)).paste(255, (5, 5, 100, 70))
    assert ranked(decode(encoded(stained), Selection(ignore=(Box(0, 0, 0.43, 0.3),))))[0] == 7


def test_a_bent_limb_matters_less_than_a_missing_one():
    def starfish(arms, bend=0):
        canvas = np.zeros((300, 300), np.uint8)
        for number in range(arms):
            angle = 2 * np.pi * number / arms
            joints = np.cumsum([0, 60, 60 * np.exp(1j * bend * (number < 2))]) * np.exp(1j * angle)
            points = np.c_[joints.real, joints.imag].astype(np.int32) + 150
            cv2.polylines(canvas, [points], False, 255, 28)
        return picture_of(Image.fromarray(canvas))

    straight = np.stack([METHOD.describe(starfish(arms)) for arms in (3, 4, 6, 5)])
    assert ranked(starfish(5, bend=0.9), straight)[0] == 3


@pytest.mark.parametrize("gap", [0, 0.08])
def test_a_pen_outline_finds_its_shape(gap):
    random = np.random.default_rng(0)
    sketches = [picture_of(sketch_of(picture_of(blob(n, 240)), random, gap)) for n in range(10)]
    assert sum(ranked(each, BLOBS[:10])[0] == n for n, each in enumerate(sketches)) >= 9
    assert Legendre().advice(Legendre().describe(sketches[0])).instead == ("contour",)
    assert METHOD.advice(METHOD.describe(sketches[0])) is None


def test_holes_lines_and_separate_parts_count():
    def cross(pen):
        pen.line([(30, 150), (270, 150), (150, 150), (150, 30), (150, 270)], 0, 5)

    def kinds(size):
        return [
            drawn(disc(size)),
            drawn(ring(size // 20, size)),
            drawn(ring(size // 2, size)),
            drawn(ring(5), cross),
            drawn(*(disc(size // 3, centre) for centre in [(60, 60), (240, 60), (150, 220)])),
        ]

    collection = np.vstack([*map(METHOD.describe, kinds(120)), BLOBS[:5]])
    assert [ranked(each, collection)[0] for each in kinds(90)] == [0, 1, 2, 3, 4]


def test_an_explanation_sums_to_the_aligned_distance():
    query, match = picture_of(ImageOps.mirror(blob(1))), picture_of(blob(2))
    index = index_of(METHOD, METHOD.describe(match)[None])
    (distance,) = rank(index, METHOD, EncodedQuery(METHOD.describe(query)[None]), 1).distances
    assert METHOD.explain(query, match, {}).distance == pytest.approx(distance, rel=1e-3)
    assert "mirrored" in METHOD.explain(query, picture_of(blob(1)), {}).panels[0].caption


def test_a_drawing_is_found_on_shaded_paper_and_under_an_ignored_box():
    random = np.random.default_rng(0)
    sketch = sketch_of(picture_of(blob(4, 240)), random)
    light = np.linspace(0.45, 0.95, sketch.width) + random.normal(0, 0.01, sketch.size)
    photo = picture_of(Image.fromarray(np.uint8(np.asarray(sketch).clip(50) * light)))
    assert (ranked(photo, BLOBS[:10])[0], METHOD.advice(METHOD.describe(photo))) == (4, None)

    corners = [(150, 30), (280, 260), (20, 260)]
    ImageDraw.Draw(paper := Image.new("L", (300, 300), 255)).polygon(corners, None, 0, 3)
    covered = decode(encoded(paper), Selection(ignore=(Box(0.3, 0.8, 0.7, 0.95),)))
    triangle = METHOD.describe(drawn(lambda pen: pen.polygon(corners, 0)))
    assert ranked(covered, np.vstack([triangle, BLOBS]))[0] == 0
