"""Postings list the points of a run of an index's rows by visual word."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike.arrays import Array
from lookalike.indexes import FeatureLog, Ids
from lookalike.methods.keypoints.points import WIDTH, WORD_BITS, Points

_READ_AT_ONCE = 1024
_STARTS = 2**WORD_BITS + 2
_BYTES_A_POSTING = 12


@dataclass(frozen=True, eq=False)
class Postings:
    codes: Array
    ids: Ids
    """Of each row of the run."""
    starts: Array
    """Where each word's postings begin."""
    rows: Array
    poses: Array

    @classmethod
    def read(cls, log: FeatureLog, start: int, stop: int) -> Self:
        from lookalike.methods.keypoints import kernels  # noqa: PLC0415  (importing needs no LLVM)

        parts = []
        for first in range(start, stop, _READ_AT_ONCE):
            read = log.read(first, min(first + _READ_AT_ONCE, stop))
            points = Points(np.concatenate([np.empty((0, WIDTH), np.uint32), *read.features]))
            rows = (first - start + np.flatnonzero(read.ids)).astype(np.uint16)
            rows = rows.repeat([len(each) for each in read.features])
            parts.append(
                (read.ids, points.words[:, 0], points.codes[:, 0].copy(), rows, points.poses)
            )
        ids, words, codes, rows, poses = map(np.concatenate, zip(*parts, strict=True))
        order = kernels.order_by_word(words, starts := np.zeros(_STARTS, np.uint32))
        return cls(codes[order], ids, starts, rows[order], poses[order])

    @classmethod
    def from_bytes(cls, data: Array, row_count: int) -> Self:
        count = (len(data) - 8 * row_count - 4 * _STARTS) // _BYTES_A_POSTING
        ends = np.cumsum([8 * count, 8 * row_count, 4 * _STARTS, 2 * count])
        types = ("u8", "i8", "u4", "u2", "u2")
        return cls(*map(np.ndarray.view, np.split(data, ends), types))

    def to_arrays(self) -> list[Array]:
        return list(vars(self).values())
