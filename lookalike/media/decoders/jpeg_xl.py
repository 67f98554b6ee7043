"""This module decodes JPEG XL."""

from dataclasses import replace

import pillow_jxl
from PIL import Image

from lookalike.media import cicp, samples
from lookalike.media.decoders import jpeg
from lookalike.media.decoders.base import Frame, Request
from lookalike.media.decoders.boxes import first

_MEDIA_TYPE = "image/jxl"
_CODESTREAM = b"\xff\x0a"
_ASPECT_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}


def load(data: bytes, request: Request) -> Frame:
    request.admit(_stated_size(data))
    is_jpeg, info, decoded, profile, _ = pillow_jxl.Decoder(num_threads=0)(data)
    if is_jpeg:  # It was recompressed without loss, and this is the original.
        return replace(jpeg.load(bytes(decoded), request), media_type=_MEDIA_TYPE)
    image = Image.frombytes(info.mode.replace("F;16", "F"), (info.width, info.height), decoded)
    if image.mode.startswith(("I", "F")):
        image = samples.of_deep_grey(image)
    profile = bytes(profile or b"")
    # libjxl has turned it upright.
    return Frame(image, image.size, _MEDIA_TYPE, colour=cicp.of_hdr_profile(profile) or profile)


def _stated_size(data: bytes) -> tuple[int, int]:
    """Read the size from the header. The library can't tell it without decoding everything."""
    is_bare = data.startswith(_CODESTREAM)
    stream = data if is_bare else first(data, b"jxlc") or first(data, b"jxlp")[4:]
    rest = int.from_bytes(stream[2:12], "little")

    def bits(count: int) -> int:
        nonlocal rest
        rest, value = divmod(rest, 1 << count)
        return value

    def length() -> int:
        return 8 * (bits(5) + 1) if is_small else bits((9, 13, 18, 30)[bits(2)]) + 1

    is_small = bits(1)
    height, ratio = length(), _ASPECT_RATIOS.get(bits(3))
    return height * ratio[0] // ratio[1] if ratio else length(), height
