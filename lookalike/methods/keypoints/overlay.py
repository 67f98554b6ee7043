"""This module lays two pictures over each other."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.methods.keypoints.alignment import local_scales, mapped

_SMALLEST_SIDE = 12
_MOST_TRACKED, _LEAST_TRACKED = 150, 8
_CORRECTED_SIZE = 450
"""The root of the area, in pixels, beyond which a fit gets only slower and no more exact."""
_LOST = 25
"""The mean difference in evened levels at which a corner has been tracked to another thing."""


def corners(picture: Array) -> Array:
    height, width = picture.shape[:2]
    return np.subtract([[0, 0], [width, 0], [width, height], [0, height]], 0.5)


def scaling(before: tuple[int, ...], after: tuple[int, ...]) -> Array:
    """Return the mapping between the pixels of one picture in two shapes."""
    x, y = after[1] / before[1], after[0] / before[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def outline(query: Array, other: Array, matrix: Array) -> Array:
    """Return the shared part, in the other picture's pixels. It is empty if the mapping folds."""
    inverse = np.linalg.inv(matrix)
    if np.ptp(np.sign(corners(other) @ inverse[2, :2] + inverse[2, 2])):
        return np.empty((0, 2))
    theirs = mapped(inverse, corners(other)).astype(np.float32)
    area, shared = cv2.intersectConvexConvex(corners(query).astype(np.float32), theirs)
    return mapped(matrix, shared) if area > 0 else np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Overlay:
    """An Overlay has the shared part of both, in the other's frame, at the coarser resolution."""

    query: Pixels
    other: Pixels
    shared: Mask
    origin: Array
    """The homography from the other picture's own pixels to these."""

    @classmethod
    def of(
        cls, query: Pixels, other: Pixels, matrix: Array, visible: Mask | None = None
    ) -> Self | None:
        if len(polygon := outline(query, other, matrix)) < 3:
            return None
        most, least = local_scales(matrix, mapped(np.linalg.inv(matrix), polygon.mean(axis=0))[0])
        scale = float(np.sqrt(most * least))
        small_query, small_other = shrunk(query, scale), shrunk(other, 1 / scale)
        to_small = scaling(other.shape, small_other.shape)
        left, top, width, height = cv2.boundingRect(mapped(to_small, polygon).clip(0).astype("f4"))
        part = small_other[top : top + height, left : left + width]
        if min(part.shape[:2]) < _SMALLEST_SIDE:
            return None
        origin = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ to_small
        onto = origin @ matrix
        size = part.shape[1::-1]
        laid = cv2.warpPerspective(
            small_query,
            onto @ scaling(small_query.shape, query.shape),
            size,
            borderMode=cv2.BORDER_REPLICATE,
        )
        seen = np.ones(query.shape[:2], np.uint8) if visible is None else visible.view(np.uint8)
        shared = cv2.warpPerspective(seen, onto, size, flags=cv2.INTER_NEAREST)
        return cls(np.asarray(laid), part, shared.view(bool), origin)

    def core(self, margin: int) -> Mask:
        """Return the shared part without its edge, where a frame or a margin may begin."""
        square = np.ones((2 * margin + 1,) * 2, np.uint8)
        return cv2.erode(self.shared.view(np.uint8), square, borderValue=0).view(bool)

    @property
    def correlation(self) -> float:
        """Return how well the detail of the two correlates."""
        ones, others = details(self.core(1), self.query, self.other)
        return float((ones * others).sum() / np.sqrt((ones**2).sum() * (others**2).sum() + 1))

    def tracked(self, matrix: Array) -> Array:
        """Return `matrix`, made exact by following corners. What is painted on doesn't pull it."""
        apart, core = max(4, min(self.other.shape) / 25), self.core(3).view(np.uint8)
        starts = cv2.goodFeaturesToTrack(self.other, _MOST_TRACKED, 0.01, apart, mask=core)
        if starts is None or len(starts) < _LEAST_TRACKED:
            return matrix
        ends, is_found, errors = cv2.calcOpticalFlowPyrLK(
            _evened(self.other), _evened(self.query), starts, starts.copy(), None, None, (15, 15), 2
        )
        if (found := (is_found[:, 0] > 0) & (errors[:, 0] < _LOST)).sum() < _LEAST_TRACKED:
            return matrix
        warp, inliers = cv2.findHomography(
            ends[found], starts[found], cv2.RANSAC, 0.5, maxIters=300
        )
        if warp is None or inliers.sum() < _LEAST_TRACKED:
            return matrix
        return np.asarray(np.linalg.inv(self.origin) @ warp @ self.origin @ matrix)

    def corrected(self, matrix: Array, *, is_affine: bool = False) -> Array:
        """Adjust `matrix` until the pixels correlate best. A few points align only roughly."""
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-4)
        scale = _CORRECTED_SIZE / np.sqrt(self.other.size)
        other, query, mask = (
            shrunk(e, scale) for e in (self.other, self.query, self.shared.view("u1"))
        )
        warp, origin = (
            np.eye(3, dtype=np.float32),
            scaling(self.other.shape, other.shape) @ self.origin,
        )
        motion, rows = (cv2.MOTION_AFFINE, 2) if is_affine else (cv2.MOTION_HOMOGRAPHY, 3)
        try:
            _, warp[:rows] = cv2.findTransformECC(
                other, query, warp[:rows].copy(), motion, stop, mask, 3
            )
        except cv2.error:  # It didn't converge.
            return matrix
        return np.asarray(np.linalg.inv(warp @ origin) @ origin @ matrix)


