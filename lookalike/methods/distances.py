"""This module measures distances between vectors in bulk, for classifiers and clustering."""

import numpy as np

from lookalike.arrays import Floats


def squared_distances(rows: Floats, columns: Floats) -> Floats:
    """Return the squared Euclidean distance from each of n vectors to each of m, as (n, m)."""
    squares: Floats = rows @ (-2 * columns.T)
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", columns, columns)
    return np.maximum(squares, 0, out=squares)
