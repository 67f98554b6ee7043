"""Pictures for the browser. They are encoded from pixels alone, so no metadata comes along."""

from collections.abc import Callable

import cv2

from lookalike.arrays import Array, Pixels
from lookalike.media.decoding import decode
from lookalike.pictures import Bitmap

PREVIEW_SIDE = 1600


def thumbnail(picture: Bitmap) -> bytes:
    """A JPEG at the working size, which also stands in for an original that is offline."""
    return _encode_jpeg(picture.rgb, quality=78)


def preview(data: bytes, decode: Callable[..., Bitmap] = decode, side: int = PREVIEW_SIDE) -> bytes:
    """A screen-sized JPEG of a file in any supported format."""
    return _encode_jpeg(decode(data, side=side).rgb, quality=88)


def encode_png(pixels: Array) -> bytes:
    """`pixels` is 8-bit grey or RGB."""
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def _encode_jpeg(rgb: Pixels, quality: int) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
