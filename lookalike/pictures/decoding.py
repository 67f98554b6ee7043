"""The one decoder, for imports and queries alike."""

import io
import math

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from lookalike.arrays import Mask
from lookalike.errors import (
    InvalidInputError,
    NothingToDescribeError,
    TooLargeError,
    UnreadablePictureError,
)
from lookalike.pictures.colour import (
    flatten,
    is_deep_colour,
    to_eight_bits,
    to_srgb,
    with_low_bytes,
)
from lookalike.pictures.picture import WHOLE, Picture, Selection

DECODER_VERSION = 1
"""Part of every feature's key: raise it when the same file would give other pixels."""
WORKING_SIDE = 448
MAX_PIXELS = 250_000_000
HEADER_BYTES = 32
# Pillow reads more, but some of its formats start outside programs or have no signature.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "PPM", "AVIF", "HEIF", "ICO")
NOT_A_PICTURE = (
    "Not a picture in a known format (JPEG, PNG, WebP, GIF, TIFF, BMP, PNM, HEIC, AVIF)."
)
_SELECTION_SIDE = 4096
_IGNORED_GREY = 128
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)

pillow_heif.register_heif_opener()
Image.init()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def looks_like_picture(header: bytes) -> bool:
    """Whether a file that starts so is worth reading. Its name says nothing."""
    acceptors = (Image.OPEN[name][1] for name in FORMATS)
    return any(accepts and accepts(header) for accepts in acceptors)


def check_header(header: bytes) -> None:
    if not header:
        raise UnreadablePictureError("The file is empty.")
    if not looks_like_picture(header):
        raise UnreadablePictureError(NOT_A_PICTURE)


def decode(data: bytes, selection: Selection = WHOLE, side: int = WORKING_SIDE) -> Picture:
    """Decode the first frame, upright and in sRGB, with no side longer than `side`."""
    return decode_within(data, selection, side, MAX_PIXELS)


def decode_within(data: bytes, selection: Selection, side: int, pixels: int) -> Picture:
    """Raises MemoryError instead of loading more than so many pixels."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            return _decode(image, data, selection, side, pixels)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLargeError(f"The picture has over {MAX_PIXELS // 10**6} megapixels.") from None
    except (InvalidInputError, MemoryError):
        raise
    except Exception as error:  # Damaged files raise nearly every type from inside the codecs.
        check_header(data[:HEADER_BYTES])
        cause = "its header can't be read" if isinstance(error, UnidentifiedImageError) else error
        raise UnreadablePictureError(f"The picture is damaged or truncated: {cause}") from error


def _decode(file: ImageFile, data: bytes, selection: Selection, side: int, pixels: int) -> Picture:
    if file.width * file.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    media_type = Image.MIME.get(file.format or "", "application/octet-stream")
    profile, is_deep = file.info.get("icc_profile"), is_deep_colour(file)
    width, height = file.size
    file.draft(None, _fit(file.size, _side_to_load(selection, side)))
    if file.width * file.height > pixels:
        raise MemoryError
    file.load()
    if _turn_upright(file) in _SIDEWAYS_ORIENTATIONS:
        width, height = height, width

    image, visible = _select(with_low_bytes(file, data) if is_deep else file, selection, side)
    image = to_eight_bits(image)
    if max(image.size) > side:
        image = image.resize(_fit(image.size, side), Image.Resampling.HAMMING, reducing_gap=3)
    rgb, alpha = to_srgb(image, profile)
    if alpha is not None:
        rgb, alpha = flatten(rgb, alpha, visible)
    if visible is not None:
        rgb = np.where(visible[..., None], rgb, np.uint8(_IGNORED_GREY))
    return Picture(rgb, alpha, visible, (width, height), media_type)


def _fit(size: tuple[int, int], side: int) -> tuple[int, int]:
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _side_to_load(selection: Selection, side: int) -> int:
    """Codecs can skip detail that the result wouldn't show; a selection needs much more of it."""
    if selection == WHOLE:
        return side
    crop = selection.crop
    share = min(crop.right - crop.left, crop.bottom - crop.top) if crop else 1
    return max(_SELECTION_SIDE, math.ceil(min(2 * side / share, MAX_PIXELS)))


def _turn_upright(image: Image.Image) -> int:
    """Apply the orientation tag in place, and return it."""
    try:
        orientation: int = image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, OSError):  # Sound pixels with broken metadata are common.
        return 1
    # Only the orientation is kept: Pillow would fail on writing odd tags back.
    image.getexif().clear()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return orientation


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

    size = _fit(image.size, side)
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