def detail(grey: Pixels, within: Mask | None = None) -> Floats:
    """Return a picture without its grain and its broad shades. Only what is `within` counts."""
    if within is not None:
        return details(within, grey)[0]
    levels = grey.astype(np.float32)
    return np.asarray(_without_grain(levels) - _broad_shades(levels))


def details(within: Mask, *pictures: Pixels) -> list[Floats]:
    """Return the `detail` of several pictures within one mask."""
    weights = within.astype(np.float32)
    fine, broad = (weights / (blur(weights) + 1e-6) for blur in (_without_grain, _broad_shades))
    masked = (each * weights for each in pictures)
    return [_without_grain(each) * fine - _broad_shades(each) * broad for each in masked]


def _without_grain(levels: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(levels, (5, 5), 0.8))


def _broad_shades(levels: Floats) -> Floats:
    """Blur by a Gaussian of four pixels. Most of that is done at half the size, to save time."""
    half = cv2.GaussianBlur(cv2.pyrDown(levels), (13, 13), 1.87)
    return np.asarray(cv2.pyrUp(half, dstsize=levels.shape[::-1]))


def _evened(grey: Pixels) -> Pixels:
    """Return a picture's detail at one contrast all over."""
    fine = detail(grey)
    evened = 128 + 48 * fine / np.sqrt(cv2.blur(fine * fine, (31, 31)) + 4)
    return np.asarray(evened.clip(0, 255), np.uint8)


def rescaled(matrix: Array, before: tuple[Array, Array], after: tuple[Array, Array]) -> Array:
    """Return the mapping between two pictures for other sizes of both."""
    return np.asarray(
        scaling(before[1].shape, after[1].shape) @ matrix @ scaling(after[0].shape, before[0].shape)
    )


def shrunk(picture: Pixels, scale: float) -> Pixels:
    return picture if scale > 0.9 else resized(picture, scale)


def resized(picture: Pixels, scale: float) -> Pixels:
    way = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
    return np.asarray(cv2.resize(picture, size, interpolation=way))


def resized_mask(mask: Mask, scale: float) -> Mask:
    """Return the pixels that lie wholly within a mask at another size."""
    return np.asarray(resized(mask.view(np.uint8) * 255, scale) == 255)
