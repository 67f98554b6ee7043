"""This module turns any file into a `Bitmap`, for imports and queries alike."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from PIL import Image

from lookalike.arrays import Mask
from lookalike.errors import (
    InvalidInputError,
    LookalikeError,
    NothingToDescribeError,
    UnreadablePictureError,
)
from lookalike.media import sequences
from lookalike.media.colour import flatten, to_scalable, to_srgb
from lookalike.media.decoders import MAX_PIXELS, Decoder, Frame, Request, decoder_for
from lookalike.media.decoders.base import fit
from lookalike.media.sequences import FrameRef
from lookalike.pictures import WHOLE, Bitmap, Selection

Encoded: TypeAlias = bytes | FrameRef
"""Whatever can be decoded."""
PIXELS_VERSION = 1
"""Part of every feature's key: raise it when this module would give other pixels for any file."""
WORKING_SIDE = 448
_SELECTION_SIDE = 4096
_IGNORED_GREY = 128
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(data: Encoded, selection: Selection = WHOLE, side: int = WORKING_SIDE) -> Bitmap:
    """Decode a picture, upright and in sRGB, with no side longer than `side`.

    Of a video or a document, that is the one which stands for it, unless a `FrameRef` names
    another.
    """
    return decode_within(data, selection, side, MAX_PIXELS)


def decode_within(data: Encoded, selection: Selection, side: int, pixels: int) -> Bitmap:
    """Decode as `decode` does, but raise MemoryError instead of loading more than `pixels`."""
    with reading():
        if isinstance(data, bytes) and (decoder := decoder_for(data)).load:
            return bitmap_of(partial(decoder.load, data), decoder, selection, side, pixels)
        frame = data if isinstance(data, FrameRef) else FrameRef(data)
        with sequences.opened(frame.file) as (decoder, reader):
            if reader is None:
                raise InvalidInputError("That is a single picture, with no times or pages.")
            position = frame.position or reader.poster
            bitmap = bitmap_of(partial(reader.frame, position), decoder, selection, side, pixels)
            return replace(bitmap, time=position.time, duration=reader.facts.duration)


@contextmanager
def reading() -> Iterator[None]:
    """Turn a codec's failure into an error for the user."""
    try:
        yield
    except (LookalikeError, MemoryError):
        raise
    except Exception as error:  # Damaged files raise nearly every type from inside the codecs.
        raise UnreadablePictureError("The picture is damaged or truncated.") from error


def bitmap_of(
    load: Callable[[Request], Frame],
    decoder: Decoder,
    selection: Selection = WHOLE,
    side: int = WORKING_SIDE,
    pixels: int = MAX_PIXELS,
) -> Bitmap:
    """Have a decoder load a frame in enough detail, and finish that as `decode` says."""
    return _finish(load(_request(selection, side, pixels)), selection, side, decoder.key)


def _request(selection: Selection, side: int, pixels: int) -> Request:
    """Return how much detail the codec must keep. A selection needs much more than the whole."""
    if selection == WHOLE:
        return Request(side, side, pixels)
    crop = selection.crop
    share = min(crop.right - crop.left, crop.bottom - crop.top) if crop else 1
    ample = math.ceil(min(2 * side / share, MAX_PIXELS))
    return Request(max(_SELECTION_SIDE, ample), ample // 2, pixels)


def _finish(frame: Frame, selection: Selection, side: int, decoder: str) -> Bitmap:
    image, size = frame.image, frame.size
    if frame.orientation in _TO_UPRIGHT:
        image = image.transpose(_TO_UPRIGHT[frame.orientation])
        size = size[::-1] if frame.orientation > 4 else size
        frame.image.close()  # A large picture mustn't be held twice.
    image, visible = _select(image, selection, side)
    image = to_scalable(image)
    if max(image.size) > side:
        image = image.resize(fit(image.size, side), Image.Resampling.HAMMING, reducing_gap=3)
    rgb, alpha = to_srgb(image, frame.colour)
    if alpha is not None:
        rgb, alpha = flatten(rgb, alpha, visible)
    if visible is not None:
        rgb = np.where(visible[..., None], rgb, np.uint8(_IGNORED_GREY))
    return Bitmap(rgb, alpha, visible, size, frame.media_type, decoder)


def _select(image: Image.Image, selection: Selection, side: int) -> tuple[Image.Image, Mask | None]:
    """Crop, and erase the ignored boxes in place, before scaling could blend them into the rest."""
    ignored = [box.in_pixels(*image.size) for box in selection.ignore]
    for box in ignored:
        image.paste(0, box)
    left = top = 0
    if selection.crop:
        left, top, _, _ = bounds = selection.crop.in_pixels(*image.size)
        image = image.crop(bounds)
    if not ignored:
        return image, None

    size = fit(image.size, side)
    scale = np.divide(size, image.size)
    bleed = 0 if size == image.size else 1
    visible = np.ones(size[::-1], bool)
    for box in ignored:
        start, end = np.clip(np.reshape(box, (2, 2)) - (left, top), 0, image.size)
        if (start < end).all():
            x0, y0 = np.maximum(np.floor(start * scale).astype(int) - bleed, 0)
            x1, y1 = np.ceil(end * scale).astype(int) + bleed
            visible[y0:y1, x0:x1] = False
    if not visible.any():
        raise NothingToDescribeError(
            "The ignored boxes cover the whole query. Leave a part visible."
        )
    return image, None if visible.all() else visible
