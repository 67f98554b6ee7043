"""These functions lay out the features of `text`: an embedding, and then a row for each region.

All are 16-bit words. A row has two bits for each number of the region's embedding, and its box.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.objects import boxes
from lookalike.methods.objects.regions import unit
from lookalike.pictures import Box

DIMENSIONS, REGIONS = 768, 24
LEVELS_PER_WORD = 8
CODE_WORDS = DIMENSIONS // LEVELS_PER_WORD
ROW_WORDS = CODE_WORDS + 2
LENGTH = DIMENSIONS + REGIONS * ROW_WORDS
MIDDLE = 1.5
_STEP = 0.9957 / DIMENSIONS**0.5
"""The best step for four levels of a normal distribution, whose vectors have unit length."""
GAIN = _STEP / 0.8812
"""The worth of a level. Rounding to four levels shrinks a cosine by that factor, on average."""
_SHIFTS = np.arange(0, 16, 2, dtype=np.uint16)


def rotated(vectors: Array) -> Floats:
    """Return vectors in the axes of the codes, in which no few numbers dwarf the rest."""
    return np.asarray(cv2.dct(np.atleast_2d(np.float32(vectors)), flags=cv2.DCT_ROWS))


def encode(whole: Array, regions: Floats, around: Sequence[Box]) -> Array:
    """Return a picture's features. If it has too few regions, some are repeated."""
    levels = np.rint(rotated(unit(regions)) / _STEP + MIDDLE).clip(0, 3).astype(np.uint16)
    words = (levels.reshape(len(levels), CODE_WORDS, -1) << _SHIFTS).sum(axis=2, dtype=np.uint16)
    rows = np.hstack([words.view(np.int16), boxes.encode(around).view(np.int16)])
    return np.concatenate([whole[:DIMENSIONS], np.resize(rows, REGIONS * ROW_WORDS)])


def region_vectors(features: Array) -> Floats:
    """Return a picture's regions, in the axes of the codes."""
    levels = (_rows(features)[:, :CODE_WORDS, None].view(np.uint16) >> _SHIFTS) & 3
    return (levels.reshape(REGIONS, -1).astype(np.float32) - MIDDLE) * np.float32(GAIN)


def region_boxes(features: Array) -> Floats:
    return boxes.decode(_rows(features)[:, CODE_WORDS:].copy().view(np.uint8))


def unrotated(vectors: Floats) -> Floats:
    return np.asarray(cv2.idct(np.atleast_2d(np.float32(vectors)), flags=cv2.DCT_ROWS))


def _rows(features: Array) -> Array:
    return np.ascontiguousarray(features[DIMENSIONS:]).reshape(REGIONS, ROW_WORDS)
