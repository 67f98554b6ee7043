"""This module is the in-memory index of a method that has only a plain formula."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.base import EncodedQuery, FeatureBatch, Ids, Index
from lookalike.indexes.exhaustive import ExhaustiveIndex
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.rows import RowMap, RowReader

Formula: TypeAlias = Callable[[Array, FeatureBatch], Floats]
_AT_ONCE = 4096
"""Few enough rows that a formula's temporary arrays stay in the processor's cache."""


class PlainReader(RowReader):
    def __init__(self, formula: Formula, shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        super().__init__()
        self._formula = formula
        self._rows: Array = np.empty((0, *shape), dtype) if len(shape) == 1 else np.empty(0, object)

    def persist(self, log: FeatureLog) -> None:
        pass

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        return []

    def _read(self, log: FeatureLog, start: int) -> Ids:
        if log.length > len(self._rows):  # Older snapshots keep the array that they have.
            larger = np.zeros((log.length * 5 // 4, *self._rows.shape[1:]), self._rows.dtype)
            larger[:start] = self._rows[:start]
            self._rows = larger
        ids = []
        for first in range(start, log.length, _AT_ONCE):
            rows = log.read(first, min(first + _AT_ONCE, log.length))
            for row, features in zip(first + np.flatnonzero(rows.ids), rows.features, strict=True):
                self._rows[row] = features
            ids.append(rows.ids)
        return np.concatenate(ids)

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _PlainIndex(row_map, self._rows, self._formula)


class _PlainIndex(ExhaustiveIndex):
    row_cost = 1

    def __init__(self, row_map: RowMap, rows: Array, formula: Formula) -> None:
        super().__init__(row_map)
        self._rows, self._formula = rows, formula

    def _scan(self, queries: Sequence[EncodedQuery]) -> list[Floats]:
        scans = [np.empty(len(self._map.ids), np.float32) for _ in queries]
        rows = np.flatnonzero(self._map.ids)
        for query, distances in zip(queries, scans, strict=True):
            distances[rows] = self._measure(query, rows)
        return scans

    def _measure(self, query: EncodedQuery, rows: Integers) -> Floats:
        def measure(batch: FeatureBatch) -> Floats:
            return np.asarray(np.mean([self._formula(each, batch) for each in query.features], 0))

        starts = range(0, len(rows), _AT_ONCE)
        return np.concatenate(
            [measure(self._features_at(rows[at : at + _AT_ONCE])) for at in starts]
        )

    def _features_at(self, rows: Integers) -> FeatureBatch:
        return list(self._rows[rows]) if self._rows.dtype == object else self._rows[rows]
