"""This module decodes camera RAW with LibRaw, from the preview if that is large enough."""

import io
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import rawpy
from PIL import Image
from tifffile import PHOTOMETRIC, TiffFile

from lookalike.arrays import Array
from lookalike.errors import UnreadablePictureError
from lookalike.media.decoders import jpeg
from lookalike.media.decoders.base import Frame, Request, opened
from lookalike.media.decoders.raw_length import TIFF_STARTS, stated_length
from lookalike.media.decoders.tiff import first_pages, is_whole_picture

_MEDIA_TYPE = "image/x-dcraw"
_SENSOR_DATA = {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW}
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_SRGB_CURVE = (2.4, 12.92)
_NEARLY_ALL = 0.9
_NEGLIGIBLE = 0.01
_PADDING = b"\x5a"
_NO_PREVIEW = (
    rawpy.LibRawNoThumbnailError,
    rawpy.LibRawUnsupportedThumbnailError,
    NotImplementedError,  # rawpy's answer to HEVC, as in Canon's HDR CR3, and to JPEG XL.
    OSError,
)
_CUT_SHORT = "The RAW file is damaged or truncated: its sensor data can't be read."
_UNKNOWN = (
    "This RAW file can't be read: it is truncated, or LibRaw doesn't know its camera or codec."
)


def is_in_tiff(data: bytes) -> bool:
    """Tell whether a TIFF is a RAW file. LibRaw would also claim plain scans."""
    with TiffFile(io.BytesIO(data)) as file:
        pages = first_pages(file)
        has_only_previews = "Make" in pages[0].tags and not any(map(is_whole_picture, pages))
        has_sensor_data = any(each.photometric in _SENSOR_DATA for each in pages)
        return pages[0].is_dng or has_only_previews or has_sensor_data


def load(data: bytes, request: Request) -> Frame:
    length = stated_length(data)
    # Some cameras overstate their compressed data, so a little may be missing.
    if data.startswith(TIFF_STARTS) and length and len(data) < _NEARLY_ALL * length:
        raise UnreadablePictureError(_CUT_SHORT)
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            sizes = raw.sizes
            size = _true_size(sizes)
            request.admit(size, (0, 0))
            # Unpacking is slow, so it is spared where the headers and the size both look right.
            is_too_small = 8 * len(data) < size[0] * size[1]
            if length is None or length > len(data) or is_too_small:
                request.admit(size)
                if _reads_past_the_end(data, 2 * sizes.raw_width * sizes.raw_height):
                    raise UnreadablePictureError(_CUT_SHORT)
            frame = _preview(raw, size, request) or _developed(raw, size, request)
    except rawpy.LibRawFileUnsupportedError:
        raise UnreadablePictureError(_UNKNOWN) from None
    except rawpy.LibRawError:
        raise UnreadablePictureError(_CUT_SHORT) from None
    orientation = _ORIENTATION_OF_FLIP[sizes.flip]
    if orientation > 4 and _is_wide(frame.image.size) != _is_wide(size):  # An upright preview.
        size, orientation = size[::-1], 1
    return replace(frame, size=size, media_type=_MEDIA_TYPE, orientation=orientation)


def _reads_past_the_end(data: bytes, padding: int) -> bool:
    """Tell whether the sensor data changes when bytes are appended to the file.

    For many formats LibRaw makes up what is missing, and reports nothing.
    """
    try:
        plain, padded = _sensor_data(data), _sensor_data(data + _PADDING * padding)
    except rawpy.LibRawFileUnsupportedError:  # The preview of an unknown codec may still serve.
        return False
    return plain.shape == padded.shape and bool(np.mean(plain != padded) > _NEGLIGIBLE)


def _sensor_data(data: bytes) -> Array:
    with rawpy.imread(io.BytesIO(data)) as raw:
        return np.array(raw.raw_image_visible)


def _true_size(sizes: Any) -> tuple[int, int]:
    """Return the size without the sensor's margins, as the camera's JPEG has it."""
    is_cropped = 0 < sizes.crop_width <= sizes.width and 0 < sizes.crop_height <= sizes.height
    width, height = (
        (sizes.crop_width, sizes.crop_height) if is_cropped else (sizes.width, sizes.height)
    )
    stretch = sizes.pixel_aspect
    return round(width * max(stretch, 1)), round(height / min(stretch, 1))


def _preview(raw: Any, size: tuple[int, int], request: Request) -> Frame | None:
    enough = min(request.least_side, _NEARLY_ALL * max(size))
    with suppress(*_NO_PREVIEW):
        preview = raw.extract_thumb()
        if preview.format == rawpy.ThumbFormat.JPEG:
            if max(opened(preview.data, "JPEG").size) >= enough:
                return jpeg.load(preview.data, request)
        elif max(preview.data.shape) >= enough:
            return Frame(Image.fromarray(preview.data.squeeze()), size, _MEDIA_TYPE)
    return None


def _developed(raw: Any, size: tuple[int, int], request: Request) -> Frame:
    request.admit(size)
    sizes = raw.sizes
    rgb = raw.postprocess(
        half_size=max(size) >= 2 * request.least_side,
        demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,
        use_camera_wb=True,
        gamma=_SRGB_CURVE,
        auto_bright_thr=0.001,
        user_flip=0,
    )
    image = Image.fromarray(rgb.squeeze())
    if size == (sizes.crop_width, sizes.crop_height):
        scale = image.width / sizes.width
        left = min(max(sizes.crop_left_margin - sizes.left_margin, 0), sizes.width - size[0])
        top = min(max(sizes.crop_top_margin - sizes.top_margin, 0), sizes.height - size[1])
        image = image.crop(
            (left * scale, top * scale, (left + size[0]) * scale, (top + size[1]) * scale)
        )
    return Frame(image, size, _MEDIA_TYPE)


def _is_wide(size: tuple[int, int]) -> bool:
    return size[0] >= size[1]
