"""This module checks by pixels alone that all of a query is a small part of a picture."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array, Mask, Pixels
from lookalike.methods.keypoints.agreement import Agreement, is_page
from lookalike.methods.keypoints.alignment import mapped
from lookalike.methods.keypoints.overlay import (
    Overlay,
    corners,
    outline,
    resized,
    resized_mask,
    scaling,
)
from lookalike.methods.keypoints.part_alignment import PartAligner
from lookalike.methods.keypoints.probe import Probe
from lookalike.methods.keypoints.verification import Likeness, Match, match_by

_SIDE = 256
_LARGEST = 0.15
"""The share of a picture above which its stored points are enough."""
_LEAST_INSIDE = 0.8
_AROUND = 12
"""About how many such regions a picture holds."""
_WORTH_REFINING, _PROMISING, _CONFIRMED, _IDENTICAL = 0.35, 0.8, 0.97, 0.98
"""Correlations of detail. A wordmark that shares most letters with another reaches 0.96."""
_JUDGED_SIZE = 80
"""The root of the area, in pixels, to which a smaller part is enlarged, to have enough blocks."""
_LEAST_DISTINCTIVE, _LEAST_QUALITY = 16, 0.4
_LEAST_PIXELS = 500
"""A smaller patch is a few blobs, which fit somewhere by chance. A thumbnail's may have half."""
_MOST_ENLARGED = 2.5
_MOST_SKEW = 0.003
"""How far a crop's corners may stray from an upright rectangle's, as a share of its size."""


class _Fit(NamedTuple):
    correlation: float
    matrix: Array
    overlay: Overlay


class PartVerifier:
    """A PartVerifier compares a query with regions. Its mappings start from the probe's pixels."""

    def __init__(self, probe: Probe) -> None:
        scale = min(_SIDE / max(probe.grey.shape), 1)
        masks = [each for each in (probe.visible, probe.opaque) if each is not None]
        self._probe, self._grey = probe, resized(probe.grey, scale)
        self._visible: Mask | None = resized_mask(np.all(masks, axis=0), scale) if masks else None
        self._to_small = scaling(probe.grey.shape, self._grey.shape)
        self.aligner = PartAligner(self._grey, self._visible, self._to_small)

    def promising(self, thumbnail: Pixels, rough: Array) -> Array | None:
        """Return the mapping, refined, if the query fits there well enough for a closer look."""
        fit = self._fit(thumbnail, rough @ np.linalg.inv(self._to_small), _LARGEST)
        if not fit or fit.correlation < _WORTH_REFINING:
            return None
        fit = self._refined(thumbnail, fit, is_affine=True)
        if fit.correlation < _PROMISING or fit.overlay.shared.sum() < _LEAST_PIXELS / 2:
            return None
        return np.asarray(fit.matrix @ self._to_small)

    def verify(self, region: Pixels, rough: Array) -> Match | None:
        """Return the match with a region, if any. Only a plain crop is the same picture."""
        if not (fit := self._fit(region, rough @ np.linalg.inv(self._to_small))):
            return None
        for is_affine in (True, True, False):
            fit = self._refined(region, fit, is_affine=is_affine)
        if fit.correlation < _CONFIRMED or fit.overlay.shared.sum() < _LEAST_PIXELS:
            return None
        agreement = Agreement(_enlarged(fit.overlay))
        if agreement.distinctive < _LEAST_DISTINCTIVE or agreement.quality < _LEAST_QUALITY:
            return None
        likeness = Likeness.PICTURE if self._is_crop(fit) else Likeness.SCENE
        return match_by(self._probe, region, fit.matrix @ self._to_small, likeness, all_agrees=True)

    def match_in(self, region: Pixels) -> Match | None:
        """Find the match again in a region that was cut closely around it."""
        guesses = (
            self.aligner.by_template(region, _AROUND * region.size),
            self.aligner.by_points(region),
        )
        matches = (self.verify(region, each) for each in guesses if each is not None)
        return next(filter(None, matches), None)

    def _is_crop(self, fit: _Fit) -> bool:
        """Tell whether the query was cut from the picture, and is no logo or print that recurs.

        Another shot can agree as well in so small a part, but its camera has turned a little.
        """
        return (
            fit.correlation >= _IDENTICAL
            and _skew(self._grey, fit.matrix) <= _MOST_SKEW
            and fit.overlay.shared.size * _MOST_ENLARGED**2 >= self._grey.size
            and self._probe.opaque is None
            and not is_page(self._grey)
        )

    def _refined(self, pixels: Pixels, fit: _Fit, *, is_affine: bool) -> _Fit:
        """Return a better fit, or else the same. With so few pixels, refining can go astray."""
        other = self._fit(pixels, fit.overlay.corrected(fit.matrix, is_affine=is_affine))
        return other if other and other.correlation > fit.correlation else fit

    def _fit(self, pixels: Pixels, matrix: Array, largest: float = 1) -> _Fit | None:
        """Lay the query over the pixels, if nearly all of it lies within so large a share."""
        if len(shared := outline(self._grey, pixels, matrix)) < 3:
            return None
        inside = _area(mapped(np.linalg.inv(matrix), shared)) / self._grey.size
        if inside < _LEAST_INSIDE or _area(shared) > largest * pixels.size:
            return None
        overlay = Overlay.of(self._grey, pixels, matrix, self._visible)
        return _Fit(overlay.correlation, matrix, overlay) if overlay else None


def _enlarged(overlay: Overlay) -> Overlay:
    scale = max(_JUDGED_SIZE / np.sqrt(overlay.shared.sum()), 1)
    query, other = (resized(each, scale) for each in (overlay.query, overlay.other))
    origin = scaling(overlay.other.shape, other.shape) @ overlay.origin
    return Overlay(query, other, resized_mask(overlay.shared, scale), origin)


def _skew(query: Pixels, matrix: Array) -> float:
    """Return how far the mapping is from only scaling, shifting and mirroring."""
    ones, others = (
        (each - each.mean(axis=0)) / np.sqrt(_area(each))
        for each in (corners(query), mapped(matrix, corners(query)))
    )
    return float(np.abs(ones * np.sign((ones * others).sum(axis=0)) - others).max())


def _area(polygon: Array) -> float:
    return cv2.contourArea(polygon.astype(np.float32))
