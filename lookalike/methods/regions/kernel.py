"""Section 4's distance, compiled for the flat index. `descriptor.distance` is its oracle."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.flat.compiling import kernel
from lookalike.indexes.flat.kernels import FAR, to_all
from lookalike.indexes.flat.tiles import LANES, as_kernel_queries, as_kernel_tiles


def scan_regions(tiles: Array, regions: Array, count: int) -> Floats:
    """For each picture, the sum over `regions` of the distance to its nearest chosen region.

    A picture's vector starts with `count` regions as wide as the query's, then `count` flags
    that are 1 for a chosen region.
    """
    sums: Floats = nearest_regions(as_kernel_tiles(tiles), as_kernel_queries(regions), count)
    return sums


@kernel(fastmath={"nnan", "nsz"})
def nearest_regions(tiles: Array, regions: Floats, count: int) -> Floats:
    width = regions.shape[1]
    sums = np.zeros((len(tiles), LANES), np.float32)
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
            for lane in range(LANES):
                sums[tile, lane] += np.sqrt(best[region, lane])
    return sums.reshape(-1)
