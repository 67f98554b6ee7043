"""This module draws the steps of a `legendre` match."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.explanation import Explanation, Listing, Panel
from lookalike.methods.legendre import descriptor, features, moments, silhouette
from lookalike.methods.legendre.descriptor import COMPARED, FEATURES, MIRRORS, TURNS, WEIGHTS
from lookalike.pictures import Bitmap

_SIDE = 256
_ORANGE, _BLUE = np.array([1, 0.55, 0]), np.array([0, 0.45, 1])


def explain(query: Bitmap, match: Bitmap, threshold: float | None) -> Explanation:
    asked = descriptor.describe(query, threshold)
    found = descriptor.describe(match, None)[:COMPARED]
    pose = descriptor.best_pose(asked, found)
    asked = descriptor.poses(asked)[pose]
    squares = np.square(asked - found, dtype=np.float64)
    squares /= np.sqrt(squares.sum()) or 1

    our_shape = silhouette.find(silhouette.to_grey(query), threshold)
    its_shape = silhouette.find(silhouette.to_grey(match), None)
    ours = _enlarge(_in_pose(silhouette.pose(our_shape), pose))
    its = _enlarge(silhouette.pose(its_shape))
    numbers = {"Query": asked / WEIGHTS, "Match": found / WEIGHTS}
    return Explanation(
        shares={
            "22 features": float(squares[:FEATURES].sum()),
            "Legendre moments": float(squares[FEATURES:].sum()),
        },
        panels=[
            Panel(
                "Silhouettes",
                "Each picture after thresholding.",
                {"Query": 255 * our_shape, "Match": 255 * its_shape},
            ),
            Panel(
                "Posed and overlaid",
                "The query is orange, the match blue, and what they share is white.",
                {"Both": _to_pixels(ours[..., None] * _ORANGE + its[..., None] * _BLUE)},
            ),
            Panel(
                "Rebuilt from the moments",
                f"What the {moments.COUNT} moments capture of each shape.",
                {
                    side: _to_pixels(moments.reconstruct(values[FEATURES:], _SIDE))
                    for side, values in numbers.items()
                },
            ),
        ],
        listings=[
            Listing(
                "The 22 features",
                ("Feature", *numbers),
                [
                    (name, *(float(values[at]) for values in numbers.values()))
                    for at, name in enumerate(features.NAMES)
                ],
            )
        ],
    )


def _in_pose(posed: Floats, pose: int) -> Array:
    turn, mirror = divmod(pose, len(MIRRORS))
    centre = (len(posed) - 1) / 2
    matrix = cv2.getRotationMatrix2D((centre, centre), -TURNS[turn], 1)
    left_right, up_down = MIRRORS[mirror]
    turned = cv2.warpAffine(posed, matrix, posed.shape)
    return turned[:: -1 if up_down else 1, :: -1 if left_right else 1]


def _enlarge(posed: Array) -> Array:
    return cv2.resize(posed, (_SIDE, _SIDE))


def _to_pixels(coverage: Floats) -> Array:
    return np.asarray(255 * coverage.clip(0, 1), np.uint8)
