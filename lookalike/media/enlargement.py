"""This module tells an enlarged copy from a picture that really has more pixels.

Softness proves nothing, since many originals are soft. A picture counts as an enlargement only if
enlarging the smaller one reproduces it, and does so better than the other way round.
"""

from collections.abc import Iterator
from enum import IntEnum

import cv2
import numpy as np
from PIL import Image

from lookalike.arrays import Floats, Pixels

_KERNELS = (Image.Resampling.BICUBIC, Image.Resampling.LANCZOS, Image.Resampling.BILINEAR)
_PLAIN_LEVELS = 8


class Enlarged(IntEnum):
    NO = 0
    PERHAPS = 1
    YES = 2


_LIMITS = {Enlarged.YES: (0.5, 6), Enlarged.PERHAPS: (0.82, 4)}
"""For the error of enlarging as a share of that of shrinking, and for its size in grey levels
over any 16 pixels square. The latter allows for a JPEG's noise."""


def judge_enlargement(large: Pixels, small: Pixels) -> Enlarged:
    """Return whether one grey picture was made by enlarging another, with or without bars."""
    errors = [
        each
        for part in _parts(large, small)
        for each in _errors(Image.fromarray(part), Image.fromarray(small))
    ]
    for verdict, (max_ratio, max_local) in _LIMITS.items():
        if any(ratio < max_ratio and local < max_local for ratio, local in errors):
            return verdict
    return Enlarged.NO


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


def _errors(large: Image.Image, small: Image.Image) -> Iterator[tuple[float, float]]:
    """Yield the two errors that `_LIMITS` names, for each usual way of enlarging."""
    shrinking = min(
        float(_difference(large.resize(small.size, kernel), small).std()) for kernel in _KERNELS
    )
    for enlarged in _enlargements(small, large.size) if shrinking else ():
        error = _difference(enlarged, large)
        # Measured at the small size, so that both directions' errors are alike.
        reduced = np.asarray(Image.fromarray(error).resize(small.size, Image.Resampling.LANCZOS))
        yield reduced.std() / shrinking, np.sqrt(cv2.blur(error**2, (16, 16)).max())


def _enlargements(small: Image.Image, size: tuple[int, int]) -> Iterator[Image.Image]:
    for kernel in (*_KERNELS, Image.Resampling.NEAREST):
        yield small.resize(size, kernel)
    yield Image.fromarray(cv2.resize(np.asarray(small), size, interpolation=cv2.INTER_CUBIC))


def _difference(one: Image.Image, other: Image.Image) -> Floats:
    return np.asarray(one, np.float32) - np.asarray(other, np.float32)
