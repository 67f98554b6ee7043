"""This module defines a shape's vector, its poses, and step IX's distance."""

import itertools
import math
from functools import cached_property, lru_cache, reduce

import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.methods.legendre import features, moments, silhouette
from lookalike.pictures import Bitmap

FEATURES = len(features.NAMES)
COMPARED = FEATURES + moments.COUNT
CLUTTER = COMPARED
DIMENSIONS = COMPARED + 1
NEAR_ROUND = 0.1
"""Below this elongation, the principal axis is too unsteady to rely on."""
TURNS = range(0, 180, 10)

# Weighted so, a plain Euclidean distance is the root mean square of both parts, taken equally.
_MOMENT_SCALE = 0.53
WEIGHTS = np.concatenate(
    [
        1 / np.fromiter(features.SCALES.values(), float) / math.sqrt(2 * FEATURES),
        np.full(moments.COUNT, 1 / _MOMENT_SCALE / math.sqrt(2)),
    ]
)
MIRRORS = tuple(itertools.product((False, True), repeat=2))
"""Each is (left to right, up to down)."""
_ORDERS = np.array([np.r_[features.mirrored_order(*m), FEATURES:COMPARED] for m in MIRRORS])
_SIGNS = np.array([np.r_[np.ones(FEATURES), moments.mirrored_signs(*m)] for m in MIRRORS], "f4")


class Silhouette:
    """A Silhouette is the shape that a threshold finds in a picture."""

    def __init__(self, picture: Bitmap, threshold: float | None) -> None:
        self.grey = silhouette.to_grey(picture)
        self.shape = silhouette.find(self.grey, threshold)
        self.clutter = silhouette.clutter(self.grey, self.shape)

    @cached_property
    def compared(self) -> Floats:
        return compared(self.shape)


silhouette_of = lru_cache(1)(Silhouette)
"""The last one is kept, since an import asks for it again for `contour`."""


def describe(picture: Bitmap, threshold: float | None) -> Floats:
    found = silhouette_of(picture, threshold)
    return np.append(found.compared, found.clutter).astype(np.float32)


def compared(shape: Pixels) -> Floats:
    posed = silhouette.pose(shape)
    numbers = np.r_[features.shape_features(posed), moments.legendre_moments(posed)]
    weighted: Floats = WEIGHTS * numbers
    return weighted


def mirrored(vectors: Array, mirror: int) -> Floats:
    """Return (..., 113): the compared numbers of each shape, seen in one of MIRRORS."""
    seen: Floats = vectors[..., _ORDERS[mirror]] * _SIGNS[mirror]
    return seen


def turns(query: Array) -> Floats:
    """Return (turns, 113): one turn, unless the shape is near round. Only the moments differ."""
    turned: Floats = query[None, :COMPARED]
    if query[features.ELONGATION] / WEIGHTS[features.ELONGATION] < NEAR_ROUND:
        turned = np.repeat(turned, len(TURNS), axis=0)
        for row, degrees in zip(turned[1:], TURNS[1:], strict=True):
            row[FEATURES:] = moments.rotation(degrees) @ row[FEATURES:]
    return turned


def poses(query: Array) -> Floats:
    """Return (poses, 113): every mirror of each turn."""
    turned = turns(query)
    every = np.stack([mirrored(turned, mirror) for mirror in range(len(MIRRORS))], axis=1)
    return every.reshape(-1, COMPARED)


def best_pose(query: Array, target: Array) -> int:
    return int(np.linalg.norm(poses(query) - target[:COMPARED], axis=1).argmin())


def distance(query: Array, target: Array) -> float:
    """Return the paper's "standard deviation" between two shapes, in the query's best pose."""
    return float(np.linalg.norm(poses(query)[best_pose(query, target)] - target[:COMPARED]))


def distances(query: Array, targets: Array) -> Floats:
    """Return the `distance` to each of (n, 113) targets."""
    nearest: Floats = euclidean(poses(query).astype(float), targets.astype(float)).min(axis=0)
    return nearest


def pairwise_distances(shapes: Array) -> Floats:
    """Return (n, n) distances of (n, 113) shapes in their best mirrors, without turning any."""
    every = [euclidean(mirrored(shapes, mirror), shapes) for mirror in range(len(MIRRORS))]
    return reduce(np.minimum, every)


def euclidean(ours: Floats, theirs: Floats) -> Floats:
    """Return (ours, theirs) distances, by one product of matrices."""
    squares = -2 * ours @ theirs.T
    squares += np.square(ours).sum(axis=1)[:, None]
    squares += np.square(theirs).sum(axis=1)
    roots: Floats = np.sqrt(squares.clip(0))
    return roots
