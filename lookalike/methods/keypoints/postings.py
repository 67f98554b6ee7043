"""Postings list pictures' points by visual word. Each list is one block of a run.

A word shares its list with its mirror image, so one pass finds a query both ways round.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from lookalike.arrays import Array, Integers
from lookalike.indexes import NO_IDS, FeatureLog, Ids, blocks
from lookalike.indexes.blocks import BlockFile, Blocks, offsets_of
from lookalike.indexes.runs import Run
from lookalike.methods.keypoints.points import WIDTH, WORD_BITS, Points

POSTING = np.dtype([("code", "<u8"), ("row", "<u4"), ("pose", "<u2")])
"""The pose is doubled, and its lowest bit says which of the list's two words the point has."""
LISTS = 2 ** (WORD_BITS - 1)
_MIRRORED_BITS = np.uint64(2**64 - 2**32)
_READ_AT_ONCE = 1024
_LISTS_MERGED_AT_ONCE = 1024


def listed(points: Points) -> tuple[Integers, Array, Array]:
    """Return three (count, probes) arrays: each word's list, its side in that, and the code.

    The code is mirrored for the list's second word, so that all codes in a list can be compared.
    """
    lists, sides = np.divmod(points.words, 2)
    return lists.astype(np.int64), sides, points.codes[:, :1] ^ sides * _MIRRORED_BITS


def read(log: FeatureLog, start: int, stop: int) -> tuple[Ids, Blocks]:
    """Return the ids and the postings of a range of a log's rows."""
    from lookalike.methods.keypoints import kernels  # noqa: PLC0415  (importing needs no LLVM)

    parts = []
    for first in range(start, stop, _READ_AT_ONCE):
        rows = log.read(first, min(first + _READ_AT_ONCE, stop))
        points = Points(np.concatenate([np.empty((0, WIDTH), np.uint32), *rows.features]))
        lists, sides, codes = (each[:, 0] for each in listed(points))
        postings = np.empty(len(points), POSTING)
        postings["code"], postings["pose"] = codes, 2 * points.poses + sides
        postings["row"] = (first + np.flatnonzero(rows.ids)).repeat(list(map(len, rows.features)))
        parts.append((rows.ids, lists, postings))
    ids, lists, postings = map(np.concatenate, zip(*parts, strict=True))
    starts = offsets_of(np.bincount(lists, minlength=LISTS))
    return ids, Blocks(kernels.sort_by_list(postings, lists, starts), starts * POSTING.itemsize)


def write_merged(path: Path, runs: Sequence[Run]) -> None:
    """Write the postings of several runs as one file, in which each list can be read at once."""
    blocks.write(path, _merged(runs), NO_IDS)


def _merged(runs: Sequence[Run]) -> Iterator[Blocks]:
    from lookalike.methods.keypoints import kernels  # noqa: PLC0415  (importing needs no LLVM)

    for numbers in np.arange(LISTS).reshape(-1, _LISTS_MERGED_AT_ONCE):
        found = [run.with_blocks(partial(_lists, numbers)) for run in runs]
        parts, counts = zip(*found, strict=True)
        lists = np.tile(np.arange(len(numbers)), len(runs)).repeat(np.concatenate(counts))
        starts = offsets_of(np.sum(counts, axis=0))
        postings = kernels.sort_by_list(np.concatenate(parts).view(POSTING), lists, starts)
        yield Blocks(postings, starts * POSTING.itemsize)


def _lists(numbers: Integers, source: Blocks | BlockFile) -> tuple[Array, Integers]:
    """Return the bytes of consecutive lists, and how many postings each list has."""
    sizes = source.sizes(numbers)
    parts = [data[starts[0] :][: sizes[at].sum()] for at, data, starts in source.pieces(numbers)]
    return np.concatenate(parts), sizes // POSTING.itemsize
