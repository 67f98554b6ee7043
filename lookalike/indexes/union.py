"""This module searches several indexes of one method as one."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array
from lookalike.indexes.base import (
    EVERYTHING,
    ContentSet,
    EncodedQuery,
    FeatureBatch,
    Hits,
    IdFilter,
    Ids,
    Index,
)


class UnionIndex(Index):
    """A UnionIndex searches all its parts. An item that is in several counts once."""

    def __init__(self, parts: Sequence[Index]) -> None:
        self.parts = parts
        self._contents = WeakKeyDictionary[ContentSet, ContentSet]()

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        every = [part.search(query, k, scope) for part in self.parts]
        ids, first = np.unique(np.concatenate([hits.ids for hits in every]), return_index=True)
        distances = np.concatenate([hits.distances for hits in every])[first]
        return Hits(ids, distances)[np.argsort(distances, kind="stable")[:k]]

    def expect(self, queries: Sequence[EncodedQuery], within: ContentSet | None) -> None:
        for part in self.parts:
            part.expect(queries, within)

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        every = [part.range_search(query, radius, scope) for part in self.parts]
        return ContentSet.of(np.concatenate(every)).ids

    def features(self, ids: Ids) -> FeatureBatch:
        found: dict[int, Array] = {}
        for part in self.parts:
            in_part = ids[part.contents().find(ids)[0]]
            batch = part.features(in_part)
            found.update(zip(in_part.tolist(), batch, strict=True))
        ordered = [found[each] for each in ids.tolist()]
        if isinstance(batch, np.ndarray):
            return np.array(ordered, batch.dtype).reshape(len(ids), batch.shape[1])
        return ordered

    def contents(self, within: ContentSet | None = None) -> ContentSet:
        if within is None:
            return self._all_contents
        if within not in self._contents:
            self._contents[within] = self._merged(within)
        return self._contents[within]

    @cached_property
    def _all_contents(self) -> ContentSet:
        return self._merged(None)

    def _merged(self, within: ContentSet | None) -> ContentSet:
        return ContentSet.of(np.concatenate([part.contents(within).ids for part in self.parts]))
