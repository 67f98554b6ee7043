"""This module defines the flat index and its reader. Each tile is one block of a run."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.base import EncodedQuery, Ids, Index
from lookalike.indexes.blocks import BlockFile, Blocks
from lookalike.indexes.exhaustive import ExhaustiveIndex
from lookalike.indexes.flat.tiles import LANES, empty_tiles, from_tiles, put_vectors, to_tiles
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.rows import RowMap
from lookalike.indexes.runs import Run, RunReader, by_run

Scan: TypeAlias = Callable[[Array], Floats]
Kernel: TypeAlias = Callable[[Array], Scan]
"""Given examples' vectors, a function from tiles to distances: (examples, the tiles' lanes)."""
_READ_AT_ONCE = 2048


class FlatReader(RunReader):
    suffix = ".tiles"

    def __init__(self, kernel: Kernel, dimensions: int, dtype: type[np.generic]) -> None:
        super().__init__()
        self._kernel, self._no_tiles = kernel, empty_tiles(0, dimensions, dtype)

    def _make(self, log: FeatureLog, start: int, stop: int) -> tuple[Ids, Blocks]:
        tiles, ids = empty_tiles(stop - start, self._no_tiles.shape[1], self._no_tiles.dtype), []
        for first in range(start, stop, _READ_AT_ONCE):
            rows = log.read(first, min(first + _READ_AT_ONCE, stop))
            put_vectors(tiles, first - start + np.flatnonzero(rows.ids), np.asarray(rows.features))
            ids.append(rows.ids)
        return np.concatenate(ids), Blocks(tiles, np.arange(len(tiles) + 1) * tiles[0].nbytes)

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        runs = [each for each in self._runs if each.start < len(row_map.ids)]
        return _FlatIndex(row_map, runs, self._kernel, self._no_tiles)


class _FlatIndex(ExhaustiveIndex):
    row_cost = 128  # Each number of a single vector lies in a cache line of its own.

    def __init__(self, row_map: RowMap, runs: Sequence[Run], kernel: Kernel, like: Array) -> None:
        super().__init__(row_map)
        self._runs, self._kernel = runs, kernel
        self._dimensions, self._dtype = like.shape[1], like.dtype

    def _scan(self, queries: Sequence[EncodedQuery]) -> list[Floats]:
        """Scan the tiles for all examples in one pass over the memory."""
        scan = self._kernel(np.concatenate([query.features for query in queries]))
        ends = list(accumulate((len(query.features) for query in queries), initial=0))
        results = [np.empty(self._runs[-1].stop, np.float32) for _ in queries]

        def measure(run: Run, blocks: Blocks | BlockFile) -> None:
            for which, data, starts in blocks.read(np.arange(-(-len(run.ids) // LANES))):
                start = run.start + LANES * which.start
                stop = min(start + LANES * len(starts), run.stop)
                distances = scan(self._as_tiles(data))[:, : stop - start]
                for result, (first, end) in zip(results, pairwise(ends), strict=True):
                    part = distances[first:end]
                    result[start:stop] = part.mean(axis=0) if len(part) > 1 else part[0]

        each_of = cores.share if self._runs[0].is_long else map  # Threads cost time too.
        list(each_of(lambda run: run.with_blocks(partial(measure, run)), self._runs))
        lost = self._lost()
        for each in results:
            each[lost] = np.inf
        return [each[: len(self._map.ids)] for each in results]

    def _measure(self, query: EncodedQuery, rows: Integers) -> Floats:
        distances = self._kernel(np.asarray(query.features))(to_tiles(self._features_at(rows)))
        return np.where(np.isin(rows, self._lost()), np.inf, distances[:, : len(rows)].mean(axis=0))

    def _lost(self) -> Integers:
        return np.concatenate([each.lost for each in self._runs])

    def _features_at(self, rows: Integers) -> Array:
        result = np.empty((len(rows), self._dimensions), self._dtype)

        def fetch(places: Integers, within: Integers, blocks: Blocks | BlockFile) -> None:
            numbers, tile_of = np.unique(within // LANES, return_inverse=True)
            for places_read, data, starts in blocks.read(numbers):
                first, tiles = places_read.start, self._as_tiles(data)
                here = slice(*tile_of.searchsorted([first, places_read.stop]))
                tile = starts[tile_of[here] - first] // tiles[0].nbytes
                result[places[here]] = from_tiles(tiles, tile * LANES + within[here] % LANES)

        for run, places in by_run(self._runs, rows):
            run.with_blocks(partial(fetch, places, rows[places] - run.start))
        return result

    def _as_tiles(self, data: Array) -> Array:
        return data.view(self._dtype).reshape(-1, self._dimensions, LANES)
