"""These functions find the outlines of a silhouette or a line drawing."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels

POINTS = 64
_RADIUS = 100
"""Every shape is first scaled to this radius. The lengths below are on that scale."""
_SLIT = 8
_GAPS = (0, 3, 6, 10, 15)
_MARGIN = max(_GAPS) + 2
_MAX_HALF_STROKE = 7
_MIN_SHARE_OF_ONE_PART = 0.8
_OVERSAMPLING = 8


def rescaled(shape: Pixels) -> Pixels:
    _, radius = cv2.minEnclosingCircle(np.concatenate(_contours(shape)))
    left, top, width, height = cv2.boundingRect(shape)
    scale = _RADIUS / (radius + 0.5)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    cut = shape[top : top + height, left : left + width] * np.uint8(255)
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    # When shrinking, a little coverage is enough, so that thin lines stay whole.
    is_inside = cv2.resize(cut, size, interpolation=how) >= (32 if scale < 1 else 128)
    return np.pad(is_inside.view(np.uint8), _MARGIN)


def bridged(ink: Pixels, visible: Mask | None) -> Pixels:
    """Continue straight on each line that passes under an ignored box."""
    if visible is None:
        return ink
    count, boxes = cv2.connectedComponents(cv2.dilate((~visible).view(np.uint8), np.ones((3, 3))))
    ends, joined = (ink > 0) & visible, ink.copy()
    for box in range(1, count):
        if (points := cv2.findNonZero((ends & (boxes == box)).view(np.uint8))) is not None:
            cv2.polylines(joined, [cv2.convexHull(points)], True, [1])
    return joined


def enclosed_by(ink: Pixels) -> Pixels | None:
    """Return the area inside a line drawing, with small gaps bridged; None for other shapes."""
    if _depth(ink).max() > _MAX_HALF_STROKE:
        return None
    clearance = _depth(1 - ink)
    areas = [_filled(ink | _inner_room(clearance, gap)) for gap in _GAPS]
    gains = [cv2.countNonZero(area - ink) for area in areas]
    if max(gains) < (inked := cv2.countNonZero(ink)) / 2:
        return None
    # A wider bridge than is needed would also close the bays between limbs.
    enough = min(max(gains) / 2, 2 * inked)
    return next(area for area, gain in zip(areas, gains, strict=True) if gain >= enough)


def closed(shape: Pixels) -> Pixels:
    """Close the shape's narrow slits, and join its separate parts."""
    grown = _filled((_depth(1 - shape) <= _SLIT).view(np.uint8))
    whole = (_depth(grown) > _SLIT).view(np.uint8) | shape
    parts = _contours(whole)
    sizes = list(map(_size, parts))
    if max(sizes) < _MIN_SHARE_OF_ONE_PART * sum(sizes):
        cv2.fillConvexPoly(whole, cv2.convexHull(np.concatenate(parts)), [1])
    return whole


def outline(shape: Pixels) -> Floats:
    """Return (POINTS, 2) x and y, evenly along the largest part, centred in the unit circle."""
    dense = _resampled(max(_contours(shape), key=_size)[:, 0], _OVERSAMPLING * POINTS)
    smooth = (np.roll(dense, 1, axis=0) + dense + np.roll(dense, -1, axis=0)) / 3
    points = _resampled(smooth, POINTS)
    points -= points.mean(axis=0)
    scaled: Floats = points / (np.linalg.norm(points, axis=1).max() or 1)
    return scaled


def _inner_room(clearance: Array, gap: int) -> Pixels:
    """Return what a disc of this radius can sweep inside the lines, if it can't get out."""
    blocked = (clearance <= gap).view(np.uint8)
    centres = _filled(blocked) - blocked
    return (_depth(1 - centres) <= gap + 2).view(np.uint8) if centres.any() else centres


def _resampled(points: Array, count: int) -> Floats:
    loop = np.vstack([points, points[:1]])
    along = np.r_[0, np.linalg.norm(np.diff(loop, axis=0), axis=1).cumsum()]
    wanted = np.arange(count) * along[-1] / count
    return np.column_stack([np.interp(wanted, along, axis) for axis in loop.T])


def _contours(shape: Pixels) -> list[Array]:
    return list(cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _size(contour: Array) -> float:
    return cv2.contourArea(contour) + len(contour) / 2


def _filled(shape: Pixels) -> Pixels:
    return np.asarray(
        cv2.drawContours(shape.copy(), _contours(shape), -1, [1], cv2.FILLED), np.uint8
    )


def _depth(shape: Array) -> Array:
    return cv2.distanceTransform(shape, cv2.DIST_L2, 5)
