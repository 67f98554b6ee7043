"""This module draws two outlines, with their corresponding points."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.contour import alignment, descriptor
from lookalike.methods.contour.descriptor import Shapes
from lookalike.methods.explanation import Explanation, Panel

_SIDE = 480
_RADIUS = 0.45 * _SIDE
_COSTS = (20, 60, 120)
_COLOURS = np.array([(0, 114, 178), (235, 180, 20), (200, 30, 30)])
_INK, _TINT, _LINK = (70, 70, 70), (232, 232, 232), (205, 205, 205)
_FRACTION_BITS = 4


def explain(query: Shapes, match: Shapes) -> Explanation:
    (our_rows,), (its_rows,) = alignment.rows_of(query), alignment.rows_of(match)
    both = list(map(alignment.align, our_rows, its_rows))
    distances = alignment.WEIGHTS * [costs.sum() for _, costs, _ in both]
    which = int(distances.argmin())
    partners, costs, is_mirrored = both[which]
    its = match.outlines[which]
    ours = _turned_to(query.outlines[which] * [-1 if is_mirrored else 1, 1], its[partners])
    regional = descriptor.region_distances(query, match.region[None])[0]
    caption = (
        f"The query, on the left, is {'mirrored and ' * is_mirrored}turned to face the match. "
        "Points are blue where the outlines agree, then yellow and red as they differ."
        + " They agree best with slits closed and parts joined."
        * which
    )
    return Explanation(
        shares={
            "Outline": float(distances[which]),
            "Area, holes and parts": float(alignment.REGION_WEIGHT * regional),
        },
        panels=[
            Panel(
                "Corresponding points",
                caption,
                {"The query, and the match": _drawn(ours, its, partners, costs)},
            )
        ],
        listings=[],
    )


def _turned_to(points: Floats, partners: Floats) -> Floats:
    ours, its = points @ [1, 1j], partners @ [1, 1j]
    turned = ours * np.exp(1j * np.angle(np.vdot(ours, its)))
    return np.column_stack([turned.real, turned.imag])


def _drawn(ours: Floats, its: Floats, partners: Array, costs: Array) -> Array:
    canvas = np.full((_SIDE, 2 * _SIDE, 3), 255, np.uint8)
    left, right = (
        np.rint((_RADIUS * points + [_SIDE * across, _SIDE / 2]) * 2**_FRACTION_BITS).astype(
            np.int32
        )
        for points, across in ((ours, 0.5), (its, 1.5))
    )
    links = np.stack([left, right[partners]], axis=1)
    cv2.fillPoly(canvas, [left, right], _TINT, cv2.LINE_AA, _FRACTION_BITS)
    cv2.polylines(canvas, list(links[::4]), False, _LINK, 1, cv2.LINE_AA, _FRACTION_BITS)
    cv2.polylines(canvas, [left, right], True, _INK, 2, cv2.LINE_AA, _FRACTION_BITS)
    for link, cost in zip(links.tolist(), costs, strict=True):
        colour = [np.interp(cost, _COSTS, channel) for channel in _COLOURS.T]
        for end in link:
            cv2.circle(canvas, end, 6 << _FRACTION_BITS, colour, -1, cv2.LINE_AA, _FRACTION_BITS)
    return canvas
