"""This module compiles step IX's distance. `descriptor.distance` is its oracle."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.flat.compiling import kernel
from lookalike.indexes.flat.kernels import FAR, to_all
from lookalike.indexes.flat.tiles import LANES, as_kernel_queries, as_kernel_tiles

_TWO = np.float32(2)


def scan_poses(tiles: Array, mirrors: Array, runs: Sequence[Array]) -> Floats:
    """Return each picture's squared distance to a shape in the best of its turns and mirrors.

    A vector starts with what `mirrors` has, (4, width), and goes on with four `runs`, each
    (turns, its width). Mirror 1 negates runs 1 and 3; mirror 2, runs 2 and 3; mirror 3, 1 and 2.
    """
    with_zeros = tuple(as_kernel_queries(np.vstack([run, np.zeros_like(run[0])])) for run in runs)
    squares: Floats = nearest_pose(as_kernel_tiles(tiles), as_kernel_queries(mirrors), with_zeros)
    return squares


@kernel(fastmath={"nnan", "nsz"})
def nearest_pose(tiles: Array, mirrors: Floats, runs: tuple[Floats, ...]) -> Floats:
    """Find each picture's least squared distance to a pose. Each run's last row is zero.

    As |t + q|² = 2|t|² + 2|q|² - |t - q|², mirrors come free.
    """
    turns = len(runs[0]) - 1
    best = np.full((len(tiles), LANES), FAR, np.float32)
    heads = np.empty((4, LANES), np.float32)
    kept = np.empty((4, turns + 1, LANES), np.float32)
    lengths = np.empty((4, turns + 1), np.float32)
    for run in range(4):
        lengths[run] = (runs[run] * runs[run]).sum(axis=1)
    for tile in range(len(tiles)):
        to_all(tiles, tile, 0, mirrors, heads)
        start = mirrors.shape[1]
        for run in range(4):
            to_all(tiles, tile, start, runs[run], kept[run])
            start += runs[run].shape[1]
        for turn in range(turns):
            for lane in range(LANES):
                one, two, three = kept[1, turn, lane], kept[2, turn, lane], kept[3, turn, lane]
                not_one = abs(_TWO * (kept[1, turns, lane] + lengths[1, turn]) - one)
                not_two = abs(_TWO * (kept[2, turns, lane] + lengths[2, turn]) - two)
                not_three = abs(_TWO * (kept[3, turns, lane] + lengths[3, turn]) - three)
                least = min(
                    heads[0, lane] + one + two + three,
                    heads[1, lane] + not_one + two + not_three,
                    heads[2, lane] + one + not_two + not_three,
                    heads[3, lane] + not_one + not_two + three,
                )
                best[tile, lane] = min(best[tile, lane], kept[0, turn, lane] + least)
    return best.reshape(-1)
