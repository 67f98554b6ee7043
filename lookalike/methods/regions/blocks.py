"""This module finds the blocks that hold an object, as in section 2 of the paper."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.errors import NothingToDescribeError
from lookalike.pictures import Bitmap

LONG_SIDE, SHORT_SIDE = 192, 128
EDGE_THRESHOLD = 0.5
MIN_OBJECT_SHARE = 0.3
MIN_VISIBLE_SHARE = 0.25
NO_BLOCK = 255
DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
"""(row, column) steps for 0°, 45°, 90° and 135°."""

_LINES = (np.ones((1, 3)), np.eye(3)[::-1], np.ones((3, 1)), np.eye(3))


def resize(picture: Bitmap) -> tuple[Array, Mask | None]:
    """Return the pixels at 192x128 (or 128x192), and which of them are visible."""
    height, width = picture.rgb.shape[:2]
    size = (LONG_SIDE, SHORT_SIDE) if width >= height else (SHORT_SIDE, LONG_SIDE)
    rgb = cv2.resize(picture.rgb, size, interpolation=cv2.INTER_AREA)
    if picture.visible is None:
        return rgb, None
    hidden = cv2.resize((~picture.visible).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    if hidden.all():
        raise NothingToDescribeError("Too little of the picture is left visible.")
    return rgb, hidden == 0


def neighbours(plane: Array, direction: tuple[int, int]) -> tuple[Array, Array]:
    """Return two views: the pixels that have a neighbour that way, and those neighbours."""
    spans = {-1: slice(1, None), 0: slice(None), 1: slice(None, -1)}
    down, right = direction
    return plane[spans[down], spans[right]], plane[spans[-down], spans[-right]]


@dataclass(frozen=True, eq=False)
class Grid:
    """A Grid holds each pixel's block number, so that one histogram call serves all blocks."""

    numbers: Pixels
    count: int

    def hiding(self, visible: Mask | None) -> Self:
        if visible is None:
            return self
        return type(self)(np.where(visible, self.numbers, np.uint8(NO_BLOCK)), self.count)

    def histograms(self, values: Array, levels: int) -> Floats:
        """Return (blocks, levels) counts of 8-bit `values` below `levels`."""
        bins = [self.count, levels]
        counts = cv2.calcHist([self.numbers, values], [0, 1], None, bins, [0, bins[0], 0, levels])
        return np.asarray(counts, np.float64).reshape(bins)

    def areas_within(self, mask: Pixels | None) -> Floats:
        return np.ravel(cv2.calcHist([self.numbers], [0], mask, [self.count], [0, self.count]))

    @cached_property
    def areas(self) -> Floats:
        return self.areas_within(None)

    @cached_property
    def of_pairs(self) -> list[Self]:
        """Return for each direction the grid of neighbouring pairs that lie within one block."""
        pairs = (neighbours(self.numbers, direction) for direction in DIRECTIONS)
        return [
            type(self)(np.where(here == there, here, np.uint8(NO_BLOCK)), self.count)
            for here, there in pairs
        ]


@cache
def divide_into_blocks(height: int, width: int, across: int) -> Grid:
    rows, columns = (np.arange(length) * across // length for length in (height, width))
    return Grid((rows[:, None] * across + columns).astype(np.uint8), across**2)


def sobel_edges(grey: Array, visible: Mask | None) -> Pixels:
    """Return 1 where the squared gradient exceeds the automatic threshold, as in MATLAB."""
    slopes = cv2.spatialGradient(grey, borderType=cv2.BORDER_REPLICATE)
    across, down = (slope.astype(np.float32) for slope in slopes)
    strength = across * across + down * down
    measured = strength.size
    if visible is not None:  # The rim of an ignored box is no edge.
        inner = cv2.erode(visible.view(np.uint8), np.ones((3, 3), np.uint8))
        strength *= inner
        measured = max(cv2.countNonZero(inner), 1)
    edges: Mask = strength > EDGE_THRESHOLD**2 * 4 * strength.sum() / measured
    return edges.view(np.uint8)


def dilate_with_lines(edges: Array) -> Array:
    for line in _LINES:
        edges = cv2.dilate(edges, line.astype(np.uint8))
    return edges


def fill_holes(mask: Array) -> Pixels:
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[0])
    outside = 2
    cv2.floodFill(framed, None, (0, 0), [outside])
    filled: Mask = framed[1:-1, 1:-1] != outside
    return filled.view(np.uint8)


def object_mask(edges: Array) -> Pixels:
    return fill_holes(dilate_with_lines(edges))


def usable_blocks(grid: Grid, visible_grid: Grid) -> Mask:
    """Return the blocks that show enough to be measured, or else the most visible one."""
    shares = visible_grid.areas / grid.areas
    usable: Mask = shares >= MIN_VISIBLE_SHARE
    usable[shares.argmax()] = True
    return usable


def regions_of_interest(objects: Pixels, grid: Grid, usable: Mask) -> Mask:
    """Return the usable blocks that hold enough object, or else all that are usable."""
    chosen: Mask = usable & (grid.areas_within(objects) > MIN_OBJECT_SHARE * grid.areas)
    return chosen if chosen.any() else usable
