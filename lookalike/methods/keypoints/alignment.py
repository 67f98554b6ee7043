"""This module finds the mapping that takes most of one picture's points onto another's."""

from dataclasses import dataclass

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask
from lookalike.methods.keypoints.points import Points

MIN_INLIERS = 3
"""Few, since the pixels have the last word."""
_ENOUGH_FOR_AFFINE = 6
_MAX_DIFFERING_BITS = 34
_MAX_PAIRS = 300
_SLACK = 0.22
"""How far a pair may stray from another's turn and scale, as a share of the way between them."""
_PIXELS = 2.5
_ENOUGH_FOR_PERSPECTIVE = 12
_MAX_STRETCH = 3


@dataclass(frozen=True, eq=False)
class Alignment:
    matrix: Array
    """A homography from the query's pixels to the other picture's."""
    pairs: Floats
    """(count, 2, 2): each inlier's place in the query, and in the other picture."""

    def __len__(self) -> int:
        return len(self.pairs)


def align(query: Points, mirrored: Points, other: Points) -> Alignment | None:
    """Find the mapping between two sets of points. `mirrored` is `query.mirrored()`."""
    if min(len(query), len(other)) < MIN_INLIERS:
        return None
    plain, flipped = _consensus(query, other, 1), _consensus(mirrored, other, -1)
    pairs, x_direction = (plain, 1) if len(plain) >= len(flipped) else (flipped, -1)
    return _fitted(pairs, x_direction) if len(pairs) >= MIN_INLIERS else None


def mapped(matrix: Array, places: Array) -> Array:
    return cv2.perspectiveTransform(np.asarray(places, float).reshape(1, -1, 2), matrix).reshape(
        -1, 2
    )


def local_scales(matrix: Array, place: Array) -> Array:
    """Return the most and the least that the mapping magnifies there."""
    around = mapped(matrix, place + np.array([[0, 0], [1, 0], [0, 1]]))
    return np.linalg.svd(around[1:] - around[0], compute_uv=False)


def _consensus(query: Points, other: Points, x_direction: int) -> Floats:
    """Return the pairs of like points that roughly agree on a turn and a scale."""
    from lookalike.methods.keypoints import kernels  # noqa: PLC0415  (importing needs no LLVM)

    partners, distances = kernels.nearest_codes(other.codes, query.codes)
    chosen = np.argsort(distances, kind="stable")[:_MAX_PAIRS]
    chosen = chosen[distances[chosen] <= _MAX_DIFFERING_BITS]
    ones, others = query.places[partners[chosen]], other.places[chosen]
    turns = other.frames[chosen] / query.frames[partners[chosen]]
    agrees = kernels.largest_consensus(ones, others, x_direction, turns, (_SLACK, 2 * _PIXELS))
    return np.stack([ones[agrees], others[agrees]], axis=1)


def _fitted(pairs: Floats, x_direction: int) -> Alignment | None:
    """Fit the simplest mapping that does as well as any, since it strays least elsewhere."""
    ones, others = (np.ascontiguousarray(pairs[:, side]) for side in (0, 1))
    scale = others.std(axis=0).sum() / ones.std(axis=0).sum()
    reach = float(_PIXELS * np.clip(scale, 1, 2))
    estimate = (
        cv2.estimateAffine2D if len(pairs) >= _ENOUGH_FOR_AFFINE else cv2.estimateAffinePartial2D
    )
    affine, _ = estimate(ones * [x_direction, 1], others, ransacReprojThreshold=reach, maxIters=200)
    if affine is None:
        return None
    matrix = np.vstack([affine, [0, 0, 1]]) * [x_direction, 1, 1]
    errors = np.linalg.norm(mapped(matrix, ones) - others, axis=1)
    if len(pairs) >= _ENOUGH_FOR_PERSPECTIVE:
        slanted, _ = cv2.findHomography(ones, others, cv2.RANSAC, reach, maxIters=200)
        if slanted is not None:
            slanted_errors = np.linalg.norm(mapped(slanted, ones) - others, axis=1)
            if _loss(slanted_errors, reach) < _loss(errors, reach) * (0.9 - 2 / len(pairs)):
                matrix, errors = slanted, slanted_errors
    inliers: Mask = errors <= reach
    if inliers.sum() < MIN_INLIERS:
        return None
    most, least = local_scales(matrix, ones[inliers].mean(axis=0))
    return Alignment(matrix, pairs[inliers]) if most < _MAX_STRETCH * least else None


def _loss(errors: Array, reach: float) -> float:
    return float(np.square(errors.clip(max=reach)).sum())
