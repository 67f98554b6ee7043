"""These functions decide whether two pictures are copies, two shots of a scene, or neither."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.duplicates import measuring
from lookalike.duplicates.pairs import AlignedPair, Subject
from lookalike.library.copy_groups import COPIES
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.keypoints.agreement import Agreement, is_graphic
from lookalike.methods.keypoints.alignment import Alignment, align, mapped
from lookalike.methods.keypoints.differences import Differences
from lookalike.methods.keypoints.overlay import Overlay, corners, outline, rescaled, scaling, shrunk
from lookalike.methods.keypoints.points import Points
from lookalike.methods.keypoints.verification import SURE, whole_onto

_MIN_INLIERS = 6
_MAX_CONTRADICTION = 0.2
_SMALLEST_CROP = 0.2
_OVERHANG = 1.5
"""Pixels by which a crop may seem to stick out of its original."""
_TILT = 1
"""Pixels by which a copy's corners may seem to be turned or slanted."""
_BRIGHTENED, _BURNT_OUT = 1.04, 248
_SAME_COLOUR, _VIVID = 14, 50
_SAME_FLAT_SHADE = 6


class Kind(StrEnum):
    COPIES = COPIES
    SIMILAR = "similar"
    UNDECIDED = "undecided"
    """A file that the comparison needs is offline, or has been read only in part."""
    PENDING = "pending"
    """They are two videos or documents that have yet to be compared to their ends."""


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


def alignment(one: Points, other: Points) -> Alignment | None:
    """Align two pictures, or return None if too few points agree to be worth comparing pixels."""
    aligned = align(one, one.mirrored(), other)
    return aligned if aligned and len(aligned) >= _MIN_INLIERS else None


def relate(one: Subject, other: Subject, aligned: Alignment | None) -> Relation | None:
    """Return how two pictures are related, if they are. It may raise `FileUnavailableError`."""
    whole = whole_onto(one.grey, other.grey)
    pair = None if whole is None else AlignedPair(one, other, whole)
    if pair and _agrees_with_points(pair, aligned) and _is_copy(pair):
        return _between_copies(pair)
    if not aligned or not (overlay := (pair := AlignedPair(one, other, aligned.matrix)).overlay):
        return None
    agreement = Agreement(overlay)
    if not agreement.distinctive or not _SMALLEST_CROP < pair.view < 1 / _SMALLEST_CROP:
        return None
    if agreement.contradiction < _MAX_CONTRADICTION:
        exact = AlignedPair(one, other, overlay.corrected(pair.matrix))
        if (_is_upright(exact) or _have_one_time(one, other)) and _is_copy(exact):
            return _between_copies(exact)
    is_scene = min(len(aligned), agreement.distinctive) >= SURE and not agreement.is_other_page
    return Relation(Kind.SIMILAR, pair.view) if is_scene and _shares_enough(pair) else None


def have_same_print(one: Pixels, other: Pixels) -> bool:
    """Return whether two pages in RGB, at FINE_SIDE, show the same when laid edge to edge."""
    ones, others = (_page(each) for each in (one, other))
    if whole_onto(ones.grey, others.grey) is None:
        return False
    pair = AlignedPair(ones, others, scaling(ones.grey.shape, others.grey.shape))
    return bool(
        pair.overlay
        and _looks_alike(pair.overlay)
        and _has_same_colours(pair)
        and not _has_fine_changes(ones, others, pair.matrix)
    )


