"""This module has the paper's steps IV and V, and normalises a shape's place, size and angle."""

import itertools
import math

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.errors import NothingToDescribeError
from lookalike.pictures import Bitmap

POSED_SIDE = 128
NO_SHAPE = "No shape found: the picture is blank, or its object is too small or too faint."
MAX_CLUTTER = 0.45
_MIN_AREA = 9
_MIN_TRANSPARENT_SHARE = 0.05
_SPECK_SHARE = 0.01


def to_grey(picture: Bitmap) -> Array:
    """Return the plane to threshold: opacity where there is real transparency, else brightness."""
    alpha = picture.alpha
    if alpha is not None:
        seen = alpha if picture.visible is None else alpha[picture.visible]
        if np.mean(seen <= seen.max() // 2) >= _MIN_TRANSPARENT_SHARE:
            return _continue_under_ignored(alpha, picture.visible)
    return _continue_under_ignored(cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY), picture.visible)


def _continue_under_ignored(grey: Array, visible: Mask | None) -> Array:
    """Give each ignored pixel the nearest visible one's value, so a box is no hole and no blob."""
    if visible is None:
        return grey
    _, nearest = cv2.distanceTransformWithLabels(
        (~visible).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    continued: Array = grey[visible][nearest.astype(int) - 1]
    return continued


def binarise(grey: Array, threshold: float | None) -> Pixels:
    """Return 1 for the object: the side of the threshold that holds less of the border."""
    if threshold is None:
        _, light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    else:
        _, light = cv2.threshold(grey, threshold - 1, 1, cv2.THRESH_BINARY)
    shape = 1 - light if _border(light).mean() > 0.5 else light
    return np.asarray(shape, np.uint8)


def drop_specks(shape: Pixels) -> Pixels:
    """Remove specks. Dust far from the object would otherwise decide its size."""
    outlines, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    # Half the outline's length is added for the pixels on it, which are all a thin line has.
    sizes = np.array([cv2.contourArea(outline) + len(outline) / 2 for outline in outlines])
    specks = list(itertools.compress(outlines, sizes < _SPECK_SHARE * sizes.max(initial=0)))
    return np.asarray(cv2.drawContours(shape.copy(), specks, -1, [0], cv2.FILLED), np.uint8)


def find(grey: Array, threshold: float | None) -> Pixels:
    return drop_specks(binarise(grey, threshold))


def clutter(grey: Array, shape: Pixels) -> float:
    """Return about 0 for an object on a plain ground, and about 1 or more for a scene."""
    inside, ground = cv2.mean(grey, shape)[0], cv2.mean(grey, 1 - shape)[0]
    unevenness = _border(grey).astype(np.float32) - ground
    return float(4 * np.median(np.abs(unevenness)) / max(abs(inside - ground), 1))


def outline_points(shape: Array) -> list[Floats]:
    """Return each part's outer contour, as (points, 2) of x and y."""
    outlines, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [outline[:, 0].astype(np.float32) for outline in outlines]


def pose(shape: Pixels) -> Floats:
    """Return coverage, 0 to 1: centroid central, main axis level, farthest point on the rim."""
    if cv2.countNonZero(shape) < _MIN_AREA:
        raise NothingToDescribeError(NO_SHAPE)
    left, top, width, height = cv2.boundingRect(shape)
    shape = shape[top : top + height, left : left + width]
    moments = cv2.moments(shape, binaryImage=True)
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    radius = np.linalg.norm(np.concatenate(outline_points(shape)) - centroid, axis=1).max() + 0.5

    # Drawn at twice the size and averaged down, so that thin parts don't fall between samples.
    side = 2 * POSED_SIDE
    matrix = cv2.getRotationMatrix2D(centroid.tolist(), math.degrees(angle), side / 2 / radius)
    matrix[:, 2] += (side - 1) / 2 - centroid
    large = cv2.warpAffine(shape * np.uint8(255), matrix, (side, side))
    posed = cv2.resize(large, (POSED_SIDE, POSED_SIDE), interpolation=cv2.INTER_AREA)
    if not posed.any():
        raise NothingToDescribeError(NO_SHAPE)
    return posed.astype(np.float32) / 255


def _border(plane: Array) -> Array:
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
