"""This module fuses the terms of a query: its pictures, its words, and the things to avoid.

A picture's distances from other pictures spread far wider than those from words. So each term is
divided by its deviation over the collection before it is weighed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lookalike.arrays import Floats
from lookalike.indexes import ContentSet, EncodedQuery, FeatureBatch, Hits, IdFilter, Ids, Index
from lookalike.indexes.base import EVERYTHING, Term
from lookalike.indexes.top_k import top_k
from lookalike.methods import Method, SearchContext
from lookalike.retrieval.query import Query

_AVOIDANCE = 2
_CANDIDATES = 1500
"""Of each wanted term. A smaller scope is ranked exactly."""
_SAMPLE = 500


def encoded(query: Query, features: FeatureBatch, example_ids: Ids) -> EncodedQuery:
    """Return a query as an index takes it. `features` are as `encoding.encode` gives them."""
    count, wanted = len(query.examples), len(features) - len(query.avoided)
    whole = EncodedQuery(features[:wanted], example_ids, query.options)
    terms = [Term(whole, 1)]
    if query.examples and query.text:
        weights = 1 - query.weight_of_text, query.weight_of_text
        sides = features[:count], features[count:wanted]
        pairs = zip(sides, weights, strict=True)
        terms = [Term(replace(whole, features=side), weight) for side, weight in pairs if weight]
    elif not query.avoided:
        return whole
    for at in range(wanted, len(features)):
        terms.append(Term(replace(whole, features=features[at : at + 1]), -_AVOIDANCE))
    return replace(whole, terms=terms)


class FusedIndex(Index):
    """A FusedIndex answers one query by its terms, and leaves other queries to its base.

    The distance is a weighted mean of the wanted terms'. A thing to avoid adds to it only in the
    pictures that likely show that thing, since being very unlike it is no merit.
    """

    def __init__(self, base: Index, method: Method, query: EncodedQuery) -> None:
        self._base, self._method, self._query = base, method, query
        self._weights = np.array([each.weight for each in query.terms])

    def search(self, query: EncodedQuery, k: int, scope: IdFilter = EVERYTHING) -> Hits:
        if query is not self._query:
            return self._base.search(query, k, scope)
        depth, wanted = max(_CANDIDATES, 2 * k), (e.query for e in query.terms if e.weight > 0)
        found = [self._base.search(each, depth, scope).ids for each in wanted]
        ids, distances = self._distances(ContentSet.of(np.concatenate(found)))
        fused = self._fused(distances)
        return Hits(ids, fused)[top_k(fused, ids, k)]

    def range_search(self, query: EncodedQuery, radius: float, scope: IdFilter = EVERYTHING) -> Ids:
        hits = self.search(query, self.count(scope), scope)
        return hits.ids[hits.distances <= radius]

    def features(self, ids: Ids) -> FeatureBatch:
        return self._base.features(ids)

    def contents(self, within: ContentSet | None = None) -> ContentSet:
        return self._base.contents(within)

    def sample(self, count: int, within: ContentSet | None = None) -> ContentSet:
        return self._base.sample(count, within)

    def _distances(self, among: ContentSet) -> tuple[Ids, Floats]:
        """Return those items that are still there, and their distances as (items, terms)."""
        count, scope = max(len(among.ids), 1), IdFilter(among)
        every = [self._base.search(each.query, count, scope) for each in self._query.terms]
        ids, times = np.unique(np.concatenate([hits.ids for hits in every]), return_counts=True)
        ids = ids[times == len(every)]
        columns = [h.distances[np.intersect1d(h.ids, ids, return_indices=True)[1]] for h in every]
        return ids, np.column_stack(columns)

    def showing_avoided(self, ids: Ids) -> Ids:
        """Return those of the items that likely show a thing to avoid."""
        ids, distances = self._distances(ContentSet.of(ids))
        return ids[(distances < self._statistics[0])[:, self._weights < 0].any(axis=1)]

    def _fused(self, distances: Floats) -> Floats:
        limits, deviations = self._statistics
        weights = self._weights / deviations
        counted = np.where(weights > 0, distances, np.minimum(distances - limits, 0))
        return np.asarray(counted @ weights / weights[weights > 0].sum(), np.float32)

    @cached_property
    def _statistics(self) -> Sequence[Floats]:
        """Return each term's limit of likely matches, and its deviation whatever the filters.

        If the method knows no limit, the nearer half of the pictures count as likely.
        """
        _, distances = self._distances(self._base.sample(_SAMPLE))
        if len(distances) < 2:
            distances = np.ones((1, len(self._query.terms)), np.float32)
        limit, deviations = self._method.text_limit(0, 1), distances.std(axis=0).clip(1e-4)
        return np.where(np.isinf(limit), np.median(distances, axis=0), limit), deviations


@dataclass(frozen=True)
class Avoiding:
    """This re-ranker moves the things to avoid down again, after others have reordered the hits."""

    index: FusedIndex
    shortlist: int = 2500

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        return hits.without(self.index.showing_avoided(hits.ids)).followed_by(hits)
