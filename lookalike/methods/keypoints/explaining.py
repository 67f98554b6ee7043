"""This module draws the points that two pictures have in common."""

import cv2
import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.methods.explanation import Explanation, Listing, Panel
from lookalike.methods.keypoints.alignment import Alignment
from lookalike.methods.keypoints.verification import Match

_HEIGHT = 360
_GAP = 16
_MOST_LINES = 60
_GREEN, _YELLOW = (40, 220, 90), (255, 210, 0)


def explanation(
    query: Pixels, other: Pixels, aligned: Alignment | None, match: Match | None
) -> Explanation:
    pairs = aligned.pairs if aligned and match else np.empty((0, 2, 2))
    caption = (
        f"Lines join up to {_MOST_LINES} points that one mapping takes onto each other. "
        "The outline is the part that the two share."
        if match
        else "No part of the two could be confirmed as the same."
    )
    rows: list[tuple[str | float, ...]] = [("Corresponding points", len(pairs))]
    if match:
        rows += [("Detail that agrees", match.quality)]
    drawing = _side_by_side(query, other, pairs[:: len(pairs) // _MOST_LINES + 1], match)
    return Explanation(
        {"Share of the query that isn't confirmed": 1 - (match.score if match else 0)},
        [Panel("Corresponding points", caption, {"Query and match": drawing})],
        [Listing("Evidence", ("Measure", "Value"), rows)],
    )


def _side_by_side(query: Pixels, other: Pixels, pairs: Array, match: Match | None) -> Pixels:
    scales = [min(_HEIGHT / each.shape[0], 2 * _HEIGHT / each.shape[1]) for each in (query, other)]
    left, right = (
        cv2.resize(
            each,
            [max(1, round(n * scale)) for n in each.shape[1::-1]],
            interpolation=cv2.INTER_AREA,
        )
        for each, scale in zip((query, other), scales, strict=True)
    )
    start = np.array([left.shape[1] + _GAP, 0])
    canvas = np.full((_HEIGHT, start[0] + right.shape[1], 3), 128, np.uint8)
    canvas[: len(left), : left.shape[1]], canvas[: len(right), start[0] :] = left, right
    for ends in (pairs * np.c_[scales] + [[0, 0], start]).round().astype(int).tolist():
        cv2.line(canvas, ends[0], ends[1], _GREEN, 1, cv2.LINE_AA)
        for end in ends:
            cv2.circle(canvas, end, 3, _GREEN, 1, cv2.LINE_AA)
    if match:
        shared = np.multiply(match.outline, right.shape[1::-1]) + start
        cv2.polylines(canvas, [shared.astype(np.int32)], True, _YELLOW, 2, cv2.LINE_AA)
    return canvas
