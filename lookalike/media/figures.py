"""This module finds the photos and drawings on a page, from its pixels alone."""

import cv2
import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.pictures import Box

PAGE_SIDE = 896
_INK = 12
"""By this many levels, a pixel differs from the paper."""
_LEAST_SIDE, _GAP = 0.035, 0.012
"""Shares of the page's longer side. Letters are smaller than the first."""
_LARGEST_AREA, _MOST = 0.6, 12


def figures_on(page: Pixels) -> list[Box]:
    """Return the boxes around a page's larger marks. Those that nearly touch are one figure."""
    height, width, _ = page.shape
    paper = np.median(page[::8, ::8], axis=(0, 1)).astype(np.int16)
    ink = (np.abs(page - paper).max(axis=2) > _INK).view(np.uint8)
    side = max(width, height)
    gap, covered = round(_GAP * side / 2), np.zeros_like(ink)
    for left, top, across, down in _bounds(ink).tolist():
        if min(across, down) >= _LEAST_SIDE * side and across * down < _LARGEST_AREA * ink.size:
            corners = (left - gap, top - gap), (left + across + gap, top + down + gap)
            cv2.rectangle(covered, *corners, 1, cv2.FILLED)
    bounds = _bounds(covered)
    sides = np.hstack([bounds[:, :2], bounds[:, :2] + bounds[:, 2:]]) / ([width, height] * 2)
    boxes = (Box(*each) for each in sides.round(4).tolist())
    return sorted((b for b in boxes if b.area < _LARGEST_AREA), key=lambda b: -b.area)[:_MOST]


def _bounds(mask: Array) -> Array:
    """Return the left, top, width and height of each connected part."""
    return np.asarray(cv2.connectedComponentsWithStats(mask)[2][1:, :4])
