"""This module describes an outline from each of its points, free of place, size and angle."""

import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.methods.contour.outlines import POINTS

HEIGHTS = 14
_CHORDS = (4, 16)
ROWS = HEIGHTS + len(_CHORDS)
MIRRORED_ROWS = np.r_[HEIGHTS - 1 : -1 : -1, HEIGHTS:ROWS]
LEVELS = 31
"""The largest quantised value. Eight of them add up within a byte."""
_TERMS = 10
SPECTRUM = _TERMS * (HEIGHTS // 2 + len(_CHORDS))


def _stretches() -> Floats:
    """Return the matrix that takes each point to the means of the stretches that follow it."""
    edges, ahead = np.linspace(0.5, POINTS - 0.5, HEIGHTS + 1), np.arange(POINTS)[:, None]
    overlaps = (np.minimum(ahead + 0.5, edges[1:]) - np.maximum(ahead - 0.5, edges[:-1])).clip(0)
    weights = overlaps / overlaps.sum(axis=0) - (ahead == 0)
    every = np.stack([np.roll(weights, point, axis=0) for point in range(POINTS)], axis=2)
    return every.reshape(POINTS, -1).astype(np.float32)


_STRETCHES = _stretches()


def height_functions(outlines: Array) -> Floats:
    """Turn (n, POINTS, 2) outlines into (n, ROWS, POINTS) heights. Each row reaches 1 or -1.

    A point has the heights of the rest of the outline over its tangent, and two chords around it.
    """
    x, y = points = np.ascontiguousarray(np.moveaxis(outlines, -1, 0), np.float32)

    def across(step: int) -> Floats:
        return np.roll(points, -step, axis=2) - np.roll(points, step, axis=2)

    tangent = across(1)
    along_x, along_y = tangent / (np.linalg.norm(tangent, axis=0) + np.float32(1e-9))
    rows = np.empty((len(x), ROWS, POINTS), np.float32)
    heights = rows[:, :HEIGHTS]
    np.multiply((y @ _STRETCHES).reshape(heights.shape), along_x[:, None], out=heights)
    heights -= (x @ _STRETCHES).reshape(heights.shape) * along_y[:, None]
    rows[:, HEIGHTS:] = np.stack([np.linalg.norm(across(step), axis=0) for step in _CHORDS], axis=1)
    rows /= np.abs(rows).max(axis=2, keepdims=True) + 1e-9
    return rows


def quantised(rows: Floats) -> Pixels:
    return (rows * np.float32(LEVELS / 2) + np.float32(LEVELS / 2 + 0.5)).astype(np.uint8)


def spectrum(rows: Floats) -> Floats:
    """Return (SPECTRUM,) for one outline's rows. No starting point or mirror changes it."""
    sizes = np.abs(np.fft.rfft(rows)[:, :_TERMS]) / POINTS
    heights = sizes[: HEIGHTS // 2] + sizes[MIRRORED_ROWS[: HEIGHTS // 2]]
    roots: Floats = np.sqrt(np.vstack([heights, sizes[HEIGHTS:]])).ravel()
    return roots
