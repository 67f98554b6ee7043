"""This module searches a `VectorTable` by its graph, or exactly where that is about as quick."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from lookalike.arrays import Array, Floats, Integers, Mask
from lookalike.indexes.base import EVERYTHING, NO_IDS, EncodedQuery, Hits, IdFilter, Ids, Index
from lookalike.indexes.log import LEFT_OUT, FeatureLog
from lookalike.indexes.pgvector.table import VectorTable
from lookalike.indexes.rows import RowIndex, RowMap, RowReader

HIT_COST = 20
"""A hit from the graph costs as much as measuring this many rows."""
_FEWEST_HITS = 400
_SPARE = 1.3
_FIRST_PAGE = 20
_LOOKUP_COST = 4
"""Fetching a row by its number costs as much as this many rows of a whole scan."""


class PgvectorReader(RowReader):
    def __init__(
        self, table: VectorTable, from_squares: Callable[[Floats], Floats], dtype: type[np.generic]
    ) -> None:
        """Take `from_squares`, a linear map from squared distances to the method's."""
        super().__init__()
        self.table, self.from_squares, self.dtype = table, from_squares, dtype

    def snapshot(self, log: FeatureLog, length: int) -> Index:
        self.table.fill(log)  # Each time, so that a table that is lost comes back.
        return super().snapshot(log, length)

    def persist(self, log: FeatureLog) -> None:
        if log.length:
            self.table.fill(log)
            self.table.link()

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        return []

    def _read(self, log: FeatureLog, start: int) -> Ids:
        return self.table.ids(start, log.length)

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _PgvectorIndex(row_map, self)


class _PgvectorIndex(RowIndex):
    """This index gives exact distances. Only its choice of rows may be approximate."""

    def __init__(self, row_map: RowMap, reader: PgvectorReader) -> None:
        super().__init__(row_map)
        self._table, self._from_squares = reader.table, reader.from_squares
        self._dtype = reader.dtype

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        if not (count := len(self.contents(scope.within).ids)):
            return Hits(NO_IDS, np.empty(0, np.float32))
        # The mean squared distance to some points is that to their centre, plus their variance.
        examples = np.asarray(query.features, float)
        centre, variance = examples.mean(axis=0), examples.var(axis=0).sum()
        found = self._nearest(centre, min(k + len(scope.without), count), scope, query.example_ids)
        ids, first = np.unique(self._map.ids[found["row"]], return_index=True)
        squares = found["distance"][first] ** 2 + variance
        hits = Hits(ids, self._from_squares(squares).astype(np.float32))
        return hits[np.argsort(hits.distances, kind="stable")].without(scope.without)[:k]

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        hits = self.search(query, len(self._map.ids), scope)
        return hits.ids[hits.distances <= radius]

    def _nearest(self, point: Floats, k: int, scope: IdFilter, examples: Ids) -> Array:
        contents, length = self.contents(scope.within), len(self._map.ids)
        count = len(contents.ids)
        wanted = max(int(_SPARE * (k + 2 * _FIRST_PAGE) * length / count), _FEWEST_HITS)
        if count > HIT_COST * wanted and len(found := self._walk(point, k, wanted, scope)):
            # The graph may have no way to an example's own row.
            _, places = self._map.contents.find(examples[contents.find(examples)[0]])
            rows = self._map.rows[places]
            return np.append(found, self._table.nearest(point, k, rows)) if len(rows) else found
        if scope.within is not None and count * _LOOKUP_COST < length:
            return self._table.nearest(point, k, self._part(scope.within).rows)
        return self._table.nearest(point, k, self._flags(scope))

    def _walk(self, point: Floats, k: int, wanted: int, scope: IdFilter) -> Array:
        """Search the graph. Return nothing if the scope lies too far from the point for that."""
        found: Array = self._table.near(point, wanted)
        found = found[np.argsort(found["distance"])[:wanted]]
        flags = np.append(self._flags(scope), False)  # For the rows that have come since.
        passes = flags[found["row"].clip(max=len(flags) - 1)]
        is_close = passes[: wanted // 3].sum() >= min(k, _FIRST_PAGE)
        return (
            found[passes] if is_close and len(np.unique(found["row"][passes])) >= k else found[:0]
        )

    def _flags(self, scope: IdFilter) -> Mask:
        if scope.within is None:
            return np.asarray(self._map.ids != LEFT_OUT)
        flags = np.zeros(len(self._map.ids), bool)
        flags[self._part(scope.within).rows] = True
        return flags

    def _features_at(self, rows: Integers) -> Array:
        return self._table.vectors(rows).astype(self._dtype)
