"""These functions find a picture's SIFT points, and keep those that are spread over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Integers, Mask, Pixels

_CONTRAST = 0.01
"""A quarter of Lowe's, so that skies and snow keep some points."""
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


def detect(grey: Pixels, count: int, visible: Mask | None = None) -> Detections:
    """Return up to `count` points, from among the strongest."""
    _keep_heap()
    sift = cv2.SIFT.create(int(_CANDIDATES * count), contrastThreshold=_CONTRAST)
    found, histograms = sift.detectAndCompute(grey, _as_mask(visible))
    best = _spread(_table(found), max(grey.shape) / _CELLS, _SPREAD)[:count]
    return _detections([found[at] for at in best], histograms[best] if found else None)


def detect_evenly(grey: Pixels, count: int, visible: Mask | None = None) -> Detections:
    """Detect points region by region. It is slower, but print can't crowd out a photo."""
    sift = cv2.SIFT.create(contrastThreshold=_CONTRAST)
    found = sift.detect(grey, _as_mask(visible))
    best = _spread(_table(found), max(grey.shape) / (2 * _CELLS), 3 * _SPREAD)[:count]
    return _detections(*sift.compute(grey, [found[at] for at in best]))


@cache
def _keep_heap() -> None:
    """Stop the allocator from giving memory back between pictures.

    glibc keeps twice the largest block that was ever freed, and gives the rest back.

    Without this, each picture's pyramid is mapped afresh, which adds a third to SIFT's time.
    """
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)


def _as_mask(visible: Mask | None) -> Array | None:
    return None if visible is None else cv2.erode(visible.view(np.uint8), np.ones((5, 5), "u1"))


def _table(found: Sequence[cv2.KeyPoint]) -> Floats:
    rows = [(*each.pt, each.angle / 360, each.size, each.response) for each in found]
    return np.array(rows, np.float32).reshape(-1, 5)


def _detections(found: Sequence[cv2.KeyPoint], histograms: Array | None) -> Detections:
    table = _table(found)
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
