"""This module turns pictures into short vectors, in which themes and the map are found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch
from lookalike.library.index_log import Log
from lookalike.methods import Locates, Method, Registry

_DIMENSIONS = 128


def suitable_methods(methods: Registry, logs: dict[str, Log]) -> list[Method]:
    """Return a collection's methods that compare whole pictures, the best first.

    A slow method runs a network, and so sees subjects where a quick one sees colours or shapes.
    """
    usable = (m for m in methods if m.name in logs and logs[m.name].is_usable(methods))
    whole = [m for m in usable if m.ranks and not (m.confirms_matches or isinstance(m, Locates))]
    return sorted(whole, key=lambda each: (not each.describes_uploads, each.cost is None))


@dataclass(frozen=True)
class Projection:
    """A Projection takes a method's vectors to their principal components."""

    reference: Array
    """One picture's features. They stand for the query, by which some methods orient a vector."""
    mean: Floats
    axes: Floats

    @classmethod
    def learn(cls, reference: Array, vectors: Floats) -> Self:
        from sklearn.utils.extmath import randomized_svd  # noqa: PLC0415  (slow to import)

        mean = vectors.mean(axis=0)
        axes = randomized_svd(vectors - mean, min(_DIMENSIONS, *vectors.shape), random_state=0)[2]
        return cls(reference, mean, axes.T)

    def of_vectors(self, vectors: Floats) -> Floats:
        return np.asarray((vectors - self.mean) @ self.axes, np.float32)

    def of_features(self, method: Method, batch: FeatureBatch) -> Floats:
        return self.of_vectors(method.feedback_features(self.reference, batch))
