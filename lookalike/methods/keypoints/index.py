"""In this inverted index, each point of a query votes for the contents with the nearest ones."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes import (
    EVERYTHING,
    NO_IDS,
    ContentSet,
    EncodedQuery,
    FeatureLog,
    Hits,
    IdFilter,
    Ids,
    Index,
)
from lookalike.indexes.blocks import BlockFile, Blocks, DamagedFileError
from lookalike.indexes.rows import RowMap
from lookalike.indexes.runs import Run, RunReader, delete_superseded, is_damaged
from lookalike.methods.keypoints import postings
from lookalike.methods.keypoints.points import STEPS, Points
from lookalike.methods.keypoints.postings import POSTING

_Nearest: TypeAlias = tuple[Integers, Ids, Integers]
"""These are the distances, contents and poses of each point's nearest postings."""
_MERGED = ".merged"
_MAX_POSTINGS = 3_000_000
"""A search reads no more. It leaves out the longest lists, which say the least."""
_NEIGHBOURS = 10
_MAX_DIFFERING_BITS = 19
_BIN = 8
"""Steps of turn, or of scale, to a bin of votes. Each vote goes to the two nearest of each."""


class InvertedReader(RunReader):
    """This reader also merges the longest runs into one file, so that a search seeks less.

    That file is named after the last of those runs. Without it, a search reads the runs' own.
    """

    suffix = ".postings"

    def __init__(self) -> None:
        super().__init__()
        self._merged = _MergedFile()

    def persist(self, log: FeatureLog) -> None:
        super().persist(log)
        longest = self._longest_runs(log)
        if len(longest) > 1 and (path := _merged_path(longest[-1])):
            with suppress(OSError):
                if not BlockFile.open_if_valid(path, 0):
                    postings.write_merged(path, longest)
                delete_superseded([path])

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        merged = (each.with_suffix(_MERGED) for each in self._files(log).values())
        return [*super().damaged_files(log), *(each for each in merged if is_damaged(each, 0))]

    def _make(self, log: FeatureLog, start: int, stop: int) -> tuple[Ids, Blocks]:
        return postings.read(log, start, stop)

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _InvertedIndex(row_map, self._runs, self._merged, log.lookup())


class _MergedFile:
    """A _MergedFile finds the latest merged file, which another process may write at any time."""

    def __init__(self) -> None:
        self._file: BlockFile | None = None

    def covering(self, runs: Sequence[Run]) -> tuple[BlockFile | None, Sequence[Run]]:
        """Return the merged file if there is one, and the runs that it doesn't have."""
        for count in range(len(runs), 1, -1):
            path = _merged_path(runs[count - 1])
            if path and os.path.exists(path):  # noqa: PTH110  (it never raises)
                if not ((file := self._file) and file.path == path):
                    file = self._file = BlockFile.open_if_valid(path, 0)
                if file:
                    return file, runs[count:]
        return None, runs

    def discard(self, file: BlockFile) -> None:
        """Delete a damaged file, so that the next job writes it again."""
        self._file = None
        with suppress(OSError):
            file.path.unlink()


def _merged_path(last: Run) -> Path | None:
    return last.path.with_suffix(_MERGED) if last.path and last.is_long else None


class _InvertedIndex(Index):
    """This index returns only contents that get votes. Whole points stay in the log till needed."""

    def __init__(
        self,
        row_map: RowMap,
        runs: Sequence[Run],
        merged: _MergedFile,
        lookup: Callable[[Ids], Sequence[Array]],
    ) -> None:
        self._map, self._runs, self._merged, self._lookup = row_map, runs, merged, lookup
        self._parts = WeakKeyDictionary[ContentSet, tuple[ContentSet, Ids]]()

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        ids, ballots = self._map.ids if scope.within is None else self._part(scope.within)[1], []
        for points in map(Points, query.features):
            nearest = self._nearest(points, ids)
            for side, seen in enumerate((points, points.mirrored())):
                ballots.append(_votes(seen, *(each[side::2] for each in nearest)))
        voted, votes = map(np.concatenate, zip(*ballots, strict=True))
        order = np.lexsort((voted, -votes))
        best = order[np.sort(np.unique(voted[order], return_index=True)[1])]
        return Hits(voted[best], 1 / (1 + votes[best])).without(scope.without)[:k]

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        hits = self.search(query, len(self._map.ids), scope)
        return hits.ids[hits.distances <= radius]

    def features(self, ids: Ids) -> Sequence[Array]:
        return self._lookup(ids)

    def contents(self, within: ContentSet | None = None) -> ContentSet:
        return self._map.contents if within is None else self._part(within)[0]

    def _part(self, within: ContentSet) -> tuple[ContentSet, Ids]:
        if within not in self._parts:
            is_here, places = self._map.contents.find(within.ids)
            ids = np.zeros_like(self._map.ids)
            ids[self._map.rows[places]] = within.ids[is_here]
            self._parts[within] = ContentSet(within.ids[is_here]), ids
        return self._parts[within]

    def _nearest(self, query: Points, ids: Ids) -> _Nearest:
        merged, runs = self._merged.covering(self._runs)
        try:
            return _gathered(query, ids, merged, runs)
        except DamagedFileError:
            if merged:
                self._merged.discard(merged)
            return _gathered(query, ids, None, self._runs)


