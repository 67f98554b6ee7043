"""This module has the RBF support vector machine of the second tier and relevance feedback."""

import numpy as np

from lookalike.arrays import Floats, Integers


def decision_values(
    positives: Floats, negatives: Floats, candidates: Floats, *, weights: Floats, gamma: float
) -> Floats:
    """Train, then score the candidates: above 0 is the positives' side.

    `weights` has each example's penalty C, positives first.
    """
    from sklearn.svm import SVC  # noqa: PLC0415  (slow to import, and imports don't need it)

    examples = np.concatenate([positives, negatives])
    sides = np.arange(len(examples)) < len(positives)
    machine = SVC(kernel="precomputed").fit(_kernel(examples, examples, gamma), sides, weights)
    # As one matrix product, this is many times quicker than `decision_function`.
    closeness = _kernel(candidates, examples[machine.support_], gamma)
    values: Floats = closeness @ machine.dual_coef_[0] + machine.intercept_[0]
    return values


def total_variance(vectors: Floats) -> float:
    return max(float(vectors.var(axis=0).sum()), 1e-9)


def _kernel(rows: Floats, columns: Floats, gamma: float) -> Floats:
    squares = np.einsum("ij,ij->i", rows, rows)[:, None] - 2 * rows @ columns.T
    squares += np.einsum("ij,ij->i", columns, columns)
    closeness: Floats = np.exp(-gamma * squares)
    return closeness


def spread(ids: Integers, count: int) -> Integers:
    """Return at most `count` of the ids, evenly spaced."""
    return ids.take(np.linspace(0, len(ids) - 1, min(count, len(ids))).astype(int))
