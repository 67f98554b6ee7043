"""The compiled loops behind `tiles.scan_*`. Each method's plain formula is their test oracle."""

import numba
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.compiling import kernel
from lookalike.methods.simd import squared_distances_to
from lookalike.methods.tiles import LANES

_FAR, _TWO = np.float32(1e30), np.float32(2)
_GROUP = 4
_to_group, _to_one = squared_distances_to(_GROUP), squared_distances_to(1)


@numba.njit(inline="always")
def _to_all(tiles: Array, tile: int, start: int, queries: Floats, squares: Floats) -> None:
    grouped = len(queries) - len(queries) % _GROUP
    for query in range(0, grouped, _GROUP):
        _to_group(tiles, tile, start, queries, query, squares)
    for query in range(grouped, len(queries)):
        _to_one(tiles, tile, start, queries, query, squares)


@kernel(fastmath=True)
def nearest(tiles: Array, queries: Floats, start: int) -> Floats:
    best = np.full((len(tiles), LANES), _FAR, np.float32)
    squares = np.empty((len(queries), LANES), np.float32)
    for tile in range(len(tiles)):
        _to_all(tiles, tile, start, queries, squares)
        for query in range(len(queries)):
            for lane in range(LANES):
                best[tile, lane] = min(best[tile, lane], squares[query, lane])
    return best.reshape(-1)


@kernel(fastmath={"nnan", "nsz"})
def nearest_regions(tiles: Array, regions: Floats, count: int) -> Floats:
    width = regions.shape[1]
    sums = np.zeros((len(tiles), LANES), np.float32)
    best = np.empty((len(regions), LANES), np.float32)
    squares = np.empty((len(regions), LANES), np.float32)
    handicap = np.empty(LANES, np.float32)
    for tile in range(len(tiles)):
        best[:] = _FAR
        for block in range(count):
            for lane in range(LANES):
                handicap[lane] = 0 if tiles[tile, count * width + block, lane] else _FAR
            _to_all(tiles, tile, block * width, regions, squares)
            for region in range(len(regions)):
                for lane in range(LANES):
                    square = squares[region, lane] + handicap[lane]
                    best[region, lane] = min(best[region, lane], square)
        for region in range(len(regions)):
            for lane in range(LANES):
                sums[tile, lane] += np.sqrt(best[region, lane])
    return sums.reshape(-1)


@kernel(fastmath={"nnan", "nsz"})
def nearest_pose(tiles: Array, mirrors: Floats, runs: tuple[Floats, ...]) -> Floats:
    """Each run's last row is zero. As |t + q|² = 2|t|² + 2|q|² - |t - q|², mirrors come free."""
    turns = len(runs[0]) - 1
    best = np.full((len(tiles), LANES), _FAR, np.float32)
    heads = np.empty((4, LANES), np.float32)
    kept = np.empty((4, turns + 1, LANES), np.float32)
    lengths = np.empty((4, turns + 1), np.float32)
    for run in range(4):
        lengths[run] = (runs[run] * runs[run]).sum(axis=1)
    for tile in range(len(tiles)):
        _to_all(tiles, tile, 0, mirrors, heads)
        start = mirrors.shape[1]
        for run in range(4):
            _to_all(tiles, tile, start, runs[run], kept[run])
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
