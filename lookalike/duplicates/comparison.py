"""Whether two pictures are one picture all over, two shots of a scene, or neither."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.library.copy_groups import COPIES
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.keypoints.agreement import Agreement, is_graphic
from lookalike.methods.keypoints.alignment import Alignment, align, mapped
from lookalike.methods.keypoints.differences import Differences
from lookalike.methods.keypoints.overlay import Overlay, corners, detail, outline, rescaled, shrunk
from lookalike.methods.keypoints.points import Points
from lookalike.methods.keypoints.verification import SURE, whole_onto

_ENOUGH_POINTS = 6
_PROMISING = 0.2
_SMALLEST_CROP = 0.2
_OVERHANG = 1.5
"""Pixels by which a crop may seem to stick out of its original."""
_TILT = 1
"""Pixels by which a copy's corners may seem to be turned or slanted."""
_PLAIN_LEVELS = 8
_INK_LEVELS, _MORE_INK = 60, 1.05
_RETOUCHED_LEVELS = 3
_SHARPER = 1.3
_BRIGHTENED, _BURNT_OUT = 1.04, 248
_GREY = 6
_LUMA = np.array([0.299, 0.587, 0.114])
_SAME_COLOUR, _VIVID = 14, 50
_SAME_FLAT_SHADE = 6


class Kind(StrEnum):
    COPIES = COPIES
    SIMILAR = "similar"
    UNDECIDED = "undecided"
    """A file that the comparison needs is offline."""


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


class FileUnavailableError(Exception):
    """A comparison needs a file that can't be read just now."""


@dataclass(frozen=True, eq=False)
class Subject:
    rgb: Pixels
    """Its thumbnail."""
    area: int
    """How many pixels its file has."""
    taken: str
    larger: Callable[[], Pixels]
    """Reads it in grey from its file, and raises `OfflineError` if it can't."""
    exposure: Callable[[], Mapping[str, str]]
    """Reads the camera's notes that tell two shots of one second apart, or raises that too."""

    @cached_property
    def grey(self) -> Pixels:
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY))


def alignment(one: Points, other: Points) -> Alignment | None:
    """None unless enough points agree to be worth a look at the pixels."""
    aligned = align(one, one.mirrored(), other)
    return aligned if aligned and len(aligned) >= _ENOUGH_POINTS else None


def relate(one: Subject, other: Subject, aligned: Alignment | None) -> Relation | None:
    """Return how two pictures are related, if they are. It may raise `OfflineError`."""
    ones, others = one.grey, other.grey
    whole = whole_onto(ones, others)
    if whole is not None and _could_be(whole, ones, aligned) and _is_copy(one, other, whole):
        return _between_copies(one, other, whole)
    if not aligned or not (overlay := Overlay.of(ones, others, aligned.matrix)):
        return None
    view, agreement = _view(ones, others, aligned.matrix), Agreement(overlay)
    if not agreement.distinctive or not _SMALLEST_CROP < view < 1 / _SMALLEST_CROP:
        return None
    if agreement.contradiction < _PROMISING:
        exact = overlay.corrected(aligned.matrix)
        if (_is_upright(ones, others, exact) or _have_one_time(one, other)) and _is_copy(
            one, other, exact
        ):
            return _between_copies(one, other, exact)
    is_scene = min(len(aligned), agreement.distinctive) >= SURE and not agreement.is_other_page
    return (
        Relation(Kind.SIMILAR, view)
        if is_scene and _shares_enough(ones, others, aligned.matrix, view)
        else None
    )


def is_colourless(rgb: Pixels) -> bool:
    return bool(np.quantile(np.ptp(rgb[::4, ::4], axis=2), 0.995) < _GREY)


def _view(one: Pixels, other: Pixels, matrix: Array) -> float:
    return float(cv2.contourArea(mapped(matrix, corners(one)).astype(np.float32)) / other.size)


def _between_copies(one: Subject, other: Subject, matrix: Array) -> Relation:
    whole_view = view = _view(one.grey, other.grey, matrix)
    if view > 1 and _has_only_borders_around(one.grey, other.grey, np.linalg.inv(matrix)):
        view = 1
    if view < 1 and _has_only_borders_around(other.grey, one.grey, matrix):
        view = 1
    density = one.area / whole_view / other.area
    return Relation(Kind.COPIES, view, density, _is_retouched(one, other, matrix, density))


def _is_retouched(one: Subject, other: Subject, matrix: Array, density: float) -> bool:
    """Return whether the tones differ, all over or in one place, or one of a size is sharper."""
    ones, others = _shared_colours(one.rgb, other.rgb, matrix, 16)
    if not (ones.size and (overlay := Overlay.of(one.grey, other.grey, matrix))):
        return False
    is_grey = is_colourless(one.rgb) or is_colourless(other.rgb)
    change = np.abs((ones - others) @ _LUMA if is_grey else ones - others)
    if np.quantile(change, 0.8) > _RETOUCHED_LEVELS or change.max() > 4 * _RETOUCHED_LEVELS:
        return True
    softer, sharper = sorted(
        np.square(detail(each, overlay.core(2))).mean() + 1
        for each in (overlay.query, overlay.other)
    )
    return _is_paler_print(overlay) or bool(0.9 < density < 1.1 and sharper > _SHARPER * softer)


