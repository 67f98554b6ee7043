"""In this inverted index, each point of a query votes for the contents with the nearest ones."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array, Floats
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
from lookalike.indexes.rows import RowMap
from lookalike.indexes.runs import RunReader
from lookalike.methods.keypoints.points import STEPS, Points
from lookalike.methods.keypoints.postings import Postings

_NEIGHBOURS = 10
_MAX_DIFFERING_BITS = 19
_BIN = 8
"""Steps of turn, or of scale, to a bin of votes. Each vote goes to the two nearest of each."""


class InvertedReader(RunReader[Postings]):
    suffix = ".postings"

    def _make(self, log: FeatureLog, start: int, stop: int) -> Postings:
        return Postings.read(log, start, stop)

    def _from_bytes(self, data: Array, row_count: int) -> Postings:
        return Postings.from_bytes(data, row_count)

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _InvertedIndex(row_map, self._runs, log.lookup())


class _InvertedIndex(Index):
    """This index returns only contents that get votes. Whole points stay in the log till needed."""

    def __init__(
        self,
        row_map: RowMap,
        runs: dict[tuple[int, int], Postings],
        lookup: Callable[[Ids], Sequence[Array]],
    ) -> None:
        self._map, self._runs, self._lookup = row_map, runs, lookup
        self._parts = WeakKeyDictionary[ContentSet, tuple[ContentSet, Ids]]()

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        ids = self._map.ids if scope.within is None else self._part(scope.within)[1]
        both_ways = [
            each for rows in query.features for each in (Points(rows), Points(rows).mirrored())
        ]
        voted, votes = map(
            np.concatenate, zip(*(self._votes(each, ids) for each in both_ways), strict=True)
        )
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

    def _votes(self, query: Points, ids: Ids) -> tuple[Ids, Floats]:
        """Return contents and their votes, once for each bin of turn and scale that got any."""
        from lookalike.methods.keypoints import kernels  # noqa: PLC0415  (importing needs no LLVM)

        shape, beyond = (len(query), _NEIGHBOURS), _MAX_DIFFERING_BITS + 1
        keys = np.full(shape, beyond << kernels.DISTANCE_SHIFT)
        owners, poses = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        asked = query.words, query.codes[:, 0].copy()
        for (start, stop), run in self._runs.items():
            if (in_scope := ids[start:stop]).any():
                in_scope = np.pad(in_scope, (0, stop - start - len(in_scope)))
                lists = run.starts, run.rows, run.poses, run.codes
                kernels.gather_nearest(
                    asked, lists, in_scope, _MAX_DIFFERING_BITS, (keys, owners, poses)
                )
        # A point counts by how much nearer it is than the rest, so print counts for little.
        distances = keys >> kernels.DISTANCE_SHIFT
        leads = distances.max(axis=1, keepdims=True) + 1 - distances
        points, _ = found = np.nonzero(owners)
        if not len(points):
            return NO_IDS, np.empty(0, np.float32)
        sizes, angles = np.divmod([query.poses[points], poses[found]], STEPS)
        contents, numbers = np.unique(owners[found], return_inverse=True)
        turn, growth = (np.diff(each, axis=0)[0] + STEPS + _BIN // 2 for each in (angles, sizes))
        bins = np.concatenate(
            [
                (numbers * STEPS + (turn // _BIN + a) % (STEPS // _BIN)) * STEPS
                + growth // _BIN
                + b
                for a in (0, 1)
                for b in (0, 1)
            ]
        )
        filled, places = np.unique(bins, return_inverse=True)
        votes = np.bincount(places, np.tile(np.square(leads[found]), 4))
        return contents[filled // STEPS**2], votes.astype(np.float32)