def _page(rgb: Pixels) -> Subject:
    grey: Pixels = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    small = shrunk(rgb, WORKING_SIDE / max(rgb.shape))
    return Subject(small, rgb.size // 3, "", lambda: grey, dict)


def _between_copies(pair: AlignedPair) -> Relation:
    view = measuring.view_without_borders(pair)
    return Relation(Kind.COPIES, view, measuring.density(pair), measuring.is_retouched(pair))


def _is_upright(pair: AlignedPair) -> bool:
    """Return whether a mapping only crops, resizes, mirrors and turns by quarters.

    A camera that is held twice never does that, however flat and still its subject is.
    """
    one, other, matrix = pair.one.grey, pair.other.grey, pair.matrix
    if len(shared := outline(one, other, matrix)) < 3:
        return False
    back = mapped(np.linalg.inv(matrix), shared)
    coarser = min(1, np.sqrt(one.size / other.size / pair.view))

    def error(given: Array, wanted: Array) -> float:
        return float(np.abs(np.polyval(np.polyfit(given, wanted, 1), given) - wanted).max())

    errors = (max(map(error, each.T, shared.T)) for each in (back, back[:, ::-1]))
    return bool(min(errors) * coarser < _TILT)


def _have_one_time(one: Subject, other: Subject) -> bool:
    return "T" in one.taken and one.taken == other.taken


def _is_same_moment(one: str, other: str) -> bool:
    """Compare two times as far as both go, since one may stop at the minute."""
    return one.startswith(other) or other.startswith(one)


def _is_other_exposure(one: Subject, other: Subject) -> bool:
    """Return whether two files of one second are two exposures, as a photo and its HDR twin are."""
    ones, others = one.exposure(), other.exposure()
    return any(ones[name] != others[name] for name in ones.keys() & others.keys())


def _is_copy(pair: AlignedPair) -> bool:
    """Return whether one is the other, or a part of it, with no change to what it shows."""
    one, other, matrix = pair.one, pair.other, pair.matrix
    if "T" in one.taken and "T" in other.taken and not _is_same_moment(one.taken, other.taken):
        return False
    ones, others = one.grey, other.grey
    area = pair.view * others.size
    slack = _OVERHANG * max(1, np.sqrt(area / ones.size))
    back_slack = _OVERHANG * max(1, np.sqrt(ones.size / (area + 1)))
    is_part = _lies_within(ones, others, matrix, slack) or _lies_within(
        others, ones, np.linalg.inv(matrix), back_slack
    )
    if not (is_part and (overlay := (unclipped := _unclipped(pair)).overlay)):
        return False
    return (
        (unclipped.has_paler_print or _looks_alike(overlay))
        and _has_same_colours(pair)
        and not (_have_one_time(one, other) and _is_other_exposure(one, other))
        and not (_may_hide_print(unclipped, overlay) and _has_fine_changes(one, other, matrix))
    )


def _looks_alike(overlay: Overlay) -> bool:
    """Return whether two thumbnails have the same detail or, if they have none, the same shade."""
    return not Differences(overlay).has_any() and (
        Agreement(overlay).distinctive >= 4
        or abs(overlay.query.mean() - overlay.other.mean()) <= _SAME_FLAT_SHADE
    )


def _unclipped(pair: AlignedPair) -> AlignedPair:
    """Return the pair without the highlights that brightening one of them has burnt out."""
    if (overlay := pair.overlay) is None:
        return pair
    lighter, darker = overlay.query[overlay.shared], overlay.other[overlay.shared]
    ordered = pair
    if lighter.mean() < darker.mean():
        ordered, lighter, darker = pair.reversed(), darker, lighter
    if lighter.mean() < _BRIGHTENED * darker.mean() or is_graphic(darker):
        return pair
    return replace(ordered, visible=ordered.one.rgb.max(axis=2) < _BURNT_OUT)


def _may_hide_print(pair: AlignedPair, coarse: Overlay) -> bool:
    """Return whether the files may have print, on a page or in a caption, that thumbnails hide."""
    darker, lighter = sorted(each[coarse.shared].mean() for each in (coarse.query, coarse.other))
    is_small = min(max(pair.one.rgb.shape), max(pair.other.rgb.shape)) < WORKING_SIDE
    return pair.is_graphic or not (is_small or lighter > _BRIGHTENED * darker)


def _has_fine_changes(one: Subject, other: Subject, matrix: Array) -> bool:
    ones, others = one.larger(), other.larger()
    matrix = rescaled(matrix, (one.rgb, other.rgb), (ones, others))

    def differs(overlay: Overlay | None) -> bool:
        return not overlay or Differences(_equally_bright(overlay)).has_any(is_fine=True)

    rough = Overlay.of(ones, others, matrix)
    return not rough or (
        differs(rough) and differs(Overlay.of(ones, others, rough.corrected(matrix)))
    )


def _equally_bright(overlay: Overlay) -> Overlay:
    """Brighten the darker picture as the other has been, which burns the same faint marks out."""
    darker, lighter = sorted(
        (overlay.query, overlay.other), key=lambda each: each[overlay.shared].mean()
    )
    midtones = overlay.shared & (darker > 40) & (lighter < _BURNT_OUT - 15)
    gain = np.median(lighter[midtones] / darker[midtones]) if midtones.any() else 1
    if gain < _BRIGHTENED**2:
        return overlay
    return replace(
        overlay, query=np.asarray(cv2.convertScaleAbs(darker, alpha=float(gain))), other=lighter
    )


def _lies_within(inner: Pixels, outer: Pixels, matrix: Array, slack: float) -> bool:
    """Return whether one lies wholly in the other, which two frames of a burst never do."""
    places = mapped(matrix, corners(inner)) + 0.5
    return bool(((places > -slack) & (places < np.add(outer.shape[::-1], slack))).all())


def _has_same_colours(pair: AlignedPair) -> bool:
    """Return whether hues agree. A grey copy's do; a red shirt's and a blue one's don't."""
    if _share_of_other_hue(pair.shared_colours(48), _SAME_COLOUR) > 0.02:
        return False
    # On a screen, one small light may matter.
    is_screen = is_graphic(pair.other.grey)
    return not (is_screen and _share_of_other_hue(pair.shared_colours(112), _VIVID))


def _share_of_other_hue(colours: tuple[Floats, Floats], least_strength: float) -> float:
    ones, others = (each - each.mean(axis=1, keepdims=True) for each in colours)
    strengths = np.linalg.norm(ones, axis=1), np.linalg.norm(others, axis=1)
    is_coloured = np.minimum(*strengths) > least_strength
    has_other_hue = is_coloured & ((ones * others).sum(axis=1) < 0.5 * np.multiply(*strengths))
    return float(has_other_hue.sum() / max(len(ones), 1))


def _shares_enough(pair: AlignedPair) -> bool:
    shared = outline(pair.one.grey, pair.other.grey, pair.matrix).astype(np.float32)
    share = cv2.contourArea(shared) / pair.other.grey.size
    return min(share, share / pair.view) >= _SMALLEST_CROP


def _agrees_with_points(pair: AlignedPair, aligned: Alignment | None) -> bool:
    """Return False only if many matched points put the corners elsewhere than the pair does."""
    if not aligned or len(aligned) < 3 * SURE:
        return True
    places = corners(pair.one.grey)
    shifts = np.abs(mapped(pair.matrix, places) - mapped(aligned.matrix, places))
    return bool(shifts.max() < 4 * _OVERHANG)
