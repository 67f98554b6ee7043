"""A very long picture is cut into overlapping tiles, since a small copy of it shows nothing."""

import math
from dataclasses import replace

from lookalike.media.decoding import WORKING_SIDE
from lookalike.pictures import Bitmap, Box

MAX_TILES = 64
_MIN_ASPECT = 4
_MIN_LENGTH = 2 * WORKING_SIDE


def is_long(size: tuple[int, int]) -> bool:
    """Tell whether a picture of this width and height gets tiles."""
    return max(size) >= _MIN_ASPECT * min(size) and max(size) > _MIN_LENGTH


def tiles_of(size: tuple[int, int]) -> list[Box]:
    """Return a picture's tiles, from its top or its left. An ordinary picture has none.

    A tile is about twice as long as it is wide, and shares half of itself with the next one. So
    every square part of the picture lies whole in some tile.
    """
    if not is_long(size):
        return []
    steps = min(max(size) // max(min(size), WORKING_SIDE // 2), MAX_TILES + 1)
    spans = [(step / steps, (step + 2) / steps) for step in range(steps - 1)]
    if size[0] > size[1]:
        return [Box(start, 0, end, 1) for start, end in spans]
    return [Box(0, start, 1, end) for start, end in spans]


def side_for(tile: Box, side: int) -> int:
    """Return the longer side at which to decode a picture, so that this tile's is `side`."""
    return math.floor(side / min(tile.right - tile.left, tile.bottom - tile.top) + 1e-6)


def cut(whole: Bitmap, tile: Box, side: int) -> Bitmap:
    """Return a tile of a picture that was decoded at `side_for` it."""
    left, top, right, bottom = tile.in_pixels(*whole.rgb.shape[1::-1])
    area = slice(top, min(bottom, top + side)), slice(left, min(right, left + side))
    alpha = None if whole.alpha is None else whole.alpha[area].copy()
    return replace(whole, rgb=whole.rgb[area].copy(), alpha=alpha)
