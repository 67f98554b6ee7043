"""This module defines the flat index and its reader."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.base import EncodedQuery, Ids, Index
from lookalike.indexes.exhaustive import ExhaustiveIndex
from lookalike.indexes.flat import segments
from lookalike.indexes.flat.segments import Segment
from lookalike.indexes.flat.tiles import LANES, from_tiles, to_tiles
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.rows import RowMap, RowReader

Scan: TypeAlias = Callable[[Array], Floats]
Kernel: TypeAlias = Callable[[Array], Scan]
"""Given examples' vectors, a function from tiles to distances: (examples, the tiles' lanes)."""


class FlatReader(RowReader):
    def __init__(self, kernel: Kernel, dimensions: int, dtype: type[np.generic]) -> None:
        super().__init__()
        self._kernel, self._dimensions, self._dtype = kernel, dimensions, dtype
        self._segments = [self._new_segment(0)]

    def persist(self, log: FeatureLog) -> None:
        for segment, path in self._files(log):
            if not path.exists():
                segment.load(log)

    def damaged_files(self, log: FeatureLog) -> Sequence[Path]:
        return [
            path for each, path in self._files(log) if path.exists() and not each.fill_from(path)
        ]

    def _files(self, log: FeatureLog) -> Iterator[tuple[Segment, Path]]:
        for segment in map(self._new_segment, range(log.length // segments.SEGMENT_ROWS)):
            if path := segment.path(log):
                yield segment, path

    def _read(self, log: FeatureLog, start: int) -> Ids:
        ids = []
        for number in range(
            start // segments.SEGMENT_ROWS, -(-log.length // segments.SEGMENT_ROWS)
        ):
            if number == len(self._segments):
                self._segments.append(self._new_segment(number))
            segment = self._segments[number]
            first, stop = max(start, segment.start), min(log.length, segment.stop)
            if (first, stop) == (segment.start, segment.stop):
                segment.load(log)
            else:  # Snapshots that are in use look only at the rows before these.
                segment.read(log, first, stop)
            ids.append(segment.ids[first - segment.start : stop - segment.start])
        return np.concatenate(ids)

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _FlatIndex(row_map, [segment.tiles for segment in self._segments], self._kernel)

    def _new_segment(self, number: int) -> Segment:
        return Segment(number, self._dimensions, self._dtype)


class _FlatIndex(ExhaustiveIndex):
    row_cost = 128  # Each number of a single vector lies in a cache line of its own.

    def __init__(self, row_map: RowMap, tiles: Sequence[Array], kernel: Kernel) -> None:
        super().__init__(row_map)
        self._tiles, self._kernel = tiles, kernel

    def _scan(self, queries: Sequence[EncodedQuery]) -> list[Floats]:
        return self._scan_tiles(queries, self._tiles, len(self._map.ids))

    def _measure(self, query: EncodedQuery, rows: Integers) -> Floats:
        return self._scan_tiles([query], [to_tiles(self._features_at(rows))], len(rows))[0]

    def _scan_tiles(
        self, queries: Sequence[EncodedQuery], runs: Sequence[Array], count: int
    ) -> list[Floats]:
        """Scan the tiles for all examples in one pass over the memory."""
        scan = self._kernel(np.concatenate([query.features for query in queries]))
        ends = list(accumulate((len(query.features) for query in queries), initial=0))
        results, rows = [np.empty(count, np.float32) for _ in queries], len(runs[0]) * LANES

        def measure(run: int) -> None:
            start, size = run * rows, min(rows, count - run * rows)
            distances = scan(runs[run][: -(-size // LANES)])[:, :size]
            for result, (first, end) in zip(results, pairwise(ends), strict=True):
                part = distances[first:end]
                result[start : start + size] = part.mean(axis=0) if len(part) > 1 else part[0]

        cores.share(measure, range(-(-count // rows)))
        return results

    def _features_at(self, rows: Integers) -> Array:
        first = self._tiles[0]
        numbers, within = np.divmod(rows, len(first) * LANES)
        result = np.empty((len(rows), first.shape[1]), first.dtype)
        order = np.argsort(rows)  # Rows that share cache lines are then read together.
        runs, starts = np.unique(numbers[order], return_index=True)
        for number, in_run in zip(runs, np.split(order, starts)[1:], strict=True):
            result[in_run] = from_tiles(self._tiles[number], within[in_run])
        return result
