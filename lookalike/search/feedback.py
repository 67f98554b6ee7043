"""Relevance feedback, for every method: an SVM trained on the query and the user's marks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.search import svm
from lookalike.search.selection import spread

SHORTLIST = 2000
_WEAK_NEGATIVES = 60
_WEAK_POSITIVES = 10
_WEAK = 0.1
_PENALTY = 10
_GAMMA = 0.5
_FAR_FROM = 0.3
_PULL_OF_QUERY = 0.4


@dataclass(frozen=True)
class Marks:
    """Rows of an index, in the order in which they were marked."""

    relevant: tuple[int, ...] = ()
    irrelevant: tuple[int, ...] = ()

    @property
    def rows(self) -> Integers:
        return np.array(self.relevant + self.irrelevant, int)


def reorder(
    shortlist: Integers,
    ordered_sample: Integers,
    distances: Floats,
    examples: Floats,
    marks: Marks,
    seen: Callable[[Integers], Floats],
) -> Integers:
    """Both lists hold unmarked rows, nearest first. `seen` gives rows in the space of `examples`.

    Far rows serve as weak negatives, which also covers the case of only relevant marks; with
    none of those, the nearest rows serve as weak positives. The distance from the query keeps a
    say, so that a few marks don't overrule what was asked for.
    """
    far = spread(ordered_sample[int(_FAR_FROM * len(ordered_sample)) :], _WEAK_NEGATIVES)
    near = shortlist[: 0 if marks.relevant else min(_WEAK_POSITIVES, len(shortlist) // 10)]
    relevant, irrelevant = np.split(marks.rows, [len(marks.relevant)])
    good = np.concatenate([examples, seen(relevant), seen(near)])
    bad = np.concatenate([seen(irrelevant), seen(far)])
    if not len(bad) or not len(shortlist):
        return shortlist
    counts = [len(examples) + len(relevant), len(near), len(irrelevant), len(far)]
    weights = _PENALTY * np.repeat([1, _WEAK, 1, _WEAK], counts)
    gamma = _GAMMA / svm.total_variance(np.concatenate([good, bad]))
    values = svm.decision_values(good, bad, seen(shortlist), weights=weights, gamma=gamma)
    scores = _standardised(values) - _PULL_OF_QUERY * _standardised(distances[shortlist])
    return shortlist[np.argsort(-scores, kind="stable")]


def _standardised(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / (values.std() or 1)
    return scaled