def _has_only_borders_around(outer: Pixels, inner: Pixels, onto_outer: Array) -> bool:
    """Return whether `outer` shows only one flat shade beyond `inner`, such as black bars."""
    covered = cv2.warpPerspective(
        np.ones_like(inner), onto_outer, outer.shape[::-1], flags=cv2.INTER_NEAREST
    )
    near, far = (outer[cv2.dilate(covered, np.ones((n, n), np.uint8)) == 0] for n in (5, 17))
    # Compression leaves ripples near an edge.
    return bool(far.size and np.ptp(far) <= _PLAIN_LEVELS and np.ptp(near) <= 3 * _PLAIN_LEVELS)


def _is_upright(one: Pixels, other: Pixels, matrix: Array) -> bool:
    """Return whether a mapping only crops, resizes, mirrors and turns by quarters.

    A camera that is held twice never does that, however flat and still its subject is.
    """
    if len(shared := outline(one, other, matrix)) < 3:
        return False
    back = mapped(np.linalg.inv(matrix), shared)
    coarser = min(1, np.sqrt(one.size / other.size / _view(one, other, matrix)))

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


def _is_copy(one: Subject, other: Subject, matrix: Array) -> bool:
    if "T" in one.taken and "T" in other.taken and not _is_same_moment(one.taken, other.taken):
        return False
    ones, others = one.grey, other.grey
    area = _view(ones, others, matrix) * others.size
    slack = _OVERHANG * max(1, np.sqrt(area / ones.size))
    back_slack = _OVERHANG * max(1, np.sqrt(ones.size / (area + 1)))
    is_part = _lies_within(ones, others, matrix, slack) or _lies_within(
        others, ones, np.linalg.inv(matrix), back_slack
    )
    if not is_part:
        return False
    if (overlay := _unclipped_overlay(one, other, matrix)) is None:
        return False
    return (
        (_is_paler_print(overlay) or _looks_alike(overlay))
        and _has_same_colours(one.rgb, other.rgb, matrix)
        and not (_have_one_time(one, other) and _is_other_exposure(one, other))
        and not (_may_hide_print(one, other, overlay) and _has_fine_changes(one, other, matrix))
    )


def _looks_alike(overlay: Overlay) -> bool:
    """Return whether two thumbnails have the same detail or, if they have none, the same shade."""
    return not Differences(overlay).has_any() and (
        Agreement(overlay).distinctive >= 4
        or abs(overlay.query.mean() - overlay.other.mean()) <= _SAME_FLAT_SHADE
    )


def _is_paler_print(overlay: Overlay) -> bool:
    """Return whether one of two pages has less ink, so that only their files can be compared."""
    ones, others = overlay.query[overlay.shared], overlay.other[overlay.shared]
    less, more = sorted(255 - each.mean() for each in (ones, others))
    return bool(
        is_graphic(overlay.other) and np.ptp(others) > _INK_LEVELS and more > _MORE_INK * less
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


def _may_hide_print(one: Subject, other: Subject, coarse: Overlay) -> bool:
    """Return whether the files may have print, on a page or in a caption, that thumbnails hide."""
    darker, lighter = sorted(each[coarse.shared].mean() for each in (coarse.query, coarse.other))
    is_small = min(max(one.rgb.shape), max(other.rgb.shape)) < WORKING_SIDE
    return is_graphic(coarse.other) or not (is_small or lighter > _BRIGHTENED * darker)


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
    """Two frames of a burst each show a little that the other doesn't."""
    places = mapped(matrix, corners(inner)) + 0.5
    return bool(((places > -slack) & (places < np.add(outer.shape[::-1], slack))).all())


def _has_same_colours(one: Pixels, other: Pixels, matrix: Array) -> bool:
    """Return whether hues agree. A grey copy's do; a red shirt's and a blue one's don't."""
    if _share_of_other_hue(_shared_colours(one, other, matrix, 48), _SAME_COLOUR) > 0.02:
        return False
    # On a screen, one small light may matter.
    is_screen = is_graphic(np.asarray(cv2.cvtColor(other, cv2.COLOR_RGB2GRAY)))
    return not (is_screen and _share_of_other_hue(_shared_colours(one, other, matrix, 112), _VIVID))


def _share_of_other_hue(colours: tuple[Floats, Floats], least_strength: float) -> float:
    ones, others = (each - each.mean(axis=1, keepdims=True) for each in colours)
    strengths = np.linalg.norm(ones, axis=1), np.linalg.norm(others, axis=1)
    is_coloured = np.minimum(*strengths) > least_strength
    has_other_hue = is_coloured & ((ones * others).sum(axis=1) < 0.5 * np.multiply(*strengths))
    return float(has_other_hue.sum() / max(len(ones), 1))


def _shared_colours(
    one: Pixels, other: Pixels, matrix: Array, across: int
) -> tuple[Floats, Floats]:
    """Return both pictures' colours in the same patches, of which so many lie across."""
    if (overlay := Overlay.of(one, other, matrix)) is None:
        return np.empty((0, 3), np.float32), np.empty((0, 3), np.float32)
    scale = across / max(overlay.other.shape)
    inside = shrunk(overlay.shared.view(np.uint8) * 255, scale) == 255
    ones, others = (
        shrunk(each, scale)[inside].astype(np.float32) for each in (overlay.query, overlay.other)
    )
    return ones, others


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
