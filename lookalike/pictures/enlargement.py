"""Telling an enlarged copy from a picture that really has more pixels.

Softness proves nothing, since many originals are soft. A picture counts as an enlargement only if
enlarging the smaller one reproduces it, and does so better than the other way round.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from lookalike.arrays import Floats, Pixels

_KERNELS = (Image.Resampling.BICUBIC, Image.Resampling.LANCZOS, Image.Resampling.BILINEAR)
_MAX_ERROR_RATIO = 0.5
_MAX_LOCAL_ERROR = 6
"""In grey levels, over any 16 pixels square. It allows for a JPEG's noise."""
_PLAIN_LEVELS = 8


def is_enlargement(large: Pixels, small: Pixels) -> bool:
    """Return whether one grey picture was made by enlarging another, with or without bars."""
    source = Image.fromarray(small)
    return any(_is_made_from(Image.fromarray(part), source) for part in _parts(large, small))


def _parts(large: Pixels, small: Pixels) -> Iterator[Pixels]:
    """Yield the parts of the large picture that have the small one's shape, and may be it."""
    scales = np.divide(large.shape, small.shape)
    axis = int(scales.argmax())
    length, across = small.shape[axis] * scales.min(), np.moveaxis(large, axis, 0)
    if len(across) - length < 2:
        yield large
        return
    bar = np.median(across[0])
    detailed = np.flatnonzero(
        cv2.absdiff(across, np.full_like(across, bar)).mean(1) > _PLAIN_LEVELS
    )
    for size in {int(length), round(length)}:
        for start in {(len(across) - size) // 2, *detailed[:1].tolist()}:
            yield np.moveaxis(across[start : start + size], 0, axis)


def _is_made_from(large: Image.Image, small: Image.Image) -> bool:
    shrinking = min(
        np.std(_difference(large.resize(small.size, kernel), small)) for kernel in _KERNELS
    )
    for enlarged in _enlargements(small, large.size):
        error = _difference(enlarged, large)
        # Measured at the small size, so that both directions' errors are alike.
        reduced = np.asarray(Image.fromarray(error).resize(small.size, Image.Resampling.LANCZOS))
        is_better = reduced.std() < _MAX_ERROR_RATIO * shrinking
        if is_better and cv2.blur(error**2, (16, 16)).max() < _MAX_LOCAL_ERROR**2:
            return True
    return False


def _enlargements(small: Image.Image, size: tuple[int, int]) -> Iterator[Image.Image]:
    for kernel in (*_KERNELS, Image.Resampling.NEAREST):
        yield small.resize(size, kernel)
    yield Image.fromarray(cv2.resize(np.asarray(small), size, interpolation=cv2.INTER_CUBIC))


def _difference(one: Image.Image, other: Image.Image) -> Floats:
    return np.asarray(one, np.float32) - np.asarray(other, np.float32)
