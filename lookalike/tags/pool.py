"""A pool has the items that a round works on: all of a small scope, or some of a large one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, FeatureBatch, IdFilter, Ids, Index
from lookalike.methods import Method

WHOLE_UP_TO = 10_000
_SAMPLED, _NEAREST = 4000, 1500
_AT_ONCE = 2048
_FETCHED_BYTES = 2**27
"""An index gives many rows sooner at once than in parts, since they share cache lines."""
_LATEST = WeakKeyDictionary[ContentSet, tuple[bytes, ContentSet, Floats]]()
"""By what is searched, the latest pool's query, ids and vectors. The next round needs most."""


@dataclass(frozen=True, eq=False)
class Space:
    """A Space is a scope's items, as the vectors by which a method learns about one query."""

    index: Index
    method: Method
    query: EncodedQuery
    within: ContentSet | None = None

    @property
    def items(self) -> ContentSet:
        return self.index.contents(self.within)

    def nearest(self, query: EncodedQuery, count: int) -> Ids:
        return self.index.search(query, count, IdFilter(self.within)).ids

    def vectors_of(self, features: FeatureBatch) -> Floats:
        first = self.query.features[0]
        if not len(features):  # Not every method takes an empty batch.
            return self.method.feedback_features(first, self.query.features[:1])[:0]
        return self.method.feedback_features(first, features)

    def batches(self, ids: Ids) -> Iterator[Floats]:
        """Yield these items' vectors in order, a few at a time."""
        is_vector = len(self.method.shape) == 1
        step = max(_FETCHED_BYTES // self.query.features[0].nbytes, 1) if is_vector else _AT_ONCE
        for start in range(0, len(ids), step):
            features = self.index.features(ids[start : start + step])
            for at in range(0, len(features), _AT_ONCE):
                yield self.vectors_of(features[at : at + _AT_ONCE])


@dataclass(frozen=True, eq=False)
class Pool:
    """A Pool has the items that a round scores, with their vectors."""

    ids: Ids
    """In rising order, which is as good as random."""
    vectors: Floats
    is_sampled: Mask
    """Which were drawn evenly from the scope. The others lie near the query or the marks."""
    weights: Floats
    """How many of the scope's items each stands for."""
    is_whole: bool

    @classmethod
    def of(cls, space: Space, probes: Sequence[EncodedQuery]) -> Self:
        """Return all the items, or else a sample and those nearest to each probe."""
        if (count := len((every := space.items).ids)) <= WHOLE_UP_TO:
            vectors = _vectors(space, every)
            return cls(every.ids, vectors, np.ones(count, bool), np.ones(count), is_whole=True)
        sample = space.index.sample(_SAMPLED, space.within)
        near = ContentSet.of(np.concatenate([space.nearest(each, _NEAREST) for each in probes]))
        both = ContentSet.of(np.concatenate([sample.ids, near.ids]))
        share = (count - len(near.ids)) / max(len(both.ids) - len(near.ids), 1)
        weights = np.where(near.find(both.ids)[0], 1, share)
        vectors = _vectors(space, both)
        return cls(both.ids, vectors, sample.find(both.ids)[0], weights, is_whole=False)


def _vectors(space: Space, wanted: ContentSet) -> Floats:
    key, none = space.query.features[0].tobytes(), space.vectors_of([])
    latest_key, known, old = _LATEST.get(space.items, (b"", wanted, none))
    if latest_key != key:
        known, old = ContentSet(NO_IDS), none
    if np.array_equal(known.ids, wanted.ids):
        return old
    is_known, places = known.find(wanted.ids)
    vectors = np.empty((len(wanted.ids), none.shape[1]), np.float32)
    vectors[is_known] = old[places]
    vectors[~is_known] = np.concatenate([none, *space.batches(wanted.ids[~is_known])])
    _LATEST[space.items] = key, ContentSet(wanted.ids), vectors  # It must not hold its own key.
    return vectors
