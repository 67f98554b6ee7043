"""This module defines the flat index's memory layout.

Vectors lie in tiles of shape (dimensions, LANES), a picture to a column, so one SIMD instruction
advances many pictures at once and a search reads memory strictly forwards.
"""

import numpy as np
from numpy.typing import DTypeLike

from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.blocks import aligned_bytes

LANES = 64


def empty_tiles(count: int, dimensions: int, dtype: DTypeLike) -> Array:
    """Return zeroed tiles for `count` vectors."""
    size = -(-count // LANES) * dimensions * LANES * np.dtype(dtype).itemsize
    (memory := aligned_bytes(size)).fill(0)
    return memory.view(dtype).reshape(-1, dimensions, LANES)


def put_vectors(tiles: Array, rows: Integers, vectors: Array) -> None:
    tiles[rows // LANES, :, rows % LANES] = vectors


def to_tiles(vectors: Array) -> Array:
    """Turn (count, dimensions) into (tiles, dimensions, LANES). Zeros fill the last tile."""
    tiles = empty_tiles(len(vectors), vectors.shape[1], vectors.dtype)
    put_vectors(tiles, np.arange(len(vectors)), vectors)
    return tiles


def from_tiles(tiles: Array, rows: Integers) -> Array:
    """Return the vectors at `rows`, as (len(rows), dimensions)."""
    return tiles[rows // LANES, :, rows % LANES]


def as_kernel_tiles(tiles: Array) -> Array:
    """Return the tiles in one form, or Numba would compile for writable and read-only ones."""
    view = tiles.view()
    view.flags.writeable = False
    return view


def as_kernel_queries(queries: Array) -> Floats:
    return np.array(queries, np.float32, order="C")
