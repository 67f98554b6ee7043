"""This module trains a tag's classifier: an SVM on the marks, and on weak labels for the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lookalike.arrays import Floats, Integers, Mask
from lookalike.methods import svm
from lookalike.methods.distances import squared_distances

_PENALTY, _GAMMA = 10, 1.0
_CUT = -0.35
"""Weak negatives include some members, which pushes the SVM's own boundary too far in."""
_WEAK_NEGATIVES, _NEGATIVE_WEIGHT, _FAR_FROM = 500, 0.1, 0.72
_WEAK_POSITIVES, _POSITIVE_WEIGHT = 20, 0.1
_ENOUGH_POSITIVES = 10
"""The weak positives fade out as the marks that say yes approach this number."""
_NEAREST_SKIPPED, _FAR_QUANTILE = 5, 0.8
_FOLDS = 5
_MANY_DIMENSIONS = 100


def relative_distances(distances: Floats, is_sampled: Mask) -> Floats:
    """Rescale distances so that 0 is as near as close neighbours lie, and 1 is unrelated."""
    near = np.sort(distances)[min(_NEAREST_SKIPPED, len(distances) // 8)]
    far = np.quantile(distances[is_sampled], _FAR_QUANTILE)
    return np.asarray((distances - near) / max(far - near, 1e-6))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A TrainingSet has the vectors that a classifier learns from."""

    examples: Floats
    relevant: Floats
    irrelevant: Floats
    unmarked: Floats
    """In an order that is as good as random."""
    is_sampled: Mask
    """Which of the unmarked were drawn evenly from the whole scope."""
    likely: Integers
    """The unmarked that the query alone takes for members, the nearest first."""


@dataclass(frozen=True, eq=False)
class Classifier:
    """A Classifier scores vectors. Above 0 means yes, and near 0 means doubt."""

    centre: Floats
    gamma: float
    vectors: Floats
    """What it learns from: the relevant marks, the irrelevant ones, and then the rest."""
    sides: Mask
    weights: Floats
    mark_count: int

    @classmethod
    def of(cls, training: TrainingSet) -> Self | None:
        """Return the classifier for a training set, or None if that lacks either side."""
        sample = training.unmarked[training.is_sampled][: 2 * _WEAK_NEGATIVES]
        centre = np.concatenate([sample, training.relevant, training.irrelevant]).mean(axis=0)
        examples, relevant, irrelevant, sample = (
            _centred(each, centre)
            for each in (training.examples, training.relevant, training.irrelevant, sample)
        )
        fading = max(1 - len(relevant) / _ENOUGH_POSITIVES, 0)
        likely = svm.spread(training.likely, _WEAK_POSITIVES if fading else 0)
        near = _centred(training.unmarked[likely], centre)
        if not len(positives := np.concatenate([examples, relevant, near])):
            return None
        far = _far_from(positives, sample)[:_WEAK_NEGATIVES]
        if not len(irrelevant) + len(far):
            return None
        groups = relevant, irrelevant, examples, near, far
        counts = list(map(len, groups))
        weights = np.repeat([1, 1, 1, fading * _POSITIVE_WEIGHT, _NEGATIVE_WEIGHT], counts)
        sides = np.repeat([True, False, True, True, False], counts)
        gamma = _GAMMA / svm.total_variance(np.concatenate([sample, relevant, irrelevant]))
        return cls(centre, gamma, np.concatenate(groups), sides, weights, sum(counts[:2]))

    def scores(self, vectors: Floats) -> Floats:
        return self._machine.values(_centred(vectors, self.centre)) - _CUT

    def similarities(self, vectors: Floats) -> Floats:
        """Return how alike each pair is, from 0 to 1."""
        centred = _centred(vectors, self.centre)
        return svm.kernel(centred, centred, self.gamma)

    def held_out_scores(self) -> Floats:
        """Score each mark by a classifier that hasn't seen it. Each side needs two marks."""
        scores = np.empty(self.mark_count)
        for fold in range(min(_FOLDS, self.mark_count)):
            held = np.arange(fold, self.mark_count, _FOLDS)
            machine = self._trained(np.delete(np.arange(len(self.sides)), held))
            scores[held] = machine.values(self.vectors[held]) - _CUT
        return scores

    @cached_property
    def _machine(self) -> svm.Machine:
        return self._trained(np.arange(len(self.sides)))

    def _trained(self, rows: Integers) -> svm.Machine:
        weights = _PENALTY * self.weights[rows]
        return svm.train(self.vectors[rows], self.sides[rows], weights=weights, gamma=self.gamma)


def _centred(vectors: Floats, centre: Floats) -> Floats:
    """Subtract what all pictures share. In many dimensions, only the direction then counts."""
    centred: Floats = np.subtract(vectors, centre, dtype=np.float32)
    if len(centre) >= _MANY_DIMENSIONS:
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred)).clip(1e-9)[:, None]
    return centred


def _far_from(positives: Floats, sample: Floats) -> Floats:
    """Return those of the sample that resemble no positive, however many of it the tag holds."""
    if not len(sample):
        return sample
    distances = squared_distances(sample, positives).min(axis=1)
    return sample[relative_distances(distances, np.ones(len(sample), bool)) > _FAR_FROM]
