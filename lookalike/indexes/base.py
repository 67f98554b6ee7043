"""This module defines what goes into an index search, and what comes out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array, Floats, Integers, Mask

Ids: TypeAlias = Integers
"""Item ids: positive 64-bit numbers that are as good as random. Ties go to the lower one."""
FeatureBatch: TypeAlias = Array | Sequence[Array]
"""The features of several pictures: one array if they are vectors of one length, else a list."""

NO_IDS: Ids = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class EncodedQuery:
    features: FeatureBatch
    """Of each example. An item's distance from the query is its mean distance from them."""
    example_ids: Ids = field(default_factory=lambda: NO_IDS)
    """The examples' own items."""
    options: Mapping[str, float] = field(default_factory=dict)
    terms: Sequence["Term"] = ()
    """The parts of a mixed query, which `retrieval.fusion` weighs. Indexes ignore them."""


class Term(NamedTuple):
    query: EncodedQuery
    weight: float
    """Negative for a thing to avoid."""


@dataclass(frozen=True, eq=False)
class Hits:
    """Hits are the items that a search found, best first."""

    ids: Ids
    distances: Floats
    total: int | None = None
    """How many the search retrieves, of which these are the best."""
    tiers: Mapping[str, int] = field(default_factory=dict)
    """Named sections of the list, each with the place where it starts."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice | Integers | Mask) -> Self:
        return replace(self, ids=self.ids[which], distances=self.distances[which])

    def without(self, ids: Ids) -> Self:
        return self[~np.isin(self.ids, ids)] if len(ids) and len(self) else self

    def followed_by(self, more: "Hits") -> Self:
        """Return these hits, and then those of `more` that aren't among them."""
        if not len(more := more.without(self.ids)):
            return self
        distances = np.concatenate([self.distances, more.distances])
        return replace(self, ids=np.concatenate([self.ids, more.ids]), distances=distances)


@dataclass(frozen=True, eq=False)
class ContentSet:
    """A ContentSet is a set of item ids. Indexes cache facts about one while it lives."""

    ids: Ids
    """In rising order, each once."""

    @classmethod
    def of(cls, ids: Ids) -> Self:
        ordered = np.sort(ids)
        return cls(ordered[np.diff(ordered, prepend=0) > 0])

    def find(self, ids: Ids) -> tuple[Mask, Integers]:
        """Return which of `ids` are here, and the places of those."""
        if not len(self.ids):
            return np.zeros(len(ids), bool), NO_IDS
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        is_here = self.ids[places] == ids
        return is_here, places[is_here]


@dataclass(frozen=True, eq=False)
class IdFilter:
    """An IdFilter is a search's scope, as an index sees it."""

    within: ContentSet | None = None
    without: Ids = field(default_factory=lambda: NO_IDS)
    """A few items, each once."""


EVERYTHING = IdFilter()


class Index(ABC):
    """An Index is a snapshot of some items' features. It never changes, so threads share it."""

    @abstractmethod
    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        """Return the `k` nearest items in scope, or all if there are fewer."""

    @abstractmethod
    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        """Return the items in scope that are no farther than `radius`, in any order."""

    @abstractmethod
    def features(self, ids: Ids) -> FeatureBatch:
        """Return the features of items that the index has, in the same order."""

    @abstractmethod
    def contents(self, within: ContentSet | None = None) -> ContentSet:
        """Return what the index has, or has of that set. The same call gets the same object."""

    def expect(self, queries: Sequence[EncodedQuery], within: ContentSet | None) -> None:  # noqa: B027
        """Announce the queries that come next, so that work that they share may be done now."""

    def count(self, scope: IdFilter = EVERYTHING) -> int:
        contents = self.contents(scope.within)
        return len(contents.ids) - len(contents.find(scope.without)[1])

    def sample(self, count: int, within: ContentSet | None = None) -> ContentSet:
        """Return about `count` items. Their ids pick them, so import order never shows."""
        contents = self.contents(within)
        samples = self._samples.setdefault(contents, {})
        if count not in samples:
            ids = contents.ids
            last = min(count / len(ids), 1) * ids[-1] if len(ids) else 0
            near = ids[: 2 * count + 100]
            samples[count] = ContentSet(near[near <= last])
        return samples[count]

    @cached_property
    def _samples(self) -> WeakKeyDictionary[ContentSet, dict[int, ContentSet]]:
        return WeakKeyDictionary()
