"""This module computes section 3's 24 numbers for colour and 17 for texture, for all blocks."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.regions.blocks import DIRECTIONS, Grid, neighbours

HSV_BINS = (18, 3, 3)
GREY_LEVELS = 8
COLOUR = sum(HSV_BINS)
TEXTURE = 4 * len(DIRECTIONS) + 1
FEATURES = COLOUR + TEXTURE

_TEXTURE_WEIGHTS = np.repeat([0.6, 0.4, 1, 1.5, 0.6], [4, 4, 4, 4, 1]).astype(np.float32)
"""For the square roots of energy, contrast, correlation, homogeneity and entropy."""
_ROW, _COLUMN = np.indices((GREY_LEVELS, GREY_LEVELS), np.float64).reshape(2, -1)
_EXPECTATIONS = np.stack(
    [
        (_ROW - _COLUMN) ** 2,
        1 / (1 + abs(_ROW - _COLUMN)),
        _ROW,
        _COLUMN,
        _ROW**2,
        _COLUMN**2,
        _ROW * _COLUMN,
    ],
    axis=1,
)


def hsv_counts(rgb: Array, grid: Grid) -> Floats:
    """Count the pixels in each bin of hue, of saturation and of value, as (blocks, 24)."""
    planes, numbers = [grid.numbers, cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)], [0, grid.count]
    # OpenCV's 8-bit hue counts half degrees. Saturation and value share a pass, for speed.
    hue = cv2.calcHist(planes, [0, 1], None, [grid.count, HSV_BINS[0]], [*numbers, 0, 180])
    both = cv2.calcHist(
        planes, [0, 2, 3], None, [grid.count, *HSV_BINS[1:]], numbers + 2 * [0, 256]
    )
    return np.concatenate([hue, both.sum(axis=2), both.sum(axis=1)], axis=1, dtype=np.float64)


def colour_histograms(counts: Floats) -> Floats:
    """Scale `hsv_counts` so that each channel sums to 1."""
    return len(HSV_BINS) * _shares(counts)


def co_occurrence_matrices(grey: Array, grid: Grid) -> Floats:
    """Count how often grey level i has level j as its neighbour, as (blocks, directions, 64)."""
    levels = grey // (256 // GREY_LEVELS)
    counts = []
    for direction, pairs in zip(DIRECTIONS, grid.of_pairs, strict=True):
        here, there = neighbours(levels, direction)
        counts.append(pairs.histograms(here * GREY_LEVELS + there, GREY_LEVELS**2))
    return _shares(np.stack(counts, axis=1))


def haralick_features(matrices: Floats) -> Floats:
    """Return (blocks, 16): energy, contrast, correlation and homogeneity in four directions."""
    contrast, homogeneity, i, j, ii, jj, ij = (matrices @ _EXPECTATIONS).transpose(2, 0, 1)
    variances = (ii - i * i) * (jj - j * j)
    is_flat = variances < 1e-12
    correlation = np.where(is_flat, 1, (ij - i * j) / np.sqrt(np.where(is_flat, 1, variances)))
    energy = (matrices * matrices).sum(axis=2)
    return np.concatenate([energy, contrast, correlation, homogeneity], axis=1)


def entropy(grey: Array, grid: Grid) -> Floats:
    """Return each block's entropy in bits, as (blocks, 1)."""
    shares = _shares(grid.histograms(grey, 256))
    bits: Floats = -(shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1, keepdims=True)
    return bits


def block_features(counts: Floats, grey: Array, grid: Grid) -> Floats:
    """Return (blocks, 41): colour, from `hsv_counts`, then texture."""
    texture = haralick_features(co_occurrence_matrices(grey, grid))
    return np.concatenate([colour_histograms(counts), texture, entropy(grey, grid)], axis=1)


def for_learning(features: Floats) -> Floats:
    """Rescale (..., 41) features so that an SVM weighs colour and texture alike."""
    colour = np.sqrt(features[..., :COLOUR])
    texture = np.sqrt(np.abs(features[..., COLOUR:])) * _TEXTURE_WEIGHTS
    return np.concatenate([colour, texture], axis=-1)


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return shares
