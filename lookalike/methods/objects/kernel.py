"""This module compiles the comparison of packed regions. `codes.vectors` is its oracle."""

import numpy as np

from lookalike.arrays import Array, Floats, Integers
from lookalike.indexes.flat.compiling import kernel

_MIDDLE = np.float32(7.5)


@kernel(fastmath=True)
def nearest_regions(rows: Array, counts: Integers, vector: Floats) -> Floats:
    """Return each picture's greatest cosine with a unit vector. It has `counts` of the rows."""
    best, half, row = np.full(len(counts), -1, np.float32), len(vector) // 2, 0
    of_low, of_high = vector[:half], vector[half:]
    for picture, count in enumerate(counts):
        for pairs in rows[row : row + count]:
            product = square = np.float32(0)
            for at in range(half):
                low = np.float32(np.int32(pairs[at] & 15)) - _MIDDLE
                high = np.float32(np.int32(pairs[at] >> 4)) - _MIDDLE
                product += low * of_low[at] + high * of_high[at]
                square += low * low + high * high
            best[picture] = max(best[picture], product / np.sqrt(square))
        row += count
    return best
