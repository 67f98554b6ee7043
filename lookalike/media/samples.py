"""This module converts samples of any depth to eight bits."""

import cv2
import numpy as np
from PIL import Image, ImageChops

from lookalike.arrays import Array

_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_BRIGHTEST_HIGHLIGHT = 64
"""A float picture whose bulk lies below 1 is on that scale, whatever its highlights."""


def to_image(
    levels: Array,
    mode: str | None = None,
    *,
    white: float | None = None,
    is_negative: bool = False,
    is_premultiplied: bool = False,
) -> Image.Image:
    """Make an 8-bit image of `levels`: the channels of `mode` (L, RGB or CMYK), then any alpha."""
    levels = np.atleast_3d(levels)
    mode = mode or ("L" if levels.shape[2] < 3 else "RGB")
    count = Image.getmodebands(mode)
    image = _eight_bits(levels[..., :count], mode, white)
    if is_negative:
        image = ImageChops.invert(image)
    if levels.shape[2] == count:
        return image
    alpha = _eight_bits(levels[..., count:], "L", white)
    if mode == "CMYK":  # Pillow has no such mode with alpha. No ink is white paper.
        return Image.composite(image, Image.new(mode, image.size), alpha)
    stored = Image.merge(mode + ("a" if is_premultiplied else "A"), [*image.split(), alpha])
    return stored.convert(f"{mode}A") if is_premultiplied else stored


def of_deep_grey(image: Image.Image) -> Image.Image:
    return to_image(np.asarray(image))


def _eight_bits(levels: Array, mode: str, white: float | None) -> Image.Image:
    if levels.dtype != np.uint8 or white not in {None, 255}:
        if levels.dtype not in (np.uint8, np.uint16):
            is_float = levels.dtype.kind == "f"
            levels = np.nan_to_num(levels.astype(np.float32), copy=False, posinf=0, neginf=0)
            white = white or (1 if is_float and _is_on_unit_scale(levels) else None)
            levels = levels.clip(min=0) if white else levels - min(levels.min(), 0)
        rows = np.ascontiguousarray(levels).reshape(len(levels), -1)
        scaled = cv2.convertScaleAbs(rows, alpha=255 / (white or _white_level(rows)))
        levels = scaled.reshape(levels.shape)
    return Image.frombuffer(
        mode, levels.shape[1::-1], np.ascontiguousarray(levels), "raw", mode, 0, 1
    )


def _is_on_unit_scale(levels: Array) -> bool:
    darkest, middle, brightest = np.quantile(levels[:: len(levels) // 256 + 1], [0.01, 0.5, 0.99])
    return bool(darkest > -0.1 and middle <= 1 and brightest < _BRIGHTEST_HIGHLIGHT)


def _white_level(rows: Array) -> float:
    """Estimate the level of white. Scanners often fill only the low bits of a 16-bit file."""
    brightest = float(rows.max())
    if rows.dtype == np.uint16 and brightest < 2**14 and not (rows % 257).any():
        return 2**16 - 1  # A dark picture that was widened from eight bits.
    if rows.dtype.kind == "f" and 0 < brightest < _BRIGHTEST_HIGHLIGHT:
        return brightest
    return next((2.0**depth - 1 for depth in _SENSOR_DEPTHS if brightest < 2**depth), brightest)
