"""These functions find a picture's SIFT points, and keep those that are spread over it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Integers, Mask, Pixels
from lookalike.media.decoding import WORKING_SIDE
from lookalike.pictures import Box

_CONTRAST = 0.01
"""A quarter of Lowe's, so that skies and snow keep some points."""
_SIGMA = 1.6
_LEAST_SCALE, _SMALL_AREA = 0.625, 38_000
"""SIFT doubles a picture and then blurs it. Shrinking it first, and blurring it less, finds nearly
the same points in less than half the time. Pictures up to that area aren't worth it."""
_OFFSET = 0.25
"""OpenCV doubles a picture first, which shifts every point by so many pixels."""
_CELLS = 6
_SPREAD = 0.5
"""How much a point loses for each stronger one in its cell, as a power of their number."""
_CANDIDATES = 2
_LARGEST_HEAP_BLOCK = 31 * 2**20


@dataclass(frozen=True, eq=False)
class Detections:
    places: Floats
    """(count, 2), in pixels."""
    angles: Floats
    """In turns."""
    sizes: Floats
    descriptors: Floats
    """RootSIFT: (count, 128), each of unit length."""


class _Shrunk:
    """A _Shrunk is a picture at the size at which SIFT runs on it."""

    def __init__(self, grey: Pixels, visible: Mask | None, scale: float) -> None:
        _keep_heap()
        size = [max(1, round(length * scale)) for length in grey.shape[::-1]]
        self.grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        self.mask = None
        if visible is not None:
            inner = cv2.erode(visible.view(np.uint8), np.ones((5, 5), np.uint8))
            self.mask = cv2.resize(inner, size, interpolation=cv2.INTER_NEAREST_EXACT)
        self._growth = np.divide(grey.shape[::-1], size, dtype=np.float32)

    def table(self, found: Sequence[cv2.KeyPoint]) -> Floats:
        """Return each point's x, y, angle, size and response, in the picture's own pixels."""
        rows = [(*each.pt, each.angle / 360, each.size, each.response) for each in found]
        table = np.array(rows, np.float32).reshape(-1, 5)
        table[:, :2] = (table[:, :2] + 0.5 - _OFFSET) * self._growth - 0.5 + _OFFSET
        table[:, 3] *= self._growth.mean()
        return table


def detect(
    grey: Pixels, count: int, visible: Mask | None = None, *, is_query: bool = False
) -> Detections:
    """Return up to `count` points, from among the strongest.

    Only a query is shrunk first. A stored picture needs its finest points, for its small parts.
    """
    scale = float(np.clip(np.sqrt(_SMALL_AREA / grey.size), _LEAST_SCALE, 1)) if is_query else 1
    small = _Shrunk(grey, visible, scale)
    sift = cv2.SIFT.create(
        int(_CANDIDATES * count), contrastThreshold=_CONTRAST, sigma=_SIGMA * scale
    )
    found, histograms = sift.detectAndCompute(small.grey, small.mask)
    table = small.table(found)
    best = _spread(table, max(grey.shape) / _CELLS, _SPREAD)[:count]
    return _detections(table[best], histograms[best] if found else None)


def detect_evenly(grey: Pixels, count: int, visible: Mask | None = None) -> Detections:
    """Return up to `count` points of a large picture, so chosen that print can't crowd out a photo.

    A quarter of them are those that an index would hold of the whole picture.
    """
    small = _Shrunk(grey, visible, WORKING_SIDE / (side := max(grey.shape)))
    sift = cv2.SIFT.create(contrastThreshold=_CONTRAST, sigma=_SIGMA)
    table = small.table(found := sift.detect(small.grey, small.mask))
    strongest = _spread(table, side / _CELLS, _SPREAD)[: count // 4]
    even = _spread(table, side / (2 * _CELLS), 3 * _SPREAD)[: count - count // 4]
    kept, histograms = sift.compute(small.grey, [found[at] for at in np.union1d(strongest, even)])
    return _detections(small.table(kept), histograms)


def detect_within(grey: Pixels, box: Box, count: int, visible: Mask | None = None) -> Detections:
    """Return up to `count` points of a part of a query, as if that were the whole query."""
    left, top, right, bottom = box.in_pixels(*grey.shape[::-1])
    part = np.s_[top:bottom, left:right]
    found = detect(grey[part], count, None if visible is None else visible[part], is_query=True)
    return replace(found, places=found.places + np.array([left, top], np.float32))


@cache
def _keep_heap() -> None:
    """Stop the allocator from giving memory back between pictures.

    glibc keeps twice the largest block that was ever freed, and gives the rest back.

    Without this, each picture's pyramid is mapped afresh, which adds a third to SIFT's time.
    """
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)


def _detections(table: Floats, histograms: Array | None) -> Detections:
    histograms = np.zeros((0, 128), np.float32) if histograms is None else histograms
    descriptors = np.sqrt(histograms / histograms.sum(axis=1, keepdims=True).clip(min=1))
    return Detections(table[:, :2], table[:, 2], table[:, 3], descriptors)


def _spread(table: Array, cell: float, spread: float) -> Integers:
    """Choose points that are spread out. Larger ones count more, since a small copy has them."""
    strength = table[:, 4] * np.sqrt(table[:, 3])
    column, row = (table[:, :2] // cell).T
    cells = row * 1000 + column
    order = np.lexsort((*table[:, :3].T, -strength, cells))
    stronger = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(-strength[order] / (1 + stronger) ** spread, kind="stable")]
