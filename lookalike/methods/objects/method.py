"""This module has the method `objects`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np

from lookalike.arrays import Array, Floats, Mask
from lookalike.errors import NothingToDescribeError
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.compressed import CompressedReader
from lookalike.methods.base import Cost
from lookalike.methods.explanation import Explanation
from lookalike.methods.neural.method import DINOV2, IMAGENET, Transformer
from lookalike.methods.neural.positions import positions_for
from lookalike.methods.objects import boxes, codes, explaining, regions
from lookalike.methods.objects.regions import unit
from lookalike.pictures import Bitmap, Box, Selection

_REGIONS = 25
_PATCHES, _PATCHES_OF_PART = 506, 49
_PATCHES_OF_OBJECT, _PATCHES_AROUND, _PATCHES_OF_WHOLE = 100, 156, 256
"""A query is described more coarsely, since what it is to find is small."""
_LEAST_CONTEXT_SIDE, _MAX_SIDE = 224, 2048
_MAX_ASPECT = 6
_ALL = Box(0, 0, 1, 1)


class Objects(Transformer):
    """This method describes a picture by a row for each region, and a query by one row."""

    name = "objects"
    title = "Object"
    good_for = "one thing wherever it appears, however small; draw a box around it, or tap it"
    dtype = np.uint8
    shape = (-1, codes.WIDTH)
    by_default = True
    poor_distance = 0.5
    exact_up_to = 10_000
    cost = Cost(DINOV2.download_bytes, seconds_per_picture=0.1)
    model = replace(DINOV2, builder="build_dinov2_tokens", variant="tokens", build=1)
    patch = 14
    mean, deviation = IMAGENET

    def describe(self, picture: Bitmap) -> Array:
        tokens, visible = self._centred_tokens(picture, _PATCHES)
        labels = regions.cluster(tokens, visible, _REGIONS)
        means, around = zip(*regions.pooled(tokens, labels), strict=True)
        return codes.encode(np.array(means) @ codes.whitening()[1], around)

    def describe_query(
        self, read: Callable[[Selection, int], Bitmap], selection: Selection
    ) -> Array:
        """Describe a box twice: among its surroundings, enlarged, and in the mirrored whole."""
        if not (box := selection.crop):
            vector = self._pooled(read(selection, self.side), _ALL, _PATCHES_OF_OBJECT)
            return codes.encode(vector[None], [_ALL])
        around = box.grown(1)
        side = _LEAST_CONTEXT_SIDE / max(around.width, around.height)
        whole = read(replace(selection, crop=None), round(np.clip(side, self.side, _MAX_SIDE)))
        mirrored = Box(1 - box.right, box.top, 1 - box.left, box.bottom)
        vector = self._pooled(_cut(whole, around), box.relative_to(around), _PATCHES_AROUND)
        vector += self._pooled(_cut(whole, _ALL, step=-1), mirrored, _PATCHES_OF_WHOLE)
        return codes.encode(vector[None], [box])

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        """Return 1 − the cosine of each picture's nearest region."""
        from lookalike.methods.objects.kernel import nearest_regions  # noqa: PLC0415  (loads LLVM)

        rows = np.concatenate([np.empty((0, codes.WIDTH), np.uint8), *features])
        counts = np.fromiter(map(len, features), np.int64)
        return np.asarray(1 - nearest_regions(rows, counts, self.query_vector(query))).clip(0)

    def query_vector(self, rows: Array) -> Floats:
        """Return a query's direction. A whole picture's regions stand for their mean."""
        return unit(codes.vectors(rows).sum(axis=0))

    def large_index(self) -> IndexReader:
        layout = self.shape, self.dtype
        return CompressedReader(codes.vectors, self.query_vector, self.distances, _REGIONS, layout)

    def pairwise_distances(self, features: FeatureBatch) -> Floats:
        vectors = np.array([self.query_vector(rows) for rows in features])
        return np.asarray(1 - vectors @ vectors.T).clip(0)

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        """Return each picture's nearest region, so that marks teach the object, not the scene."""
        vector, found = self.query_vector(query), np.empty((len(features), codes.DIMENSIONS), "f4")
        for at, rows in enumerate(features):
            found[at] = (each := codes.vectors(rows))[np.argmax(each @ vector)]
        return found

    def locate(self, query: Array, rows: Array) -> Box:
        cosines = codes.vectors(rows) @ self.query_vector(query)
        return boxes.around_best(codes.region_boxes(rows), cosines)

    def part_in(self, rows: Array, box: Box) -> Array:
        """Return one row for what lies in a box: the regions, each by its overlap with it."""
        weights = boxes.overlaps(codes.region_boxes(rows), box)
        return codes.encode(weights[None] @ codes.vectors(rows), [box])

    def describe_part(self, picture: Bitmap) -> Floats:
        return self._pooled(picture, _ALL, _PATCHES_OF_PART)

    def box_at(self, picture: Bitmap, x: float, y: float) -> Box:
        return regions.box_at(self._centred_tokens(picture, _PATCHES)[0], x, y)

    def explain_query(self, query: Array, shown: Bitmap, match: Bitmap) -> Explanation:
        tokens, visible = self._centred_tokens(match, _PATCHES)
        rows = self.describe(match)
        cosines = codes.vectors(rows) @ self.query_vector(query)
        fits = cosines[regions.cluster(tokens, visible, _REGIONS) - 1]
        box, around = self.locate(query, rows), codes.region_boxes(rows)
        return explaining.explanation(shown.rgb, match.rgb, fits, box, cosines, around)

    def tokens(self, picture: Bitmap, patches: int) -> tuple[Floats, Mask]:
        """Return about so many tokens, as (down, across, width), and which of them are visible."""
        height, width, _ = picture.rgb.shape
        across = round((patches * np.clip(width / height, 1 / _MAX_ASPECT, _MAX_ASPECT)) ** 0.5)
        grid = across, round(patches / across)
        inputs = self.inputs(picture, grid)
        seen, inputs["positions"] = inputs["positions"], self._positions(grid)[inputs["positions"]]
        tokens = np.zeros((grid[0] * grid[1], codes.DIMENSIONS), np.float32)
        tokens[seen] = self.run("picture", inputs)[0]
        visible = np.isin(np.arange(len(tokens)), seen)
        return tokens.reshape(grid[1], across, -1), visible.reshape(grid[::-1])

    def _centred_tokens(self, picture: Bitmap, patches: int) -> tuple[Floats, Mask]:
        tokens, visible = self.tokens(picture, patches)
        return tokens - codes.whitening()[0], visible

    def _pooled(self, picture: Bitmap, box: Box, patches: int) -> Floats:
        """Return the whitened direction of the visible tokens in a box."""
        if (inside := _cut(picture, box).visible) is not None and not inside.any():
            raise NothingToDescribeError(
                "The ignored boxes cover the whole query. Leave a part visible."
            )
        tokens, visible = self._centred_tokens(picture, patches)
        weights = (regions.weights_in(box, visible.shape) + 1e-9) * visible
        return unit(np.tensordot(weights, tokens, 2) @ codes.whitening()[1])

    @cached_property
    def _positions(self) -> Callable[[tuple[int, int]], Floats]:
        return lru_cache(32)(partial(positions_for, np.load(self.folder / "positions.npy")))


def _cut(picture: Bitmap, box: Box, step: int = 1) -> Bitmap:
    """Return a part of a picture. A `step` of −1 mirrors it."""
    left, top, right, bottom = box.in_pixels(*picture.rgb.shape[1::-1])

    def part(pixels: Array) -> Array:
        return np.ascontiguousarray(pixels[top:bottom, left:right][:, ::step])

    return Bitmap(
        part(picture.rgb), visible=None if picture.visible is None else part(picture.visible)
    )
