"""The second paper's steps XI to XIII: the margin, and an SVM trained on guessed labels."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.search import svm
from lookalike.search.index import Index
from lookalike.search.selection import spread

SHORTLIST = 2000
POSITIVES = 3
_NEGATIVES = 200
_DOUBTFUL_SHARE = 0.03
_GAMMA = 0.3
_FAR_PERCENTILE = 95


def margin_cut(index: Index, distances: Floats, margin: float) -> float:
    """The greatest distance that the margin retrieves. A percentile shrugs off outliers."""
    least = float(distances.min())
    far = np.percentile(distances[index.sample(SHORTLIST)], _FAR_PERCENTILE, method="lower")
    return least + margin / 100 * (float(far) - least)


def split(
    shortlist: Integers, ordered_sample: Integers, seen: Callable[[Integers], Floats]
) -> tuple[Integers, int]:
    """Reorder the shortlist, and count its "most similar" rows. The nearest few stay in front."""
    positives, rest = shortlist[:POSITIVES], shortlist[POSITIVES:]
    beyond = ordered_sample[round(_DOUBTFUL_SHARE * len(ordered_sample)) :]
    negatives = spread(beyond[~np.isin(beyond, positives)], _NEGATIVES)
    if not len(rest) or not len(negatives):
        return shortlist, len(positives)
    good, bad = seen(positives), seen(negatives)
    sizes = [len(good), len(bad)]
    balanced = np.repeat(sum(sizes) / 2 / np.array(sizes), sizes)
    gamma = _GAMMA / svm.total_variance(np.concatenate([good, bad]))
    values = svm.decision_values(good, bad, seen(rest), weights=balanced, gamma=gamma)
    order = np.argsort(-values, kind="stable")
    return np.concatenate([positives, rest[order]]), len(positives) + int((values > 0).sum())
