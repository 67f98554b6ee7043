"""These compiled loops scan tiles. Each method's plain formula is their test oracle."""

import numba
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.flat.compiling import kernel
from lookalike.indexes.flat.simd import squared_distances_to
from lookalike.indexes.flat.tiles import LANES

FAR = np.float32(1e30)
_GROUP = 4
_to_group, _to_two, _to_one = map(squared_distances_to, (_GROUP, 2, 1))


@numba.njit(inline="always")
def to_all(tiles: Array, tile: int, start: int, queries: Floats, squares: Floats) -> None:
    """Set `squares`, (queries, LANES), to a tile's squared distances from `start` on."""
    grouped = len(queries) - len(queries) % _GROUP
    for query in range(0, grouped, _GROUP):
        _to_group(tiles, tile, start, queries, query, squares)
    if len(queries) - grouped >= 2:
        _to_two(tiles, tile, start, queries, grouped, squares)
    if len(queries) % 2:
        _to_one(tiles, tile, start, queries, len(queries) - 1, squares)


@kernel(fastmath=True)
def to_each(tiles: Array, queries: Floats, start: int) -> Floats:
    result = np.empty((len(queries), len(tiles), LANES), np.float32)
    squares = np.empty((len(queries), LANES), np.float32)
    for tile in range(len(tiles)):
        to_all(tiles, tile, start, queries, squares)
        for query in range(len(queries)):
            for lane in range(LANES):
                result[query, tile, lane] = squares[query, lane]
    return result.reshape(len(queries), -1)
