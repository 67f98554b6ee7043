"""These functions find where a picture has lines of text.

The network is a DBNet (Liao and others, 2020). It marks the core of each line, which is then grown.
"""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.methods.ocr.networks import DETECTOR

_STRIDE = 32
_CORE, _LEAST_SCORE = 0.3, 0.5
_GROWTH = 1.6
_BLANK_LEVELS = 16
_TONE_LEVELS, _PAGE_SHARE = 9, 0.4
_WINDOW, _MARGIN = 1024, 64
"""A large picture is seen in windows, with these margins, which bounds the memory."""


@dataclass(frozen=True)
class Strip:
    """A Strip is a turned rectangle around a line, in pixels."""

    centre: complex
    direction: complex
    """The unit vector along which the line is read."""
    length: float
    height: float

    def flipped(self) -> Self:
        return replace(self, direction=-self.direction)

    def turned(self) -> Self:
        """Return the same rectangle, to be read along its other side."""
        return replace(self, direction=self.direction * 1j, length=self.height, height=self.length)

    def agreement(self, direction: complex) -> float:
        """Return the cosine of its angle with a direction."""
        return (self.direction / direction).real

    @property
    def corners(self) -> Floats:
        """Return (4, 2) corners, clockwise from the text's top left."""
        offsets = (
            np.array([-1, 1, 1, -1]) * self.length + np.array([-1j, -1j, 1j, 1j]) * self.height
        )
        points = self.centre + self.direction * offsets / 2
        return np.stack([points.real, points.imag], axis=1)


def detect(rgb: Pixels, scale: float) -> list[Strip]:
    """Return the lines that are seen at a scale, in the picture's own pixels."""
    full = np.array(rgb.shape[1::-1])
    size = np.maximum(np.rint(full * scale / _STRIDE), 1).astype(int) * _STRIDE
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    likelihood = _likelihood(np.asarray(cv2.resize(rgb, size.tolist(), interpolation=how)))
    cores = cv2.dilate((likelihood > _CORE).astype(np.uint8), np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [
        _grown((each * (full / size)).astype(np.float32))
        for each in contours
        if min(cv2.minAreaRect(each)[1]) >= 2 and _score(likelihood, each) >= _LEAST_SCORE
    ]


def is_page(rgb: Pixels) -> bool:
    """Tell whether much of a picture has one tone, as paper and the ground of a screen do."""
    step = max(min(rgb.shape[:2]) // 200, 1)
    tones = np.bincount(rgb[::step, ::step, 1].ravel(), minlength=256)
    return bool(np.convolve(tones, np.ones(_TONE_LEVELS)).max() >= _PAGE_SHARE * tones.sum())


def _likelihood(rgb: Pixels) -> Floats:
    """Return, for each pixel, how likely it is to lie in the core of a line."""
    found = np.zeros(rgb.shape[:2], np.float32)
    for area in _marked_areas(rgb):
        np.maximum(found[area], _in_windows(rgb[area]), out=found[area])
    return found


def _marked_areas(rgb: Pixels) -> list[tuple[slice, slice]]:
    """Return the parts that aren't blank. The network overlooks a line that is alone on a page."""
    cells = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).reshape(len(rgb) // _STRIDE, _STRIDE, -1, _STRIDE)
    is_marked = cells.max(axis=1).max(axis=2) - cells.min(axis=1).min(axis=2) > _BLANK_LEVELS
    with_margins = cv2.dilate(is_marked.astype(np.uint8), np.ones((5, 5), np.uint8))
    boxes = cv2.connectedComponentsWithStats(with_margins)[2][1:, :4] * _STRIDE
    return [
        (slice(top, top + down), slice(left, left + across)) for left, top, across, down in boxes
    ]


def _in_windows(rgb: Pixels) -> Floats:
    found = np.empty(rgb.shape[:2], np.float32)
    for rows, inner_rows in _windows(rgb.shape[0]):
        for columns, inner_columns in _windows(rgb.shape[1]):
            inner = inner_rows, inner_columns
            found[rows, columns][inner] = DETECTOR.run(rgb[rows, columns])[0][inner]
    return found


def _windows(length: int) -> list[tuple[slice, slice]]:
    """Return overlapping windows, each with the part of it that replaces the one before."""
    if length <= 1.5 * _WINDOW:
        return [(slice(None), slice(None))]
    return [
        (slice(start, start + _WINDOW + 2 * _MARGIN), slice(_MARGIN if start else 0, None))
        for start in range(0, length - 2 * _MARGIN, _WINDOW)
    ]


def _score(likelihood: Floats, contour: Array) -> float:
    left, top, width, height = cv2.boundingRect(contour)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [contour], 1, offset=(-left, -top))
    return cv2.mean(likelihood[top : top + height, left : left + width], mask)[0]


def _grown(core: Floats) -> Strip:
    centre, (length, height), degrees = cv2.minAreaRect(core)
    growth = _GROWTH * length * height / (length + height)
    direction = complex(np.exp(1j * np.radians(degrees)))
    strip = Strip(complex(*centre), direction, length + growth, height + growth)
    return strip if length >= height else strip.turned()
