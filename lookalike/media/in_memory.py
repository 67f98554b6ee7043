"""This module turns a script's picture into a file, so that the usual decoder reads it."""

import io

import numpy as np
from PIL import Image, ImageOps

from lookalike.arrays import Array
from lookalike.errors import InvalidInputError

_MODES_OF_PNG = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16"}


def file_of(image: Image.Image | Array) -> bytes:
    """Encode a picture without loss. The same pixels give the same bytes."""
    upright = ImageOps.exif_transpose(image if isinstance(image, Image.Image) else _image_of(image))
    kind = "PNG" if upright.mode in _MODES_OF_PNG else "TIFF"
    try:
        upright.save(
            file := io.BytesIO(),
            kind,
            compress_level=1,
            icc_profile=upright.info.get("icc_profile"),
        )
    except (OSError, ValueError) as error:
        raise InvalidInputError(
            f"That image can't be used ({error}). Convert it to RGB."
        ) from error
    return file.getvalue()


def _image_of(given: Array) -> Image.Image:
    pixels = np.asarray(given)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if pixels.shape[2:] not in {(), (3,), (4,)} or pixels.ndim < 2 or not pixels.size:
        raise InvalidInputError(
            "An array of pixels has the shape (height, width) or (height, width, 3 or 4), "
            f"not {pixels.shape}."
        )
    white = {"b": 1, "f": 1, "u": 255, "i": 255}.get(pixels.dtype.kind)
    white = 2**16 - 1 if pixels.dtype == np.uint16 else white
    if not white or not 0 <= pixels.min() <= pixels.max() <= white:
        raise InvalidInputError("Pixels are whole numbers from 0 to 255, or fractions from 0 to 1.")
    return Image.fromarray(np.rint(pixels * np.float32(255 / white)).astype(np.uint8))
