"""Whether two pictures are one picture all over, two shots of a scene, or neither."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.catalog.copy_groups import COPIES
from lookalike.methods.keypoints.agreement import Agreement, is_graphic
from lookalike.methods.keypoints.alignment import Alignment, align, mapped
from lookalike.methods.keypoints.overlay import Overlay, corners, outline, scaling, shrunk
from lookalike.methods.keypoints.points import Points
from lookalike.methods.keypoints.verification import SURE, whole_onto
from lookalike.pictures.decoding import WORKING_SIDE

_ENOUGH_POINTS = 6
_PROMISING = 0.2
_SMALLEST_CROP = 0.2
_OVERHANG = 1.5
"""Pixels by which a crop may seem to stick out of its original."""
_CHANGED_LEVELS = 11
_BRIGHTENED, _BURNT_OUT = 1.04, 248
_GREY = 6
_SAME_COLOUR = 14
_SAME_FLAT_SHADE = 6


class Kind(StrEnum):
    COPIES = COPIES
    SIMILAR = "similar"
    UNDECIDED = "undecided"
    """A file that the comparison needs is offline."""
    UNCHECKED = "unchecked"
    """Grouped by the first release, which went by a hash alone."""


class Relation(NamedTuple):
    kind: str
    view: float = 1
    """How much of the scene the first shows, if the second shows 1. Plain borders don't count."""
    density: float = 1
    """How many pixels the first has for a part of the scene, if the second has 1."""
    is_retouched: bool = False
    """Their brightness, contrast or colours differ, by more than one being grey."""

    def reversed(self) -> "Relation":
        return self._replace(view=1 / self.view, density=1 / self.density)


@dataclass(frozen=True, eq=False)
class Subject:
    rgb: Pixels
    larger: Callable[[], Pixels | None]
    """In grey, from its original, if that can be read."""

    @cached_property
    def grey(self) -> Pixels:
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY))


def alignment(one: Points, other: Points) -> Alignment | None:
    """None unless enough points agree to be worth a look at the pixels."""
    aligned = align(one, one.mirrored(), other)
    return aligned if aligned and len(aligned) >= _ENOUGH_POINTS else None


def relate(one: Subject, other: Subject, aligned: Alignment | None) -> Relation | None:
    ones, others = one.grey, other.grey
    whole = whole_onto(ones, others)
    if whole is not None and _could_be(whole, ones, aligned) and _is_copy(one, other, whole):
        return Relation(Kind.COPIES, 1)
    if not aligned or not (overlay := Overlay.of(ones, others, aligned.matrix)):
        return None
    view, agreement = _view(ones, others, aligned.matrix), Agreement(overlay)
    if not agreement.telling or not _SMALLEST_CROP < view < 1 / _SMALLEST_CROP:
        return None
    if agreement.contradiction < _PROMISING and _is_copy(
        one, other, overlay.corrected(aligned.matrix)
    ):
        return Relation(Kind.COPIES, view)
    is_scene = min(len(aligned), agreement.telling) >= SURE and not agreement.is_other_page
    return (
        Relation(Kind.SIMILAR, view)
        if is_scene and _shares_enough(ones, others, aligned.matrix, view)
        else None
    )


def is_colourless(rgb: Pixels) -> bool:
    return bool(np.quantile(np.ptp(rgb[::4, ::4], axis=2), 0.995) < _GREY)


def _view(one: Pixels, other: Pixels, matrix: Array) -> float:
    return float(cv2.contourArea(mapped(matrix, corners(one)).astype(np.float32)) / other.size)


def _is_copy(one: Subject, other: Subject, matrix: Array) -> bool:
    ones, others = one.grey, other.grey
    area = _view(ones, others, matrix) * others.size
    slack = _OVERHANG * max(1, np.sqrt(area / ones.size))
    back_slack = _OVERHANG * max(1, np.sqrt(ones.size / (area + 1)))
    is_part = _lies_within(ones, others, matrix, slack) or _lies_within(
        others, ones, np.linalg.inv(matrix), back_slack
    )
    if not is_part:
        return False
    if (overlay := _unclipped_overlay(one, other, matrix)) is None or _has_changes(overlay):
        return False
    if (
        Agreement(overlay).telling < 4
        and abs(overlay.query.mean() - overlay.other.mean()) > _SAME_FLAT_SHADE
    ):
        return False
    return _has_same_colours(one.rgb, other.rgb, matrix) and not _has_fine_changes(
        one, other, matrix, overlay
    )


def _unclipped_overlay(one: Subject, other: Subject, matrix: Array) -> Overlay | None:
    """Brightening a photo burns out its highlights, so those take no part."""
    if (overlay := Overlay.of(one.grey, other.grey, matrix)) is None:
        return None
    ones, others = overlay.query[overlay.shared], overlay.other[overlay.shared]
    if ones.mean() < others.mean():
        one, other, matrix, ones, others = other, one, np.linalg.inv(matrix), others, ones
    if ones.mean() < _BRIGHTENED * others.mean() or is_graphic(others):
        return overlay
    return Overlay.of(one.grey, other.grey, matrix, one.rgb.max(axis=2) < _BURNT_OUT)


