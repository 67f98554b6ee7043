"""This module compiles the scan for words. `Text.distances` is its oracle."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.flat.compiling import kernel
from lookalike.indexes.flat.tiles import LANES


@kernel(fastmath=True)
def best_sums(tiles: Array, of_whole: Floats, of_levels: Floats, row_words: int) -> Floats:
    """Return each picture's product with `of_whole`, plus its best region's with `of_levels`.

    `of_levels` has the eight weights of each word of a code.
    """
    result = np.empty((len(tiles), LANES), np.float32)
    sums, best = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for tile in range(len(tiles)):
        best[:] = -1e30
        for start in range(len(of_whole), tiles.shape[1], row_words):
            sums[:] = 0
            for word in range(len(of_levels)):
                codes, weights = tiles[tile, start + word], of_levels[word]
                for level in range(8):
                    weight, shift = weights[level], np.int32(2 * level)
                    for lane in range(LANES):
                        sums[lane] += weight * np.float32(np.int32(codes[lane] >> shift & 3))
            for lane in range(LANES):
                best[lane] = max(best[lane], sums[lane])
        for dimension in range(len(of_whole)):
            weight = of_whole[dimension]
            for lane in range(LANES):
                best[lane] += weight * np.float32(tiles[tile, dimension, lane])
        result[tile] = best
    return result.reshape(-1)
