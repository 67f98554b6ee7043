"""This module compiles section 4's distance. `descriptor.distances` is its oracle."""

import numpy as np

from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.flat.compiling import kernel
from lookalike.indexes.flat.kernels import FAR, to_all
from lookalike.indexes.flat.tiles import LANES, as_kernel_queries, as_kernel_tiles


def add_regions(sums: Floats, tiles: Array, regions: Array, owners: Integers, count: int) -> None:
    """Add each region's distance to each picture's nearest region to its owner's row of `sums`.

    A picture's vector starts with `count` regions as wide as the query's, then `count` flags
    that are 1 for a chosen region.
    """
    by_tile = sums.reshape(len(sums), len(tiles), LANES)
    nearest_regions(by_tile, as_kernel_tiles(tiles), as_kernel_queries(regions), owners, count)


@kernel(fastmath={"nnan", "nsz"})
def nearest_regions(
    sums: Floats, tiles: Array, regions: Floats, owners: Integers, count: int
) -> None:
    width = regions.shape[1]
    best = np.empty((len(regions), LANES), np.float32)
    squares = np.empty((len(regions), LANES), np.float32)
    handicap = np.empty(LANES, np.float32)
    for tile in range(len(tiles)):
        best[:] = FAR
        for block in range(count):
            for lane in range(LANES):
                handicap[lane] = 0 if tiles[tile, count * width + block, lane] else FAR
            to_all(tiles, tile, block * width, regions, squares)
            for region in range(len(regions)):
                for lane in range(LANES):
                    square = squares[region, lane] + handicap[lane]
                    best[region, lane] = min(best[region, lane], square)
        for region in range(len(regions)):
            owner = owners[region]
            for lane in range(LANES):
                sums[owner, tile, lane] += np.sqrt(best[region, lane])
