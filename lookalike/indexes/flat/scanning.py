"""Scans that suit most methods."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.flat.tiles import as_kernel_queries, as_kernel_tiles


def squared_distances(tiles: Array, queries: Array, start: int = 0) -> Floats:
    """Each picture's squared distance to the nearest of `queries`, (count, width).

    Only the dimensions from `start` to `start + width` are compared.
    """
    from lookalike.indexes.flat import kernels  # noqa: PLC0415  (processes that only import skip LLVM)

    squares: Floats = kernels.nearest(as_kernel_tiles(tiles), as_kernel_queries(queries), start)
    return squares


def euclidean(query: Array) -> Callable[[Array], Floats]:
    return lambda tiles: np.sqrt(squared_distances(tiles, query[None]))
