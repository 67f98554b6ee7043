"""This module has the RBF support vector machine of the second tier, feedback and tags."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers, Mask
from lookalike.methods.distances import squared_distances


@dataclass(frozen=True, eq=False)
class Machine:
    """A Machine is a trained SVM."""

    support: Floats
    coefficients: Floats
    intercept: float
    gamma: float

    def values(self, candidates: Floats) -> Floats:
        """Score the candidates: above 0 is the positives' side."""
        # As one matrix product, this is many times quicker than `decision_function`.
        return kernel(candidates, self.support, self.gamma) @ self.coefficients + self.intercept


def train(examples: Floats, is_positive: Mask, *, weights: Floats, gamma: float) -> Machine:
    """Train a machine. `weights` has each example's penalty C."""
    from sklearn.svm import SVC  # noqa: PLC0415  (slow to import, and imports don't need it)

    svc = SVC(kernel="precomputed").fit(kernel(examples, examples, gamma), is_positive, weights)
    return Machine(examples[svc.support_], svc.dual_coef_[0], svc.intercept_[0], gamma)


def decision_values(
    positives: Floats, negatives: Floats, candidates: Floats, *, weights: Floats, gamma: float
) -> Floats:
    """Train, then score the candidates. `weights` has the positives' first."""
    examples = np.concatenate([positives, negatives])
    sides = np.arange(len(examples)) < len(positives)
    return train(examples, sides, weights=weights, gamma=gamma).values(candidates)


def total_variance(vectors: Floats) -> float:
    return max(float(vectors.var(axis=0).sum()), 1e-9)


def kernel(rows: Floats, columns: Floats, gamma: float) -> Floats:
    closeness: Floats = np.exp(-gamma * squared_distances(rows, columns))
    return closeness


def spread(ids: Integers, count: int) -> Integers:
    """Return at most `count` of the ids, evenly spaced."""
    return ids.take(np.linspace(0, len(ids) - 1, min(count, len(ids))).astype(int))
