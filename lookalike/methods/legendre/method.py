"""The `legendre` method, and the five-feature algorithm that the paper improves on."""

from collections.abc import Callable, Mapping

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.base import MARGIN, NO_OPTIONS, Method, Option, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.legendre import descriptor, explaining, moments, silhouette
from lookalike.methods.tiles import scan_nearest, scan_poses
from lookalike.pictures import Picture

THRESHOLD = Option(
    "threshold",
    "Threshold",
    "The grey level that parts the query's object from its background.",
    low=1,
    high=255,
    unset="automatic",
    resting=128,
    sweep=(50, 128, 200),
)
_MAX_CLUTTER = 0.45


class Legendre(Method):
    name = "legendre"
    version = "1"
    title = "Shape"
    good_for = "outlines on plain backgrounds, such as logos, parts and leaves"
    dimensions = descriptor.DIMENSIONS
    options = (THRESHOLD, MARGIN)
    two_tier = True

    def describe(self, picture: Picture, options: Options = NO_OPTIONS) -> Array:
        return descriptor.describe(picture, options.get(THRESHOLD.name))

    def scorer(self, query: Array) -> Callable[[Array], Floats]:
        mirrors = descriptor.poses(query)[: len(descriptor.MIRRORS), : descriptor.FEATURES]
        runs = np.hsplit(descriptor.turns(query)[:, descriptor.FEATURES :], moments.PARITY_STARTS)
        return lambda tiles: np.sqrt(scan_poses(tiles, mirrors, runs))

    def as_seen_from(self, query: Array, vectors: Array) -> Floats:
        """Each shape in the mirror that brings it nearest to the query."""
        mirrors = range(len(descriptor.MIRRORS))
        # A mirror is its own inverse and keeps lengths, so mirroring the query finds the best.
        views = np.stack([descriptor.mirrored(query, mirror) for mirror in mirrors], axis=1)
        best = (vectors[:, : descriptor.COMPARED] @ views).argmax(axis=1)
        seen = np.empty((len(vectors), descriptor.COMPARED), np.float32)
        for mirror in mirrors:
            seen[best == mirror] = descriptor.mirrored(vectors[best == mirror], mirror)
        return seen

    def advice(self, query: Array) -> str | None:
        if query[descriptor.CLUTTER] <= _MAX_CLUTTER:
            return None
        return (
            "This query has no clear silhouette. Shape search works on an object against a "
            "plain background; for a photo, another method will do better."
        )

    def baselines(self) -> Mapping[str, Method]:
        return {"Five features": FiveFeatures()}

    def preview(self, picture: Picture, options: Options) -> Array:
        return 255 * silhouette.find(silhouette.to_grey(picture), options.get(THRESHOLD.name))

    def explain(self, query: Picture, match: Picture, options: Options) -> Explanation:
        return explaining.explain(query, match, options.get(THRESHOLD.name))


class FiveFeatures(Legendre):
    """Compares area, figure aspect, roundness, compactness and elongation alone."""

    def scorer(self, query: Array) -> Callable[[Array], Floats]:
        return lambda tiles: np.sqrt(scan_nearest(tiles, query[None, :5]))

    def as_seen_from(self, query: Array, vectors: Array) -> Floats:
        return vectors[:, :5]
