"""These functions store regions' boxes, and choose among them.

A table of boxes has each one's left, top, right and bottom sides, in fractions.
"""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.pictures import Box

_NEARLY_AS_GOOD = 0.8


def encode(boxes: Sequence[Box]) -> Array:
    """Return four bytes for each box, rounded outwards."""
    sides = np.array(list(map(astuple, boxes))) * 255
    return np.hstack([np.floor(sides[:, :2]), np.ceil(sides[:, 2:])]).astype(np.uint8)


def decode(stored: Array) -> Floats:
    return np.asarray(stored / 255)


def around_best(boxes: Floats, cosines: Floats) -> Box:
    """Return the box of the nearest region, with those beside it that fit nearly as well."""
    best = boxes[np.argmax(cosines)]
    touches = (boxes[:, :2] <= best[2:]).all(axis=1) & (boxes[:, 2:] >= best[:2]).all(axis=1)
    chosen = np.vstack([best, boxes[touches & (cosines >= _NEARLY_AS_GOOD * cosines.max())]])
    sides = np.r_[chosen[:, :2].min(axis=0), chosen[:, 2:].max(axis=0)]
    return Box(*sides.round(4).tolist())


def overlaps(boxes: Floats, box: Box) -> Floats:
    """Return each region's weight in what lies in a box: its squared intersection over union."""
    sides = np.array(astuple(box))
    common = np.minimum(boxes[:, 2:], sides[2:]) - np.maximum(boxes[:, :2], sides[:2])
    shared, areas = common.clip(0).prod(axis=1), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    weights = (shared / (areas + box.area - shared)) ** 2 + 1e-12
    return np.asarray(weights / weights.max())
