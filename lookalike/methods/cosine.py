"""This module is the base of methods whose features are directions."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.flat import FlatReader, Scan, squared_distances
from lookalike.methods.base import Method


class CosineMethod(Method):
    """A CosineMethod's distance is 1 − cosine. Its vectors are stored at the length `unit`."""

    unit: float = 1

    def stored(self, vectors: Array) -> Array:
        """Return one vector, or several, in the stored form."""
        scaled = self.unit * vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
        return np.asarray(np.rint(scaled) if self.unit > 1 else scaled, self.dtype)

    def exported(self, features: Array) -> Floats:
        return np.asarray(features, np.float32) / np.float32(self.unit)

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        differences = np.subtract(features, query, dtype=np.float32)
        return self.from_squares(np.einsum("ij,ij->i", differences, differences))

    def from_squares(self, squares: Floats) -> Floats:
        """Convert squared distances to 1 − cosine. That is half of one, for unit vectors."""
        return squares / np.float32(2 * self.unit**2)

    def pairwise_distances(self, features: FeatureBatch) -> Floats:
        vectors = self.exported(np.asarray(features))
        return (1 - vectors @ vectors.T).clip(0)

    def index(self) -> IndexReader:
        return FlatReader(self._kernel, self.shape[0], self.dtype)

    def _kernel(self, examples: Array) -> Scan:
        return lambda tiles: self.from_squares(squared_distances(tiles, examples))

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        return self.exported(np.asarray(features))
