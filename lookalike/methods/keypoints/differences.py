"""This module finds where two exactly aligned pictures differ, for searches and duplicates."""

from functools import cached_property

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.methods.keypoints.overlay import Overlay, detail, details

FINE_SIDE = 2400
"""The longer side at which originals are compared, since a thumbnail can't show small print."""
_WINDOW = (9, 9)
_CHANGED_LEVELS = 11
_COVERED_LEVELS = 36
_GROUND_LEVELS = 12
_FAINT = 4
"""The squared detail, in grey levels, below which a place is flat."""


class Differences:
    """This class compares the two pictures of an overlay. Each array has a number a pixel."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay, self._core = overlay, overlay.core(3)
        within = overlay.core(2)  # A frame would cast a shadow inwards.
        ones, self._others = details(within, overlay.query, overlay.other)
        of_query, self._of_other, both = (
            cv2.blur(each, _WINDOW) for each in (ones**2, self._others**2, ones * self._others)
        )
        self._correlation = (both - 1e-3) / np.sqrt(np.abs(of_query * self._of_other) + 1e-9)
        self._ones, self._of_query = ones, of_query

    def has_any(self, *, is_fine: bool = False) -> bool:
        """Return whether any spot differs, such as one digit, one star or a bird in flight."""
        excess, is_unlike = self._excess(self._core), self._correlation < 0.5
        strongest = np.abs(self._others[self._core]).max(initial=0)
        limit = np.clip(0.5 * strongest, 3, _CHANGED_LEVELS)
        if is_fine:  # Grain differs between copies here, but a 3 and an 8 share most strokes.
            return bool((self._core & (excess > np.where(is_unlike, 2, 3) * limit)).any())
        return bool((self._core & is_unlike & (excess > limit)).any())

    def has_other_print(self) -> bool:
        """Return whether print on a page has given way to other print.

        Stains, paint and captions don't count: they add marks, or change the shade around them.
        """
        if not (alike := self._agreeing).any():
            return False
        contrast = np.quantile(np.abs(self._others[self._core]), 0.999)
        is_changed = self._excess(alike) > contrast * np.where(self._correlation < 0.7, 0.6, 0.85)
        if not (is_changed := is_changed & self._core).any():
            return False
        of_query = self._of_query * self._gain(alike) ** 2
        have_marks = np.minimum(of_query, self._of_other) > contrast**2 / 30
        window = (2 * self._reach + 1,) * 2
        ink = [cv2.blur(each, window) + contrast**2 / 200 for each in (of_query, self._of_other)]
        has_other_ink = np.maximum(*ink) > 2.5 * np.minimum(*ink)
        shade_change = self._shade_change(self._reach)
        is_painted = _joined_to(
            shade_change > _COVERED_LEVELS, (shade_change > _GROUND_LEVELS) | has_other_ink
        )
        is_left_out = _grown(is_painted | self._solid, self._reach)
        return bool((is_changed & have_marks & ~is_left_out).any())

    def has_other_photo(self) -> bool:
        """Return whether a photo on a page has given way to something else than paint."""
        photos = ~_grown(~(self._solid & self._core), self._reach)
        count, numbers = cv2.connectedComponents(photos.view(np.uint8))
        is_other = _opened(self._of_query > _FAINT, 2 * self._reach) & (self._correlation < 0.3)
        other, same, sizes = (
            np.bincount(numbers[photos & each], minlength=count)
            for each in (is_other, self._agreeing, photos)
        )
        return bool(
            ((other > 4 * same) & (other > 0.25 * sizes) & (sizes > 9 * self._reach**2)).any()
        )

    def agreeing_box(self) -> Array:
        """Return the left, top, right and bottom of the rectangle outside which little agrees."""
        change, square = self._shade_change(1), np.ones((3, 3), np.uint8)
        of_query, of_other = (
            cv2.morphologyEx(each, cv2.MORPH_GRADIENT, square)
            for each in (self._overlay.query, self._overlay.other)
        )
        is_against = (change > _COVERED_LEVELS) | ((of_query < 3) & (of_other > 8))
        votes = np.select([self._agreeing, is_against, change < _GROUND_LEVELS], [2, -1, 0.3], 1e-3)
        votes *= self._overlay.shared
        across = slice(0, votes.shape[1])
        for _ in range(2):
            down = _best_run(votes[:, across].sum(axis=1))
            across = _best_run(votes[down].sum(axis=0))
        return np.asarray(np.subtract([across.start, down.start, across.stop, down.stop], 0.5))

    @cached_property
    def _agreeing(self) -> Mask:
        return np.asarray(self._core & (self._correlation > 0.7) & (self._of_other > _FAINT))

    @cached_property
    def _reach(self) -> int:
        """Return a width in pixels that no stroke of print reaches."""
        return max(5, max(self._overlay.other.shape) // 60)

    @cached_property
    def _solid(self) -> Mask:
        """Return where the other picture has neither ground nor print, as in a photo."""
        other = self._overlay.other
        ground = np.bincount(other[self._overlay.shared]).argmax()
        return _opened(
            np.abs(other.astype(np.int16) - ground) > 3 * _GROUND_LEVELS, 2 * self._reach
        )

    def _shade_change(self, reach: int) -> Floats:
        """Return by how much the mean shade differs, allowing for contrast and uneven light."""
        of_query, of_other = (
            each.astype(np.float32) for each in (self._overlay.query, self._overlay.other)
        )
        change = of_query * self._gain(self._agreeing) - of_other
        change -= _spread(change, self._agreeing)
        return np.asarray(np.abs(cv2.blur(change, (2 * reach + 1,) * 2)))

    def _gain(self, among: Mask) -> float:
        """Return by how much the query's contrast must be raised to equal the other's."""
        of_other, of_query = (
            each[among].sum() + among.sum() + 1e-9 for each in (self._of_other, self._of_query)
        )
        return float(np.clip(np.sqrt(of_other / of_query), 0.5, 2))

    def _excess(self, among: Mask) -> Floats:
        ones = self._ones * self._gain(among)
        return np.maximum(_beyond(ones, self._others), _beyond(self._others, ones))


def agreeing_area(query_detail: Floats, laid: Pixels, shared: Mask) -> float:
    """Count the query's pixels whose detail another picture, laid over it, has too.

    A pixel counts the more, the better it agrees. All candidates are held against the same pixels,
    so a closer shot of the scene gains nothing by its size.
    """
    others = detail(laid) * shared
    of_query, of_other, both = (
        cv2.blur(each, (11, 11)) for each in (query_detail**2, others**2, query_detail * others)
    )
    return float(
        np.square(np.square((both / np.sqrt((of_query + 1) * (of_other + 1))).clip(0, 1))).sum()
    )


def _beyond(ones: Floats, others: Floats) -> Floats:
    """Return how far each level lies outside its neighbours in the other picture."""
    around = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return np.asarray(
        np.maximum(ones - cv2.dilate(others, around), cv2.erode(others, around) - ones)
    )


def _spread(values: Floats, known: Mask) -> Floats:
    """Return a smooth surface that follows the values where they are known."""
    weights = known.astype(np.float32)
    total, weight = (
        cv2.GaussianBlur(cv2.resize(each, (16, 16), interpolation=cv2.INTER_AREA), (31, 31), 3)
        for each in (values * weights, weights)
    )
    return np.asarray(cv2.resize(total / (weight + 1e-12), values.shape[::-1]))


def _best_run(votes: Array) -> slice:
    """Return the run of votes that has the greatest sum."""
    sums = np.r_[0, np.cumsum(votes, dtype=float)]
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return slice(int(np.argmin(sums[: stop + 1])), stop) if stop else slice(0, len(votes))


def _grown(mask: Mask, reach: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(bool)


def _joined_to(seeds: Mask, mask: Mask) -> Mask:
    """Return those connected parts of a mask that hold a seed."""
    numbers = cv2.connectedComponents(mask.view(np.uint8))[1]
    return mask & np.isin(numbers, np.unique(numbers[seeds]))


def _opened(mask: Mask, side: int) -> Mask:
    """Return those parts of a mask into which a square of that side fits."""
    return _grown(~_grown(~mask, side // 2), side // 2)