def _has_fine_changes(one: Subject, other: Subject, matrix: Array, coarse: Overlay) -> bool:
    """A thumbnail can't show small print, on a page or in a photo's caption."""
    is_print = is_graphic(coarse.other)
    darker, lighter = sorted(each[coarse.shared].mean() for each in (coarse.query, coarse.other))
    is_small = min(max(one.rgb.shape), max(other.rgb.shape)) < WORKING_SIDE
    if not is_print and (is_small or lighter > _BRIGHTENED * darker):
        return False
    if (ones := one.larger()) is None or (others := other.larger()) is None:
        return False
    matrix = scaling(other.rgb.shape, others.shape) @ matrix @ scaling(ones.shape, one.rgb.shape)
    rough = Overlay.of(ones, others, matrix)
    if rough is None or not _has_changes(rough, is_fine=True):
        return False
    exact = Overlay.of(ones, others, rough.corrected(matrix))
    return exact is None or _has_changes(exact, is_fine=True)


def _lies_within(inner: Pixels, outer: Pixels, matrix: Array, slack: float) -> bool:
    """Two frames of a burst each show a little that the other doesn't."""
    places = mapped(matrix, corners(inner)) + 0.5
    return bool(((places > -slack) & (places < np.add(outer.shape[::-1], slack))).all())


def _has_changes(overlay: Overlay, *, is_fine: bool = False) -> bool:
    """Whether any spot has other detail, such as one digit, one star, or a bird that has moved."""
    core = cv2.erode(overlay.shared.view(np.uint8), np.ones((7, 7), np.uint8), borderValue=0).view(
        bool
    )
    ones, others = _detail(overlay.query), _detail(overlay.other)
    own, theirs, both = (cv2.blur(each, (9, 9)) for each in (ones**2, others**2, ones * others))
    gain = np.sqrt((theirs[core].sum() + core.sum()) / (own[core].sum() + core.sum()))
    ones *= np.clip(gain, 0.5, 2)
    is_unlike = both < 0.5 * np.sqrt(np.abs(own * theirs)) + 1e-3
    excess = np.maximum(_beyond(ones, others), _beyond(others, ones))
    limit = np.clip(0.5 * np.abs(others[core]).max(initial=0), 3, _CHANGED_LEVELS)
    if is_fine:  # Grain differs between copies here, but a 3 and an 8 have most strokes in common.
        return bool((core & (excess > np.where(is_unlike, 2, 3) * limit)).any())
    return bool((core & is_unlike & (excess > limit)).any())


def _detail(grey: Pixels) -> Floats:
    levels = grey.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.GaussianBlur(levels, (0, 0), 4))


def _beyond(ones: Floats, others: Floats) -> Floats:
    """How far each level lies outside those around it in the other, which forgives resampling."""
    around = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return np.asarray(
        np.maximum(ones - cv2.dilate(others, around), cv2.erode(others, around) - ones)
    )


def _has_same_colours(one: Pixels, other: Pixels, matrix: Array) -> bool:
    """A grey copy is a copy. The same shirt in red and in blue is not."""
    if is_colourless(one) or is_colourless(other):
        return True
    small_one, small_other = (shrunk(each, 48 / max(each.shape)) for each in (one, other))
    onto = scaling(other.shape, small_other.shape) @ matrix @ scaling(small_one.shape, one.shape)
    size = small_other.shape[1::-1]
    shared = cv2.warpPerspective(np.ones(small_one.shape[:2], np.float32), onto, size) > 0.99
    laid = cv2.warpPerspective(small_one, onto, size)
    ones, others = (
        each[shared] - each[shared].mean(axis=1, keepdims=True) for each in (laid, small_other)
    )
    strengths = np.linalg.norm(ones, axis=1), np.linalg.norm(others, axis=1)
    is_coloured = np.minimum(*strengths) > _SAME_COLOUR
    has_other_hue = is_coloured & ((ones * others).sum(axis=1) < 0.5 * np.multiply(*strengths))
    return bool(has_other_hue.sum() <= 0.02 * len(ones))


def _shares_enough(one: Pixels, other: Pixels, matrix: Array, view: float) -> bool:
    share = cv2.contourArea(outline(one, other, matrix).astype(np.float32)) / other.size
    return min(share, share / view) >= _SMALLEST_CROP


def _could_be(whole: Array, one: Pixels, aligned: Alignment | None) -> bool:
    """Unless many points say otherwise."""
    if not aligned or len(aligned) < 3 * SURE:
        return True
    return bool(
        np.abs(mapped(whole, corners(one)) - mapped(aligned.matrix, corners(one))).max()
        < 4 * _OVERHANG
    )
