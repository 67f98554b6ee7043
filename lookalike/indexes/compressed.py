"""This index holds short codes of an item's vectors, and measures only the likeliest exactly.

Each run has its own principal axes and product quantiser, which Faiss scans four bits at a time.
A run has a block with the whole features of each row, and then one with its Faiss index.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Floats, Integers, Mask
from lookalike.indexes import runs
from lookalike.indexes.base import (
    EVERYTHING,
    NO_IDS,
    ContentSet,
    EncodedQuery,
    FeatureBatch,
    Hits,
    IdFilter,
    Ids,
    Index,
)
from lookalike.indexes.blocks import BlockFile, Blocks, offsets_of
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.plain import Formula
from lookalike.indexes.rows import RowIndex, RowMap
from lookalike.indexes.runs import Run, RunReader, by_run
from lookalike.indexes.top_k import top_k

Vectors: TypeAlias = Callable[[Array], Floats]
Layout: TypeAlias = tuple[tuple[int, ...], type[np.generic]]
"""This is the shape of an item's features, and their type."""
_AXES, _SUBVECTORS = 208, 52
_SHORTLIST, _SHORTLIST_PER_HIT, _LEAST_SHORTLIST = 3000, 150, 600
_LEAST_TO_TRAIN, _ENOUGH_TO_TRAIN = 1000, 20_000
_FIRST_ASKED, _GROWTH = 32, 8
_READ_AT_ONCE = 1024


class CompressedReader(RunReader):
    suffix = ".codes"

    def __init__(
        self, vectors: Vectors, query_vector: Vectors, formula: Formula, count: int, layout: Layout
    ) -> None:
        """Start empty. An item has up to `count` `vectors`, and its nearest by cosine counts."""
        super().__init__()
        self.vectors, self.query_vector = vectors, query_vector
        self.formula, self.count, self.layout = formula, count, layout
        self._codes: dict[Run, Any] = {}
        """Each run's Faiss index, or None if the run is too short to learn codes from."""

    @property
    def _lengths(self) -> Sequence[int]:
        """Return longer runs if each item has one code, since every run costs a search time."""
        return (16 * runs.RUNS[0], *runs.RUNS) if self.count == 1 else runs.RUNS

    def _make(self, log: FeatureLog, start: int, stop: int) -> tuple[Ids, Blocks]:
        firsts = range(start, stop, _READ_AT_ONCE)
        parts = [log.read(first, min(first + _READ_AT_ONCE, stop)) for first in firsts]
        ids = np.concatenate([each.ids for each in parts])
        described = [rows for each in parts for rows in each.features]
        data = np.empty(0, np.uint8)
        # Only runs with files are trained. Each process would retrain the others for new rows.
        if stop - start >= runs.RUNS[1] and self.count * len(described) >= _LEAST_TO_TRAIN:
            step = self.count * len(described) // _ENOUGH_TO_TRAIN + 1
            index = _trained(self._padded_vectors(described[::step]))
            # A row that is left out borrows a neighbour's vectors, which are never looked at.
            for rows in np.array_split((np.cumsum(ids != 0) - 1).clip(0), len(firsts)):
                index.add(self._padded_vectors([described[row] for row in rows]))
            data = _faiss().serialize_index(index)
        sizes = np.zeros(len(ids) + 1, np.int64)
        sizes[np.flatnonzero(ids)], sizes[-1] = [each.nbytes for each in described], len(data)
        every = [np.ravel(each).view(np.uint8) for each in (*described, data)]
        return ids, Blocks(np.concatenate(every), offsets_of(sizes))

    def _padded_vectors(self, items: Sequence[Array]) -> Floats:
        """Return `count` vectors for each item. Spare places repeat a vector."""
        every = map(self.vectors, items)
        return np.concatenate([np.resize(each, (self.count, each.shape[-1])) for each in every])

    def _read(self, log: FeatureLog, start: int) -> Ids:
        ids, known = super()._read(log, start), self._codes

        def codes_of(run: Run) -> Any:
            return known.get(run) or run.with_blocks(partial(_faiss_index, len(run.ids)))

        self._codes = dict(zip(self._runs, cores.share(codes_of, self._runs), strict=True))
        return ids

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _CompressedIndex(self, row_map, self._codes)


