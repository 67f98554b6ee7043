"""The memory layout that methods search.

Vectors lie in tiles of shape (dimensions, LANES), a picture to a column, so one SIMD instruction
advances many pictures at once and a search reads memory strictly forwards.
"""

from collections.abc import Sequence
from types import ModuleType

import numpy as np
from numpy.typing import DTypeLike

from lookalike.arrays import Array, Floats, Integers

LANES = 64
CACHE_LINE = 64


def empty_tiles(count: int, dimensions: int, dtype: DTypeLike) -> Array:
    """Zeroed room for `count` vectors, aligned so that no load straddles two cache lines."""
    size = -(-count // LANES) * dimensions * LANES * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(-1, dimensions, LANES)


def put_vectors(tiles: Array, start: int, vectors: Array) -> None:
    rows = np.arange(start, start + len(vectors))
    tiles[rows // LANES, :, rows % LANES] = vectors


def to_tiles(vectors: Array) -> Array:
    """(count, dimensions) -> (tiles, dimensions, LANES); zeros fill the last tile."""
    tiles = empty_tiles(len(vectors), vectors.shape[1], vectors.dtype)
    put_vectors(tiles, 0, vectors)
    return tiles


def from_tiles(tiles: Array, rows: Integers) -> Array:
    """The vectors at `rows`, as (len(rows), dimensions)."""
    return tiles[rows // LANES, :, rows % LANES]


def scan_nearest(tiles: Array, queries: Array, start: int = 0) -> Floats:
    """Each picture's squared distance to the nearest of `queries`, (count, width).

    Only the dimensions from `start` to `start + width` are compared.
    """
    squares: Floats = _kernels().nearest(_frozen(tiles), _float32(queries), start)
    return squares


def scan_regions(tiles: Array, regions: Array, count: int) -> Floats:
    """For each picture, the sum over `regions` of the distance to its nearest chosen region.

    A picture's vector starts with `count` regions as wide as the query's, then `count` flags
    that are 1 for a chosen region.
    """
    sums: Floats = _kernels().nearest_regions(_frozen(tiles), _float32(regions), count)
    return sums


def scan_poses(tiles: Array, mirrors: Array, runs: Sequence[Array]) -> Floats:
    """Each picture's squared distance to a shape in the best of its turns and four mirrors.

    A vector starts with what `mirrors` has, (4, width), and goes on with four `runs`, each
    (turns, its width). Mirror 1 negates runs 1 and 3; mirror 2, runs 2 and 3; mirror 3, 1 and 2.
    """
    with_zeros = tuple(_float32(np.vstack([run, np.zeros_like(run[0])])) for run in runs)
    squares: Floats = _kernels().nearest_pose(_frozen(tiles), _float32(mirrors), with_zeros)
    return squares


def _kernels() -> ModuleType:
    from lookalike.methods import kernels  # noqa: PLC0415  (processes that only import skip LLVM)

    return kernels


def _frozen(tiles: Array) -> Array:
    """Numba compiles once for writable and once for mapped arrays, unless all look read-only."""
    view = np.asarray(tiles).view()
    view.flags.writeable = False
    return view


def _float32(queries: Array) -> Floats:
    return np.array(queries, np.float32, order="C")
