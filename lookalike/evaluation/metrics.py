"""These retrieval metrics follow trec_eval. `hits` says which ranks are relevant."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lookalike.arrays import Array, Floats, Mask

RECALL_LEVELS = np.arange(11) / 10


def precision_at(hits: Mask, k: int) -> float:
    """Return the relevant share of the top k, divided by k even if fewer were retrieved."""
    return int(hits[:k].sum()) / k


def recall_at(hits: Mask, k: int, relevant: int) -> float:
    return int(hits[:k].sum()) / relevant


def average_precision(hits: Mask, relevant: int) -> float:
    """Return the average precision. A relevant picture that is never retrieved counts as 0."""
    return float(_precision_at_each_hit(hits).sum() / relevant)


def trapezoid_average_precision(hits: Mask, relevant: int) -> float:
    """Return the area under the curve, as the scripts of Holidays and Oxford Buildings do."""
    before = np.flatnonzero(hits)
    precision_before = np.where(before, np.arange(len(before)) / np.maximum(before, 1), 1)
    return float((precision_before + _precision_at_each_hit(hits)).sum() / 2 / relevant)


def precision_up_to_last_hit(hits: Mask, k: int) -> float:
    """Return Revisited Oxford's mP@k, where k shrinks to the last relevant picture's rank."""
    return precision_at(hits, min(k, int(np.flatnonzero(hits)[-1]) + 1)) if hits.any() else 0


def reciprocal_rank(hits: Mask) -> float:
    return 1 / (int(hits.argmax()) + 1) if hits.any() else 0


def ndcg(gains: Array, every_gain: ArrayLike, k: int | None = None) -> float:
    """Return nDCG, from the ranked pictures' grades and those of all that are relevant."""

    def discounted(some: Array) -> float:
        ranks = np.flatnonzero(some[:k])
        return float((some[ranks] / np.log2(ranks + 2)).sum())

    return discounted(gains) / discounted(np.sort(every_gain)[::-1])


def bulls_eye(hits: Mask, class_size: int) -> float:
    return recall_at(hits, 2 * class_size, class_size)


def interpolated_precision(hits: Mask, relevant: int) -> Floats:
    """Return the best precision at each of RECALL_LEVELS or beyond."""
    best = np.maximum.accumulate(np.append(_precision_at_each_hit(hits), 0)[::-1])[::-1]
    needed = np.ceil(RECALL_LEVELS * relevant - 1e-9).astype(int)
    curve: Floats = best[np.clip(needed - 1, 0, len(best) - 1)]
    return curve


def confidence_half_width(values: Sequence[float]) -> float | None:
    """Return half the width of the mean's 95% interval, by Student's t; None for a single value."""
    from scipy.special import stdtrit  # noqa: PLC0415  (slow to import, seldom needed)

    if (count := len(values)) < 2:
        return None
    return float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))


def _precision_at_each_hit(hits: Mask) -> Floats:
    ranks = np.flatnonzero(hits) + 1
    return np.arange(1, len(ranks) + 1) / ranks
