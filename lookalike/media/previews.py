"""These functions make pictures for the browser. They are encoded without any metadata."""

import math
from collections.abc import Callable

import cv2

from lookalike.arrays import Array, Pixels
from lookalike.media.decoding import Encoded, decode
from lookalike.media.tiles import is_long
from lookalike.pictures import Bitmap, Box, Selection

PREVIEW_SIDE = 1600
_MAX_SQUARES = 4
"""A long preview has at most as many pixels as so many square ones."""
_MAX_LENGTH = 32_000
"""Browsers don't draw a longer picture."""


def thumbnail(picture: Bitmap) -> bytes:
    """Return a JPEG at the working size, which also stands in for an original that is offline."""
    return _encode_jpeg(picture.rgb, quality=78)


def preview(
    data: Encoded, decode: Callable[..., Bitmap] = decode, side: int = PREVIEW_SIDE
) -> bytes:
    """Return a screen-sized JPEG of a file.

    To stay legible, a very long picture may be half of `side` wide, and longer than `side`.
    """
    picture = decode(data, side=side)
    if is_long(size := picture.full_size) and max(size) > side:
        aspect = max(size) / min(size)
        length = side * min(aspect / 2, math.sqrt(_MAX_SQUARES * aspect))
        picture = decode(data, side=min(int(length), _MAX_LENGTH))
    return _encode_jpeg(picture.rgb, quality=88)


def preview_of_part(data: Encoded, decode: Callable[..., Bitmap], side: int, box: Box) -> bytes:
    """Return a JPEG of a part of a file, which is cut out before it is scaled."""
    return _encode_jpeg(decode(data, Selection(box), side).rgb, quality=88)


def encode_png(pixels: Array) -> bytes:
    """Return a PNG of 8-bit grey or RGB pixels."""
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def _encode_jpeg(rgb: Pixels, quality: int) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