def _gathered(query: Points, ids: Ids, merged: BlockFile | None, runs: Sequence[Run]) -> _Nearest:
    """Return each point's nearest postings: a row for it as it is, and then one for it mirrored."""
    from lookalike.methods.keypoints import kernels  # noqa: PLC0415  (importing needs no LLVM)

    lists, sides, codes = postings.listed(query)
    sizes = sum(
        (run.with_blocks(lambda source: source.sizes(lists)) for run in runs),
        start=merged.sizes(lists) if merged else np.zeros_like(lists),
    )
    points, _ = chosen = _probes_within_budget(lists, sizes // POSTING.itemsize)
    lists, sides, codes = lists[chosen], sides[chosen], codes[chosen]
    shape, beyond = (2 * len(query), _NEIGHBOURS), _MAX_DIFFERING_BITS + 1
    keys = np.full(shape, beyond << kernels.DISTANCE_SHIFT)
    nearest = keys, np.zeros(shape, np.int64), np.zeros(shape, np.int64)

    def gather(source: Blocks | BlockFile) -> None:
        counts = source.sizes(lists) // POSTING.itemsize
        for at, data, starts in source.read(lists):
            probes = points[at], sides[at], codes[at], starts // POSTING.itemsize, counts[at]
            kernels.gather_nearest(probes, data.view(POSTING), ids, _MAX_DIFFERING_BITS, nearest)

    if merged:
        gather(merged)
    for run in runs:
        if ids[run.start : run.stop].any():
            run.with_blocks(gather)
    return keys >> kernels.DISTANCE_SHIFT, *nearest[1:]


def _probes_within_budget(lists: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """Return the points and probes to look up, in the order of their lists.

    A short list comes before a long one, and a point's nearest word before its others.
    """
    costs = lengths * np.arange(1, lengths.shape[1] + 1)
    order = np.argsort(costs, axis=None, kind="stable")
    order = order[np.cumsum(lengths.flat[order]) <= _MAX_POSTINGS]
    points, probes = np.divmod(np.sort(order), lengths.shape[1])
    by_list = np.argsort(lists[points, probes], kind="stable")
    return points[by_list], probes[by_list]


def _votes(query: Points, distances: Integers, owners: Ids, poses: Integers) -> tuple[Ids, Floats]:
    """Return contents and their votes, once for each bin of turn and scale that got any."""
    # A point counts by how much nearer it is than the rest, so print counts for little.
    leads = distances.max(axis=1, keepdims=True) + 1 - distances
    points, _ = found = np.nonzero(owners)
    if not len(points):
        return NO_IDS, np.empty(0, np.float32)
    sizes, angles = np.divmod([query.poses[points], poses[found]], STEPS)
    contents, numbers = np.unique(owners[found], return_inverse=True)
    turn, growth = (np.diff(each, axis=0)[0] + STEPS + _BIN // 2 for each in (angles, sizes))
    bins = np.concatenate(
        [
            (numbers * STEPS + (turn // _BIN + a) % (STEPS // _BIN)) * STEPS + growth // _BIN + b
            for a in (0, 1)
            for b in (0, 1)
        ]
    )
    filled, places = np.unique(bins, return_inverse=True)
    votes = np.bincount(places, np.tile(np.square(leads[found]), 4))
    return contents[filled // STEPS**2], votes.astype(np.float32)
