"""This module has the paper's steps XI to XIII: the margin, and an SVM on guessed labels."""

from dataclasses import replace

import numpy as np

from lookalike.indexes import EncodedQuery, Hits
from lookalike.methods import svm
from lookalike.methods.base import Option
from lookalike.methods.reranking import SearchContext

MARGIN = Option(
    "margin",
    "Margin",
    "0 keeps the best match only; 100 keeps everything.",
    low=0,
    high=100,
    unset="everything",
    resting=100,
    changes_vector=False,
    sweep=(0, 20, 40, 60, 80, 100),
)
MOST_SIMILAR, OTHERS = "most similar", "others"
POSITIVES = 3
_NEGATIVES = 200
_DOUBTFUL_SHARE = 0.03
_GAMMA = 0.3
_FAR_PERCENTILE = 95


class Margin:
    """This re-ranker keeps what lies within the margin's share of the way from nearest to far."""

    shortlist = 1

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        if (margin := query.options.get(MARGIN.name, MARGIN.high)) >= MARGIN.high:
            return hits
        least, sampled = float(hits.distances[0]), context.sample.distances
        # A percentile shrugs off outliers.
        far = (
            float(np.percentile(sampled, _FAR_PERCENTILE, method="lower"))
            if len(sampled)
            else least
        )
        radius = least + margin / 100 * (far - least)
        return replace(hits, total=len(context.index.range_search(query, radius, context.scope)))


class SvmTier:
    """This re-ranker reorders the hits and splits them in two. The nearest few stay in front."""

    shortlist = 2000

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        positives, rest = hits[:POSITIVES], hits[POSITIVES:]
        beyond = context.sample[round(_DOUBTFUL_SHARE * len(context.sample)) :]
        negatives = svm.spread(beyond.without(positives.ids).ids, _NEGATIVES)
        if not len(rest) or not len(negatives):
            return _split(hits, len(positives))
        good, bad = map(context.feedback_features, (positives.ids, negatives))
        sizes = [len(good), len(bad)]
        balanced = np.repeat(sum(sizes) / 2 / np.array(sizes), sizes)
        gamma = _GAMMA / svm.total_variance(np.concatenate([good, bad]))
        candidates = context.feedback_features(rest.ids)
        values = svm.decision_values(good, bad, candidates, weights=balanced, gamma=gamma)
        order = np.r_[:POSITIVES, POSITIVES + np.argsort(-values, kind="stable")]
        return _split(hits[order], POSITIVES + int((values > 0).sum()))


def _split(hits: Hits, most_similar: int) -> Hits:
    return replace(hits, tiers={MOST_SIMILAR: 0, OTHERS: most_similar})
