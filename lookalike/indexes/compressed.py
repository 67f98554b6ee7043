"""This index holds short codes of an item's vectors, and measures only the likeliest exactly.

Each run has its own principal axes and product quantiser, which Faiss scans four bits at a time.
Whole features stay in the log.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from lookalike import cores
from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.base import (
    EVERYTHING,
    NO_IDS,
    EncodedQuery,
    FeatureBatch,
    Hits,
    IdFilter,
    Ids,
    Index,
)
from lookalike.indexes.log import FeatureLog
from lookalike.indexes.plain import Formula
from lookalike.indexes.rows import RowIndex, RowMap
from lookalike.indexes.runs import RunReader
from lookalike.indexes.top_k import top_k

Vectors: TypeAlias = Callable[[Array], Floats]
_AXES, _SUBVECTORS = 208, 52
_SHORTLIST = 3000
_LEAST_TO_TRAIN, _ENOUGH_TO_TRAIN = 1000, 20_000
_FIRST_ASKED = 128
_READ_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class _Codes:
    """These are the codes of one run. Every row has the same number of them."""

    ids: Ids
    index: Any
    """A Faiss index, or None if the run is too short to learn codes from."""

    def to_arrays(self) -> Sequence[Array]:
        return self.ids, _faiss().serialize_index(self.index) if self.index else NO_IDS


class CompressedReader(RunReader[_Codes]):
    suffix = ".codes"

    def __init__(
        self, vectors: Vectors, query_vector: Vectors, formula: Formula, count: int
    ) -> None:
        """Start empty. An item has up to `count` `vectors`, and its nearest by cosine counts."""
        super().__init__()
        self.vectors, self.query_vector, self.formula, self.count = (
            vectors,
            query_vector,
            formula,
            count,
        )

    def _make(self, log: FeatureLog, start: int, stop: int) -> _Codes:
        firsts = range(start, stop, _READ_AT_ONCE)
        parts = [log.read(first, min(first + _READ_AT_ONCE, stop)) for first in firsts]
        ids = np.concatenate([each.ids for each in parts])
        described = [rows for each in parts for rows in each.features]
        if self.count * len(described) < _LEAST_TO_TRAIN:
            return _Codes(ids, None)
        step = self.count * len(described) // _ENOUGH_TO_TRAIN + 1
        index = _trained(self._padded_vectors(described[::step]))
        # A row that is left out borrows a neighbour's vectors, which are never looked at.
        for rows in np.array_split((np.cumsum(ids != 0) - 1).clip(0), len(firsts)):
            index.add(self._padded_vectors([described[row] for row in rows]))
        return _Codes(ids, index)

    def _padded_vectors(self, items: Sequence[Array]) -> Floats:
        """Return `count` vectors for each item. Spare places repeat a vector."""
        every = map(self.vectors, items)
        return np.concatenate([np.resize(each, (self.count, each.shape[1])) for each in every])

    def _from_bytes(self, data: Array, row_count: int) -> _Codes:
        ids, rest = np.split(data, [8 * row_count])
        return _Codes(
            ids.view(np.int64).copy(), _faiss().deserialize_index(rest) if len(rest) else None
        )

    def _index(self, row_map: RowMap, log: FeatureLog) -> Index:
        return _CompressedIndex(self, row_map, self._runs, log.lookup())


class _CompressedIndex(RowIndex):
    def __init__(
        self,
        reader: CompressedReader,
        row_map: RowMap,
        runs: dict[tuple[int, int], _Codes],
        lookup: Callable[[Ids], Sequence[Array]],
    ) -> None:
        super().__init__(row_map)
        self._reader, self._runs, self._lookup = reader, runs, lookup

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        ids, wanted = self.contents(scope.within).ids, max(_SHORTLIST, k + k // 2)
        if len(ids) > wanted:
            allowed = self._map.ids != 0
            if scope.within is not None:
                allowed = np.zeros_like(allowed)
                allowed[self._part(scope.within).rows] = True
            vectors = map(self._reader.query_vector, query.features)
            rows = [self._likeliest(each, wanted + len(scope.without), allowed) for each in vectors]
            ids = self._map.ids[np.unique(np.concatenate(rows))]
        ids = ids[~np.isin(ids, scope.without)]
        features = self._lookup(ids)
        is_there = np.array(list(map(len, features))) > 0  # It may have gone just now.
        ids, features = ids[is_there], [each for each in features if len(each)]
        distances = np.mean([self._reader.formula(each, features) for each in query.features], 0)
        return Hits(ids, distances)[top_k(distances, ids, k)]

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        hits = self.search(query, _SHORTLIST, scope)
        return hits.ids[hits.distances <= radius]

    def _features_at(self, rows: Integers) -> FeatureBatch:
        return self._lookup(self._map.ids[rows])

    def _likeliest(self, vector: Floats, count: int, allowed: Array) -> Integers:
        """Return the best `count` allowed rows by their codes, asking runs again if need be."""
        asked, found, uncoded = dict[tuple[int, int], int](), {}, [NO_IDS]
        total = int(np.count_nonzero(allowed))
        for (start, stop), run in self._runs.items():
            if not (members := int(np.count_nonzero(allowed[start:stop]))):
                continue
            if run.index is None:
                uncoded.append(start + np.flatnonzero(allowed[start:stop]))
            else:
                share = max(_FIRST_ASKED, 4 * count * members // total)
                asked[start, stop] = share * (stop - start) // members
        best = NO_IDS
        while asked:
            for (start, stop), k in asked.items():
                index = self._runs[start, stop].index
                scores, places = index.search(vector[None], min(k, index.ntotal))
                is_all = k >= index.ntotal
                found[start, stop] = start + places[0] // self._reader.count, scores[0], is_all
            rows, scores = (np.concatenate([each[at] for each in found.values()]) for at in (0, 1))
            order = np.argsort(-scores, kind="stable")
            order = order[rows[order] < len(allowed)]
            order = order[allowed[rows[order]]]
            order = order[np.sort(np.unique(rows[order], return_index=True)[1])][:count]
            best, least = rows[order], scores[order[-1]] if len(order) == count else -np.inf
            asked = {
                run: 8 * len(its_scores)
                for run, (_, its_scores, is_all) in found.items()
                if not is_all and its_scores[-1] > least
            }
        return np.concatenate([best, *uncoded])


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

    faiss.omp_set_num_threads(cores.count())
    return faiss
