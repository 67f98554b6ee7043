"""This module gives every method relevance feedback, by an SVM on the query and the marks."""

from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Floats
from lookalike.indexes import ContentSet, EncodedQuery, FeatureBatch, Hits, Ids
from lookalike.methods import SearchContext, svm

SHORTLIST = 2000
_WEAK_NEGATIVES = 60
_WEAK_POSITIVES = 10
_WEAK = 0.1
_PENALTY = 10
_GAMMA = 0.5
_FAR_FROM = 0.3
_PULL_OF_QUERY = 0.4


@dataclass(frozen=True, eq=False)
class Marks:
    """Marks are the marked contents with their features, since they may lie outside the scope."""

    ids: Ids
    relevant: FeatureBatch
    """In the order in which they were marked."""
    irrelevant: FeatureBatch

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Feedback:
    """This re-ranker orders the hits by an SVM that it trains on the marks.

    Far contents serve as weak negatives, which also covers the case of only relevant marks; with
    none of those, the nearest serve as weak positives. The distance from the query keeps a say,
    so that a few marks don't overrule what was asked for.
    """

    marks: Marks

    @property
    def shortlist(self) -> int:
        return SHORTLIST

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        relevant, irrelevant = self.marks.relevant, self.marks.irrelevant
        if len(relevant) and (hits.total or 0) > len(hits):
            hits = hits.followed_by(self._near_latest_mark(hits, context))
        sample = context.sample.ids
        far = svm.spread(sample[int(_FAR_FROM * len(sample)) :], _WEAK_NEGATIVES)
        near = hits.ids[: 0 if len(relevant) else min(_WEAK_POSITIVES, len(hits) // 10)]
        of_features, of_ids = context.to_feedback_features, context.feedback_features
        good = np.concatenate([of_features(query.features), of_features(relevant), of_ids(near)])
        bad = np.concatenate([of_features(irrelevant), of_ids(far)])
        if not len(bad):
            return hits
        counts = [len(query.features) + len(relevant), len(near), len(irrelevant), len(far)]
        weights = _PENALTY * np.repeat([1, _WEAK, 1, _WEAK], counts)
        gamma = _GAMMA / svm.total_variance(np.concatenate([good, bad]))
        values = svm.decision_values(good, bad, of_ids(hits.ids), weights=weights, gamma=gamma)
        scores = _standardised(values) - _PULL_OF_QUERY * _standardised(hits.distances)
        return hits[np.argsort(-scores, kind="stable")]

    def _near_latest_mark(self, known: Hits, context: SearchContext) -> Hits:
        """Return contents near the latest relevant mark, which may lie far from the query."""
        scope = replace(context.scope, without=np.concatenate([context.scope.without, known.ids]))
        found = context.index.search(EncodedQuery(self.marks.relevant[-1:]), SHORTLIST // 4, scope)
        from_query = context.hits_among(ContentSet.of(found.ids))
        by_id = from_query[np.argsort(from_query.ids)]
        return by_id[np.searchsorted(by_id.ids, found.ids)]


def _standardised(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / (values.std() or 1)
    return scaled
