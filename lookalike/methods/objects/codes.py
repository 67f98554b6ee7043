"""These functions store a region as a row of bytes: four bits for each number, and then its box."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.objects import boxes
from lookalike.methods.objects.regions import unit
from lookalike.pictures import Box

DIMENSIONS = 384
WIDTH = DIMENSIONS // 2 + 4
FILE = "whitening.npz"
_STEP = 0.335 / DIMENSIONS**0.5
"""The best step for 16 levels of a normal distribution, whose vectors have unit length."""
_MIDDLE = 7.5


@cache
def whitening() -> tuple[Floats, Floats]:
    """Return the tokens' mean, and a matrix that evens out their variances and rotates them."""
    with np.load(Path(__file__).with_name(FILE)) as file:
        return file["mean"].astype(np.float32), file["matrix"].astype(np.float32)


def packed(vectors: Floats) -> Array:
    """Return whitened vectors at two numbers a byte."""
    levels = np.rint(unit(vectors) / _STEP + _MIDDLE).clip(0, 15).astype(np.uint8)
    low, high = np.split(levels, 2, axis=1)
    return np.asarray(low | high << 4)


def encode(vectors: Floats, around: Sequence[Box]) -> Array:
    """Return a row for each whitened vector."""
    return np.hstack([packed(vectors), boxes.encode(around)])


def vectors(rows: Array) -> Floats:
    """Return the rows' vectors, at unit length."""
    pairs = rows[:, :-4]
    found = np.concatenate([pairs & 15, pairs >> 4], axis=1).astype(np.float32)
    found -= np.float32(_MIDDLE)
    found /= np.sqrt(np.einsum("ij,ij->i", found, found))[:, None]
    return found


def region_boxes(rows: Array) -> Floats:
    return boxes.decode(rows[:, -4:])
