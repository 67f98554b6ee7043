"""These functions measure how two copies of a picture differ in framing and in tone."""

import cv2
import numpy as np

from lookalike.arrays import Array, Pixels
from lookalike.duplicates.pairs import AlignedPair
from lookalike.methods.keypoints.overlay import detail

_PLAIN_LEVELS = 8
_RETOUCHED_LEVELS = 3
_SHARPER = 1.3
_GREY = 6
LUMA = np.array([0.299, 0.587, 0.114])


def view_without_borders(pair: AlignedPair) -> float:
    """Return the pair's view, or 1 if the wider picture has only added plain borders."""
    one, other = pair.one.grey, pair.other.grey
    if pair.view > 1 and _has_only_borders_around(one, other, np.linalg.inv(pair.matrix)):
        return 1
    return 1 if pair.view < 1 and _has_only_borders_around(other, one, pair.matrix) else pair.view


def density(pair: AlignedPair) -> float:
    """Return how many pixels the first file has for a part of the scene, if the second has 1."""
    return pair.one.area / pair.view / pair.other.area


def is_retouched(pair: AlignedPair) -> bool:
    """Return whether the tones differ, all over or in one place, or one of a size is sharper."""
    ones, others = pair.shared_colours(16)
    if not (ones.size and (overlay := pair.overlay)):
        return False
    is_grey = _is_colourless(pair.one.rgb) or _is_colourless(pair.other.rgb)
    change = np.abs((ones - others) @ LUMA if is_grey else ones - others)
    if np.quantile(change, 0.8) > _RETOUCHED_LEVELS or change.max() > 4 * _RETOUCHED_LEVELS:
        return True
    softer, sharper = sorted(
        np.square(detail(each, overlay.core(2))).mean() + 1
        for each in (overlay.query, overlay.other)
    )
    return pair.has_paler_print or bool(0.9 < density(pair) < 1.1 and sharper > _SHARPER * softer)


def _is_colourless(rgb: Pixels) -> bool:
    return bool(np.quantile(np.ptp(rgb[::4, ::4], axis=2), 0.995) < _GREY)


def _has_only_borders_around(outer: Pixels, inner: Pixels, onto_outer: Array) -> bool:
    """Return whether `outer` shows only one flat shade beyond `inner`, such as black bars."""
    covered = cv2.warpPerspective(
        np.ones_like(inner), onto_outer, outer.shape[::-1], flags=cv2.INTER_NEAREST
    )
    near, far = (outer[cv2.dilate(covered, np.ones((n, n), np.uint8)) == 0] for n in (5, 17))
    # Compression leaves ripples near an edge.
    return bool(far.size and np.ptp(far) <= _PLAIN_LEVELS and np.ptp(near) <= 3 * _PLAIN_LEVELS)
