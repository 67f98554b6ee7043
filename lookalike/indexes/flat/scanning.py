"""These functions are the scans that suit most methods."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.flat.index import Kernel, Scan
from lookalike.indexes.flat.tiles import as_kernel_queries, as_kernel_tiles


def squared_distances(tiles: Array, queries: Array, start: int = 0) -> Floats:
    """Return (count, pictures) squared distances from `queries`, which are (count, width).

    Only the dimensions from `start` to `start + width` are compared.
    """
    from lookalike.indexes.flat import kernels  # noqa: PLC0415  (processes that only import skip LLVM)

    squares: Floats = kernels.to_each(as_kernel_tiles(tiles), as_kernel_queries(queries), start)
    return squares


def euclidean(examples: Array) -> Scan:
    return lambda tiles: np.sqrt(squared_distances(tiles, examples))


def one_by_one(kernel: Callable[[Array], Scan]) -> Kernel:
    """Adapt a kernel that takes a single example to take several."""

    def for_several(examples: Array) -> Scan:
        scans = list(map(kernel, examples))
        return lambda tiles: np.stack([scan(tiles) for scan in scans])

    return for_several
