"""This module picks rows by distance, exactly, without sorting them all."""

import numpy as np

from lookalike.arrays import Floats, Integers

_STRIDE = 32
_ROWS_TO_SORT = 4096


def top_k(distances: Floats, keys: Integers, count: int) -> Integers:
    """Return the `count` rows with the least finite distance, in order. `keys` breaks ties."""
    # The count-th least of any subset is at or above that of the whole, so it is a safe cut.
    is_large = len(distances) > max(_ROWS_TO_SORT, 4 * _STRIDE * count)
    rows = np.flatnonzero(distances <= _cut(distances[::_STRIDE] if is_large else distances, count))
    rows = rows[distances[rows] <= _cut(distances[rows], count)]
    return rows[np.lexsort((keys[rows], distances[rows]))][:count]


def _cut(distances: Floats, count: int) -> float:
    finite = float(np.finfo(np.float32).max)
    return min(np.partition(distances, count)[count], finite) if count < len(distances) else finite
