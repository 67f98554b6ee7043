"""This index holds short codes of an item's vectors, and measures only the likeliest exactly.

Each run has its own principal axes and product quantiser, which Faiss scans four bits at a time.
Whole features stay in the log.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Floats, Integers, Mask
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
from lookalike.indexes.blocks import BlockFile, Blocks
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.plain import Formula
from lookalike.indexes.rows import RowIndex, RowMap
from lookalike.indexes.runs import Run, RunReader
from lookalike.indexes.top_k import top_k

Vectors: TypeAlias = Callable[[Array], Floats]
_AXES, _SUBVECTORS = 208, 52
_SHORTLIST, _SHORTLIST_PER_HIT, _LEAST_SHORTLIST = 3000, 150, 600
_LEAST_TO_TRAIN, _ENOUGH_TO_TRAIN = 1000, 20_000
_FIRST_ASKED, _GROWTH = 32, 8
_READ_AT_ONCE = 1024


class CompressedReader(RunReader):
    suffix = ".codes"

    def __init__(
        self, vectors: Vectors, query_vector: Vectors, formula: Formula, count: int
    ) -> None:
        """Start empty. An item has up to `count` `vectors`, and its nearest by cosine counts."""
        super().__init__()
        self.vectors, self.query_vector = vectors, query_vector
        self.formula, self.count = formula, count
        self._codes: dict[Run, Any] = {}
        """Each run's Faiss index, or None if the run is too short to learn codes from."""

    def _make(self, log: FeatureLog, start: int, stop: int) -> tuple[Ids, Blocks]:
        firsts = range(start, stop, _READ_AT_ONCE)
        parts = [log.read(first, min(first + _READ_AT_ONCE, stop)) for first in firsts]
        ids = np.concatenate([each.ids for each in parts])
        described = [rows for each in parts for rows in each.features]
        data = np.empty(0, np.uint8)
        if self.count * len(described) >= _LEAST_TO_TRAIN:
            step = self.count * len(described) // _ENOUGH_TO_TRAIN + 1
            index = _trained(self._padded_vectors(described[::step]))
            # A row that is left out borrows a neighbour's vectors, which are never looked at.
            for rows in np.array_split((np.cumsum(ids != 0) - 1).clip(0), len(firsts)):
                index.add(self._padded_vectors([described[row] for row in rows]))
            data = _faiss().serialize_index(index)
        return ids, Blocks(data, np.array([0, len(data)]))

    def _padded_vectors(self, items: Sequence[Array]) -> Floats:
        """Return `count` vectors for each item. Spare places repeat a vector."""
        every = map(self.vectors, items)
        return np.concatenate([np.resize(each, (self.count, each.shape[-1])) for each in every])

    def _read(self, log: FeatureLog, start: int) -> Ids:
        ids, known = super()._read(log, start), self._codes
        self._codes = {run: known.get(run) or run.with_blocks(_faiss_index) for run in self._runs}
        return ids

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _CompressedIndex(self, row_map, self._codes, log.lookup())


class _CompressedIndex(RowIndex):
    def __init__(
        self,
        reader: CompressedReader,
        row_map: RowMap,
        codes: dict[Run, Any],
        lookup: Callable[[Ids], Sequence[Array]],
    ) -> None:
        super().__init__(row_map)
        self._reader, self._codes, self._lookup = reader, codes, lookup
        self._allowed = WeakKeyDictionary[ContentSet, tuple[Mask, dict[Run, int]]]()

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        ids = self.contents(scope.within).ids
        wanted = max(min(max(_SHORTLIST_PER_HIT * k, _LEAST_SHORTLIST), _SHORTLIST), k + k // 2)
        if len(ids) > wanted:
            vectors = map(self._reader.query_vector, query.features)
            rows = [self._likeliest(v, wanted + len(scope.without), scope.within) for v in vectors]
            ids = self._map.ids[np.unique(np.concatenate(rows))]
        ids = ids[~np.isin(ids, scope.without)]
        features = self._lookup(ids)
        is_there = np.array(list(map(len, features))) > 0  # It may have gone just now.
        if not is_there.any():
            return Hits(NO_IDS, np.empty(0, np.float32))
        ids, features = ids[is_there], [each for each in features if len(each)]
        distances = np.mean([self._reader.formula(each, features) for each in query.features], 0)
        return Hits(ids, distances)[top_k(distances, ids, k)]

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        """Return the items within `radius`, asking for more until one is farther than that."""
        k = 1
        while len(hits := self.search(query, k, scope)) == k and hits.distances[-1] <= radius:
            k *= _GROWTH
        return hits.ids[hits.distances <= radius]

    def _features_at(self, rows: Integers) -> FeatureBatch:
        found = self._lookup(self._map.ids[rows])
        if self._reader.count > 1 or not found:
            return found
        gone = np.zeros(found[0].shape[-1], found[0].dtype)
        return np.array([each if len(each) else gone for each in found])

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


def _faiss_index(blocks: Blocks | BlockFile) -> Any:
    data = blocks.whole().data
    return _faiss().deserialize_index(data) if len(data) else None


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