class _CompressedIndex(RowIndex):
    def __init__(self, reader: CompressedReader, row_map: RowMap, codes: dict[Run, Any]) -> None:
        super().__init__(row_map)
        self._reader, self._codes = reader, codes
        self._allowed = WeakKeyDictionary[ContentSet, tuple[Mask, dict[Run, int]]]()
        # Planning, ranking and grouping put the same query again.
        self._measured = WeakKeyDictionary[EncodedQuery, dict[tuple[object, int], Hits]]()

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        wanted = max(min(max(_SHORTLIST_PER_HIT * k, _LEAST_SHORTLIST), _SHORTLIST), k + k // 2)
        known = self._measured.setdefault(query, {})
        if (key := (scope.within, wanted + len(scope.without))) not in known:
            known[key] = self._shortlist(query, *key)
        hits = known[key].without(scope.without)
        return hits[top_k(hits.distances, hits.ids, k)]

    def _shortlist(self, query: EncodedQuery, within: ContentSet | None, count: int) -> Hits:
        """Return about `count` likely items, unordered, with their exact distances."""
        rows = self._map.rows if within is None else self._part(within).rows
        if len(rows) > count:
            vectors = map(self._reader.query_vector, query.features)
            rows = np.unique(np.concatenate([self._likeliest(v, count, within) for v in vectors]))
        stored = self._stored(rows)
        if not (features := [each for each in stored if len(each)]):
            return Hits(NO_IDS, np.empty(0, np.float32))
        distances = np.mean([self._reader.formula(each, features) for each in query.features], 0)
        return Hits(self._map.ids[rows][[len(each) > 0 for each in stored]], distances)

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        """Return the items within `radius`, asking for more until one is farther than that."""
        k = 1
        while len(hits := self.search(query, k, scope)) == k and hits.distances[-1] <= radius:
            k *= _GROWTH
        return hits.ids[hits.distances <= radius]

    def _features_at(self, rows: Integers) -> FeatureBatch:
        (shape, dtype), stored = self._reader.layout, self._stored(rows)
        if len(shape) > 1:
            return stored
        vectors = [each if len(each) else np.zeros(shape, dtype) for each in stored]
        return np.array(vectors, dtype).reshape(-1, *shape)

    def _stored(self, rows: Integers) -> list[Array]:
        """Return these rows' features. Those of an item that has gone meanwhile are empty."""
        (shape, dtype), found = self._reader.layout, dict[int, Array]()

        def fetch(places: Integers, numbers: Integers, blocks: Blocks | BlockFile) -> None:
            sizes = blocks.sizes(numbers)
            for at, data, starts in blocks.read(numbers):
                spans = places[at].tolist(), starts.tolist(), (starts + sizes[at]).tolist()
                for place, start, stop in zip(*spans, strict=True):
                    found[place] = data[start:stop].view(dtype).reshape(-1, *shape[1:])

        for run, places in by_run([*self._codes], rows):
            run.with_blocks(partial(fetch, places, rows[places] - run.start))
        return [found[place] for place in range(len(rows))]

    def _allowed_rows(self, within: ContentSet | None) -> tuple[Mask, dict[Run, int]]:
        """Return which rows are in a scope, and how many of them each run has, if any."""
        if (contents := self.contents(within)) not in self._allowed:
            allowed = np.zeros(max(each.stop for each in self._codes), bool)
            allowed[self._map.rows if within is None else self._part(within).rows] = True
            counts = {run: int(allowed[run.start : run.stop].sum()) for run in self._codes}
            self._allowed[contents] = allowed, {run: n for run, n in counts.items() if n}
        return self._allowed[contents]

    def _likeliest(self, vector: Floats, count: int, within: ContentSet | None) -> Integers:
        """Return the best `count` rows in scope by their codes, asking runs again if need be."""
        allowed, members = self._allowed_rows(within)
        total, found = sum(members.values()), dict[Run, tuple[Integers, Floats]]()
        uncoded = [np.arange(run.start, run.stop) for run in members if not self._codes[run]]
        asked = {
            run: max(_FIRST_ASKED, 4 * count * number // total) * len(run.ids) // number
            for run, number in members.items()
            if self._codes[run]
        }

        def ask(run: Run) -> None:
            _faiss()  # The number of threads is set for each thread that calls it.
            index = self._codes[run]
            scores, places = index.search(vector[None], min(asked[run], index.ntotal))
            found[run] = run.start + places[0] // self._reader.count, scores[0]

        best = NO_IDS
        while asked:
            cores.share(ask, asked)
            rows = np.concatenate([found[run][0] for run in members if run in found])
            scores = np.concatenate([found[run][1] for run in members if run in found])
            order = np.flatnonzero(allowed[rows])
            order = order[np.argsort(-scores[order], kind="stable")]
            order = order[np.sort(np.unique(rows[order], return_index=True)[1])][:count]
            best, least = rows[order], scores[order[-1]] if len(order) == count else -np.inf
            asked = {
                run: _GROWTH * len(its_scores)
                for run, (_, its_scores) in found.items()
                if its_scores[-1] > least and len(its_scores) < self._codes[run].ntotal
            }
        rows = np.concatenate([best, *uncoded])
        return rows.compress(allowed[rows])


def _faiss_index(number: int, blocks: Blocks | BlockFile) -> Any:
    ((_, data, (start,)),) = blocks.pieces(np.array([number]))
    return _faiss().deserialize_index(data[start:]) if start < len(data) else None


def _trained(sample: Floats) -> Any:
    """Return an empty index. A random rotation spreads the leading axes over the subvectors."""
    faiss, width = _faiss(), sample.shape[1]
    axes = np.linalg.eigh(sample.T @ sample)[1][:, -_AXES:]
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((_AXES, _AXES)))[0]
    projection = faiss.LinearTransform(width, _AXES)
    faiss.copy_array_to_vector((axes @ rotation).T.astype(np.float32).ravel(), projection.A)
    projection.is_trained = True
    scan = faiss.IndexPQFastScan(_AXES, _SUBVECTORS, 4, faiss.METRIC_INNER_PRODUCT)
    (index := faiss.IndexPreTransform(projection, scan)).train(sample)
    return index


def _faiss() -> Any:
    import faiss  # noqa: PLC0415  (slow to import, and only large collections need it)

    faiss.omp_set_num_threads(1)  # Runs are shared among the cores instead.
    return faiss
