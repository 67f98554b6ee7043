"""This module decodes PSD and PSB: the merged picture, or the layers if there is none."""

import io
import struct
import warnings

import numpy as np
from psd_tools import PSDImage
from psd_tools.compression import PSDDecompressionWarning
from psd_tools.constants import Compression, Resource

from lookalike.errors import UnreadablePictureError
from lookalike.media.cicp import LINEAR
from lookalike.media.decoders.base import Frame, Request, exif_of, orientation_in

warnings.simplefilter("error", PSDDecompressionWarning)  # It would carry on in black.


def load(data: bytes, request: Request) -> Frame:
    height, width = struct.unpack_from(">II", data, 14)
    request.admit((width, height))
    file = PSDImage.open(io.BytesIO(data))
    if _is_cut_short(file):
        raise EOFError("its pixels end early")
    if (image := file.composite(apply_icc=False)) is None:
        raise UnreadablePictureError("The Photoshop file holds no picture.")
    stored = file.image_resources.get_data
    orientation = orientation_in(lambda: exif_of(stored(Resource.EXIF_DATA_1) or b""))
    colour = LINEAR if file.depth == 32 else stored(Resource.ICC_PROFILE)
    return Frame(image, image.size, "image/vnd.adobe.photoshop", orientation, colour)


def _is_cut_short(file: PSDImage) -> bool:
    """Tell from the listed lengths whether rows are missing. The library would pad them."""
    stored = file.low_level.image_data
    if stored.compression != Compression.RLE:
        return False
    lengths = np.frombuffer(stored.data, f">u{2 * file.version}", file.height * file.channels)
    return bool(lengths.nbytes + lengths.sum() > len(stored.data))
