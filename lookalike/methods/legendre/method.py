"""This module defines `legendre`, and the five-feature algorithm that its paper improves on."""

from collections.abc import Mapping

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.flat import FlatReader, Scan, one_by_one, squared_distances
from lookalike.methods.base import Advice, Method, Option, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.legendre import descriptor, explaining, moments, silhouette
from lookalike.methods.legendre.rerankers import MARGIN, Margin, SvmTier
from lookalike.pictures import Bitmap

THRESHOLD = Option(
    "threshold",
    "Threshold",
    "The grey level that separates the query's object from its background.",
    low=1,
    high=255,
    unset="automatic",
    resting=128,
    sweep=(50, 128, 200),
)
_MAX_AREA_OF_LINES, _MAX_COMPACTNESS_OF_LINES = 0.8, 0.15


def advice_on_clutter(clutter: float) -> Advice | None:
    if clutter <= silhouette.MAX_CLUTTER:
        return None
    return Advice(
        "This query has no clear silhouette. Shape search works on an object against a "
        "plain background; for a photo, another method will do better.",
        ("neural", "text", "roi", "global"),
    )


def pose_scan(query: Array, unit: float = 1) -> Scan:
    """Return the flat scan for vectors that start with the compared numbers times `unit`."""
    from lookalike.methods.legendre.kernel import scan_poses  # noqa: PLC0415  (loads LLVM)

    mirrors = unit * descriptor.poses(query)[: len(descriptor.MIRRORS), : descriptor.FEATURES]
    runs = np.hsplit(
        unit * descriptor.turns(query)[:, descriptor.FEATURES :], moments.PARITY_STARTS
    )
    return lambda tiles: np.sqrt(scan_poses(tiles, mirrors, runs)) / unit


class Legendre(Method):
    name = "legendre"
    version = "1"
    title = "Shape"
    good_for = "filled shapes on plain backgrounds, by their moments"
    shape = (descriptor.DIMENSIONS,)
    by_default = True
    compares_shapes = True
    options = (THRESHOLD, MARGIN)
    rerankers = (Margin(), SvmTier())
    poor_distance = 0.7

    def describe(self, picture: Bitmap) -> Array:
        return descriptor.describe(picture, None)

    def describe_with(self, picture: Bitmap, options: Options) -> Array:
        return descriptor.describe(picture, options.get(THRESHOLD.name))

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        return descriptor.distances(query, np.asarray(features)[:, : descriptor.COMPARED])

    def pairwise_distances(self, features: FeatureBatch) -> Floats:
        return descriptor.pairwise_distances(np.asarray(features)[:, : descriptor.COMPARED])

    def index(self) -> IndexReader:
        return FlatReader(one_by_one(self._kernel), descriptor.DIMENSIONS, self.dtype)

    def _kernel(self, query: Array) -> Scan:
        return pose_scan(query)

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        """Return each shape in the mirror that brings it nearest to the query."""
        vectors, mirrors = np.asarray(features), range(len(descriptor.MIRRORS))
        # A mirror is its own inverse and keeps lengths, so mirroring the query finds the best.
        views = np.stack([descriptor.mirrored(query, mirror) for mirror in mirrors], axis=1)
        best = (vectors[:, : descriptor.COMPARED] @ views).argmax(axis=1)
        seen = np.empty((len(vectors), descriptor.COMPARED), np.float32)
        for mirror in mirrors:
            seen[best == mirror] = descriptor.mirrored(vectors[best == mirror], mirror)
        return seen

    def advice(self, query: Array) -> Advice | None:
        if cluttered := advice_on_clutter(query[descriptor.CLUTTER]):
            return cluttered
        area, _, _, compactness = query[:4] / descriptor.WEIGHTS[:4]
        if area > _MAX_AREA_OF_LINES or compactness > _MAX_COMPACTNESS_OF_LINES:
            return None
        return Advice(
            "This query is made of thin lines, but this method compares filled areas. "
            "The method contour follows outlines.",
            ("contour",),
        )

    def baselines(self) -> Mapping[str, Method]:
        return {"Five features": FiveFeatures()}

    def preview(self, picture: Bitmap, options: Options) -> Array:
        return 255 * silhouette.find(silhouette.to_grey(picture), options.get(THRESHOLD.name))

    def explain(self, query: Bitmap, match: Bitmap, options: Options) -> Explanation:
        return explaining.explain(query, match, options.get(THRESHOLD.name))


class FiveFeatures(Legendre):
    """This method compares area, figure aspect, roundness, compactness and elongation alone."""

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        distances: Floats = np.linalg.norm(np.asarray(features)[:, :5] - query[:5], axis=1)
        return distances

    def _kernel(self, query: Array) -> Scan:
        return lambda tiles: np.sqrt(squared_distances(tiles, query[None, :5])[0])

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        return np.asarray(features)[:, :5]
