"""This module estimates a tag's precision and recall, from marks that its classifier hasn't seen.

A logistic curve gives the chance that a picture with some score is a member. The marks say which
curves are plausible, and each of those implies how many guesses are wrong and how many members are
missed.
"""

import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.library.tags import Estimate

MIN_MARKS, MIN_OF_EACH_SIDE = 15, 2
_SLOPES, _MIDDLES = (
    each.ravel() for each in np.meshgrid(np.geomspace(1.5, 40, 24), np.linspace(-0.8, 0.8, 33))
)
_USUAL_SLOPE, _SLOPE_SPREAD, _MIDDLE_SPREAD = 12, 0.6, 0.25
_PRECISION_MISFIT, _RECALL_MISFIT = 1.0, 1.5
"""No such curve is exactly right. These are its errors' deviations, on a logarithmic scale."""
_RECALL_BIAS = -0.3
"""The curves expect too many members far below the cut."""
_DRAWS, _QUANTILES = 2000, (0.05, 0.95)
_EDGES = np.linspace(-1.5, 1.5, 121)
_STEPS = 20
"""A range is rounded outwards, to twentieths."""


def marks_needed(relevant: int, irrelevant: int) -> tuple[int, int, int]:
    """Return how many more marks an estimate needs: yes, no, and then of either kind."""
    yes, no = (max(MIN_OF_EACH_SIDE - each, 0) for each in (relevant, irrelevant))
    return yes, no, max(MIN_MARKS - relevant - irrelevant - yes - no, 0)


def is_possible(relevant: int, irrelevant: int) -> bool:
    return not any(marks_needed(relevant, irrelevant))


def estimate(held_out: Floats, is_relevant: Mask, scores: Floats, weights: Floats) -> Estimate:
    """Return 90% ranges. Each of the unmarked `scores` stands for `weights` pictures."""
    random = np.random.default_rng(0)
    curves = random.choice(len(_SLOPES), _DRAWS, p=_posterior(held_out, is_relevant))
    counts = np.histogram(scores.clip(_EDGES[0], _EDGES[-1]), _EDGES, weights=weights)[0]
    centres = (_EDGES[1:] + _EDGES[:-1]) / 2
    logits = _SLOPES[:, None] * (centres - _MIDDLES[:, None])
    guessed, others = counts * (centres > 0), counts * (centres < 0)
    right, wrong, missed = (
        (_logistic(side * logits) @ each)[curves]
        for side, each in ((1, guessed), (-1, guessed), (1, others))
    )
    wrong *= random.lognormal(0, _PRECISION_MISFIT, _DRAWS)
    missed *= random.lognormal(_RECALL_BIAS, _RECALL_MISFIT, _DRAWS)
    guesses, marked = round(guessed.sum()), np.count_nonzero(is_relevant)
    found = marked + random.binomial(guesses, right / (right + wrong).clip(1e-9))
    missed = random.poisson(missed).clip(max=others.sum())
    return Estimate(_range(found / (marked + guesses)), _range(found / (found + missed)))


def _posterior(held_out: Floats, is_relevant: Mask) -> Floats:
    """Return each curve's probability, given the marks."""
    margins = np.where(is_relevant, 1, -1) * _SLOPES[:, None] * (held_out - _MIDDLES[:, None])
    prior = (np.log(_SLOPES / _USUAL_SLOPE) / _SLOPE_SPREAD) ** 2 + (_MIDDLES / _MIDDLE_SPREAD) ** 2
    logs = -np.logaddexp(0, -margins).sum(axis=1) - prior / 2
    odds: Floats = np.exp(logs - logs.max())
    return np.asarray(odds / odds.sum())


def _logistic(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)))


def _range(draws: Floats) -> tuple[float, float]:
    low, high = np.quantile(draws, _QUANTILES) * _STEPS
    return float(np.floor(low) / _STEPS), float(np.ceil(high) / _STEPS)
