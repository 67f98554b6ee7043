"""This module packs a picture's points into rows of six 32-bit numbers.

They are its place; its word, angle and size; and its code. A query's rows go on with more words.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.keypoints.detection import Detections
from lookalike.methods.keypoints.vocabulary import quantise

WIDTH = 6
WORD_BITS = 20
STEPS = 64
"""Of an angle in a whole turn, and of a size over all octaves."""
STEPS_AN_OCTAVE = 8
_STEPS_A_PIXEL = 32
_FRAMES = np.outer(
    2 ** (np.arange(STEPS) / STEPS_AN_OCTAVE), np.exp(2j * np.pi * np.arange(STEPS) / STEPS)
).astype(np.complex64)


@dataclass(frozen=True, eq=False)
class Points:
    rows: Array

    @classmethod
    def of(cls, found: Detections, probes: int = 1) -> Self:
        words, codes = quantise(found.descriptors, probes)
        x, y = (found.places * _STEPS_A_PIXEL).round().astype(int).T
        angles = (found.angles * STEPS).round().astype(int) % STEPS
        sizes = (np.log2(found.sizes) * STEPS_AN_OCTAVE).round().astype(int).clip(0, STEPS - 1)
        columns = [x | y << 16, words[:, 0] | (angles + STEPS * sizes) << WORD_BITS]
        return cls(np.column_stack([*columns, codes, words[:, 1:]]).astype(np.uint32))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def places(self) -> Floats:
        return self._columns(0, 1).view(np.uint16) / np.float32(_STEPS_A_PIXEL)

    @cached_property
    def words(self) -> Array:
        """Return each point's visual words, as (count, probes)."""
        return np.column_stack([self.rows[:, 1] % 2**WORD_BITS, self.rows[:, WIDTH:]])

    @cached_property
    def poses(self) -> Array:
        """Return the angle's step, plus STEPS times the size's."""
        return (self.rows[:, 1] >> WORD_BITS).astype(np.uint16)

    @cached_property
    def frames(self) -> Array:
        """Return each point's size and angle as one complex number."""
        return _FRAMES.take(self.poses)

    @cached_property
    def codes(self) -> Array:
        """Return (count, 2) codes of 64 bits. Either column is a whole code, if a coarser one."""
        return self._columns(2, WIDTH).view(np.uint64)

    def mirrored(self) -> Self:
        """Return the points as in a mirror, but for their places, which stay."""
        rows, angles = self.rows.copy(), self.poses.astype(np.uint32) % STEPS
        rows[:, 1] ^= 1 | (angles ^ (STEPS * 3 // 2 - angles) % STEPS) << WORD_BITS
        rows[:, [3, 5]] ^= np.uint32(2**32 - 1)
        rows[:, WIDTH:] ^= 1
        return type(self)(rows)

    def _columns(self, start: int, stop: int) -> Array:
        return np.ascontiguousarray(self.rows[:, start:stop])
