"""This module searches exactly, by measuring every row. Subclasses store and measure rows."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.indexes.base import EVERYTHING, NO_IDS, ContentSet, EncodedQuery, Hits, IdFilter, Ids
from lookalike.indexes.log import LEFT_OUT
from lookalike.indexes.rows import RowIndex, RowMap
from lookalike.indexes.top_k import top_k


class ExhaustiveIndex(RowIndex):
    row_cost: int
    """Measuring a row by itself costs as much as this many rows of a whole scan."""

    def __init__(self, row_map: RowMap) -> None:
        super().__init__(row_map)
        # Re-rankers put the same query again, to other scopes.
        self._scans = WeakKeyDictionary[EncodedQuery, Floats]()

    @abstractmethod
    def _scan(self, queries: Sequence[EncodedQuery]) -> list[Floats]:
        """Return each query's distance to each row, even to those that are left out."""

    @abstractmethod
    def _measure(self, query: EncodedQuery, rows: Integers) -> Floats: ...

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        ids, distances = self._distances(query, scope.within)
        best = top_k(distances, ids, k + len(scope.without))
        hits = Hits(ids[best], distances[best])
        return hits.without(scope.without)[:k] if len(scope.without) else hits

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        ids, distances = self._distances(query, scope.within)
        return np.setdiff1d(ids[distances <= radius], scope.without, assume_unique=True)

    def expect(self, queries: Sequence[EncodedQuery], within: ContentSet | None) -> None:
        count, new = len(self.contents(within).ids), [q for q in queries if q not in self._scans]
        is_narrow = within is not None and count * self.row_cost < len(self._map.ids)
        if new and count and not is_narrow:
            for query, every in zip(new, self._scan(new), strict=True):
                every[self._left_out] = np.inf
                self._scans[query] = every

    def _distances(self, query: EncodedQuery, within: ContentSet | None) -> tuple[Ids, Floats]:
        if not len(self.contents(within).ids):
            return NO_IDS, np.empty(0, np.float32)
        self.expect([query], within)
        if within is None:
            return self._map.ids, self._scans[query]
        part, every = self._part(within), self._scans.get(query)
        return part.ids, self._measure(query, part.rows) if every is None else every[part.rows]

    @cached_property
    def _left_out(self) -> Integers:
        return np.flatnonzero(self._map.ids == LEFT_OUT)
