"""This module decodes JPEG XL with two bindings of libjxl.

Only pillow-jxl-plugin gives the colour profile. Only imagecodecs gives an animation's first frame,
and deep colour in more than eight bits.
"""

from dataclasses import replace

import imagecodecs
import numpy as np
import pillow_jxl
from PIL import Image

from lookalike.arrays import Array
from lookalike.media import cicp, samples
from lookalike.media.decoders import jpeg
from lookalike.media.decoders.base import Frame, Request, unsupported
from lookalike.media.decoders.jpeg_xl_header import Header, read_header

_MEDIA_TYPE = "image/jxl"
_TYPES_BY_SIZE = {1: np.uint8, 2: np.uint16, 4: np.float32}
_HIGH_BYTE_OF_14_BITS = 63


def load(data: bytes, request: Request) -> Frame:
    header = read_header(data)
    request.admit(header.size)
    if header.is_float and header.depth not in {16, 32}:
        raise unsupported(f"JPEG XL with {header.depth}-bit floats")
    if header.depth > 16 and not header.is_float:  # The plugin refuses these.
        return Frame(image := _first_frame(data, header), image.size, _MEDIA_TYPE)
    is_jpeg, info, decoded, profile, _ = pillow_jxl.Decoder(num_threads=0)(data)
    if is_jpeg:  # It was recompressed without loss, and this is the original.
        return replace(jpeg.load(bytes(decoded), request), media_type=_MEDIA_TYPE)
    shape = info.height, info.width, info.num_channels + info.has_alpha_channel
    # Whatever mode the plugin names, it leaves grey at its depth and cuts colour to eight bits.
    levels = np.frombuffer(decoded, _TYPES_BY_SIZE[len(decoded) // np.prod(shape)]).reshape(shape)
    if header.is_animated or _may_use_only_low_bits(levels, header):
        image = _first_frame(data, header)
    else:
        image = _image_of(levels, header, 2**16 - 1 if levels.dtype == np.uint16 else None)
    profile = bytes(profile or b"")
    # libjxl has turned it upright.
    return Frame(image, image.size, _MEDIA_TYPE, colour=cicp.of_hdr_profile(profile) or profile)


def _may_use_only_low_bits(levels: Array, header: Header) -> bool:
    """Tell whether 16-bit colour is so dark that the plugin's eight bits may have lost it."""
    is_cut = header.depth == 16 and not header.is_float and levels.dtype == np.uint8
    return is_cut and bool(levels[..., :3].max() <= _HIGH_BYTE_OF_14_BITS)


def _first_frame(data: bytes, header: Header) -> Image.Image:
    levels = imagecodecs.jpegxl_decode(data, index=0, numthreads=1)
    if header.extra_channels and not header.has_alpha and header.is_grey:
        levels = levels[0]  # These come as planes, with the grey first.
    return _image_of(levels, header, 2**header.depth - 1)


def _image_of(levels: Array, header: Header, white: int | None) -> Image.Image:
    """Make the 8-bit image. `white` is the top of the range that the codec gave integers in."""
    if levels.dtype.kind == "f":
        white = 1
    elif header.depth == 16:  # As in other formats, a scan may fill only the low bits.
        white = None
    return samples.to_image(levels, white=white, is_premultiplied=header.is_premultiplied)
