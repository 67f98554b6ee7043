"""This module defines the steps that may follow an index search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from lookalike.arrays import Floats
from lookalike.indexes import ContentSet, EncodedQuery, FeatureBatch, Hits, IdFilter, Ids, Index

_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class SearchContext:
    """A SearchContext tells a re-ranker about the rest of the scope. It never shows a label."""

    query: EncodedQuery
    index: Index
    scope: IdFilter
    to_feedback_features: Callable[[FeatureBatch], Floats]

    def feedback_features(self, ids: Ids) -> Floats:
        return self.to_feedback_features(self.index.features(ids))

    def hits_among(self, contents: ContentSet) -> Hits:
        """Return those of the contents that are in scope, nearest first."""
        return self.index.search(
            self.query, len(contents.ids), replace(self.scope, within=contents)
        )

    @cached_property
    def sample(self) -> Hits:
        """Return about 2,000 contents from all over the scope, nearest first."""
        return self.hits_among(self.index.sample(_SAMPLE, self.scope.within))


class Reranker(Protocol):
    @property
    def shortlist(self) -> int:
        """Return how many of the best hits it is given. The rest follow its answer in order."""

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        """Return the hits reordered, added to, split into tiers, or with a lower total."""
