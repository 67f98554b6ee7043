"""This module measures how well the detail of two overlaid pictures agrees, block by block.

Slopes are compared, so brightness and contrast don't matter.
"""

from functools import cached_property

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.methods.keypoints.overlay import Overlay

_BLOCK_SIDES = (6, 16)
_BLOCKS_ACROSS = 12
_NOISE = 0.35
"""The squared slope, in grey levels a pixel, that compression leaves in a flat block."""
_STRONG = 8 * _NOISE
_AGREEING = 0.7
_GROUND = 0.4
_EVEN = 0.5
_SAME_SHADE, _OTHER_TONE = 20, 64
_TWO_TONES = 0.8
_TINY = 1e-9


class Agreement:
    """An Agreement compares the two pictures of an overlay. Each array has a number a block."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self._side = int(np.clip(np.sqrt(overlay.shared.sum()) / _BLOCKS_ACROSS, *_BLOCK_SIDES))
        self._inside = self._by_block(overlay.core(2)) > 0.99
        ones, others = _slopes(overlay.query), _slopes(overlay.other)
        of_query, of_other, both = map(
            self._by_block, (ones * ones, others * others, ones * others)
        )
        self._of_query, self._of_other = of_query.sum(axis=2) + _TINY, of_other.sum(axis=2) + _TINY
        self._correlation = both.sum(axis=2) / np.sqrt(self._of_query * self._of_other)
        # Any two lines of print agree across the lines, so each direction must agree by itself.
        counts = (
            np.maximum(of_query / self._of_query[..., None], of_other / self._of_other[..., None])
            > 0.04
        )
        self._weaker = np.where(counts, both / np.sqrt(of_query * of_other + _TINY), 1).min(axis=2)
        # Slopes in all directions make a mark. The straight edge of a box or a frame is none.
        skew = self._by_block(ones[..., 0] * ones[..., 1])
        is_round = 4 * (of_query.prod(axis=2) - skew**2) > 0.45 * self._of_query**2
        self._has_marks = self._inside & is_round & (self._of_query > _STRONG)
        has_detail = self._inside & (np.minimum(self._of_query, self._of_other) > _NOISE)
        self._agreeing = has_detail & (self._correlation > _AGREEING) & (self._weaker > 0.5)
        weights = self._correlation[self._agreeing] ** 4
        self.quality = float(weights.sum() / max(has_detail.sum(), 1))
        self.distinctive = int((self._agreeing & counts.all(axis=2)).sum())
        """Agreeing blocks, but for straight edges, which would agree anywhere along themselves."""

    @cached_property
    def contradiction(self) -> float:
        """Return the ratio of differing blocks to distinctive ones. Paint doesn't count."""
        differs = self._has_marks & ((self._correlation < 0.6) | (self._weaker < 0.4))
        is_paint = (self._of_query < 2 * _NOISE) & ~self._has_same_shade
        differs &= cv2.dilate(is_paint.view(np.uint8), np.ones((3, 3), np.uint8)) == 0
        if self.is_graphic:
            differs &= self._has_same_shade
        else:  # A caption is far stronger than what it hides, and a blur is far weaker.
            strength = np.log(self._of_query / self._of_other)
            differs &= np.abs(strength - np.median(strength[self._agreeing])) < 1
        return float(differs.sum() / self.distinctive)

    @cached_property
    def is_graphic(self) -> bool:
        return is_graphic(self._overlay.other[self._overlay.shared])

    @property
    def is_silhouette(self) -> bool:
        """Return whether the other picture is made of two flat tones, and so has only outlines."""
        levels = np.bincount(self._overlay.other[self._overlay.shared], minlength=256)
        shares = np.convolve(levels, np.ones(7), "same") / levels.sum()
        second = shares[np.abs(np.arange(256) - shares.argmax()) > _OTHER_TONE].max()
        return bool(second > 0.05 and shares.max() + second > _TWO_TONES)

    @property
    def is_other_page(self) -> bool:
        """Return whether it is another page. Pages share much by nature, so little may differ."""
        return self.is_graphic and self.contradiction > 0.35

    @cached_property
    def _has_same_shade(self) -> Mask:
        """Return which blocks have the same shade, allowing for contrast and uneven light."""
        query, other = map(self._by_block, (self._overlay.query, self._overlay.other))
        down, across = np.indices(query.shape) / max(query.shape) - 0.5
        terms = np.stack([other, other * across, other * down, np.full_like(query, 128)], axis=2)
        known, change = terms[self._agreeing], (query - other)[self._agreeing]
        weights = np.linalg.solve(known.T @ known + 300 * np.eye(4), known.T @ change)
        return np.asarray(np.abs(query - other - terms @ weights) < _SAME_SHADE)

    def _by_block(self, values: Array) -> Floats:
        rows, columns = (max(length // self._side, 1) for length in values.shape[:2])
        whole = np.asarray(values[: rows * self._side, : columns * self._side], np.float32)
        return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA))


def is_graphic(grey: Pixels) -> bool:
    """Return whether much of it is one flat ground, as of a page, a screen or a night sky."""
    levels = np.bincount(grey.ravel(), minlength=256)
    return bool(np.convolve(levels, np.ones(7)).max() > _GROUND * levels.sum())


def is_page(grey: Pixels) -> bool:
    """Return whether it is a graphic, or print on paper that is creased or unevenly lit."""
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    is_even = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, np.ones((15, 15), np.uint8)) < 25
    ink = (paper - grey)[is_even]
    has_print = (
        (ink > 50).sum() > 0.01 * grey.size
        and (ink < 15).sum() > 0.25 * grey.size
        and is_even.mean() > _EVEN
    )
    return bool(has_print) or is_graphic(grey)


def _slopes(grey: Pixels) -> Floats:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 1)
    across, down = (cv2.Sobel(smooth, -1, *way, ksize=1, scale=0.5) for way in ((1, 0), (0, 1)))
    return np.asarray(cv2.merge([across, down]))
