"""This module decodes JPEG 2000, at the lowest resolution that is enough."""

import math
from dataclasses import replace
from typing import Any

import imagecodecs

from lookalike.media import samples
from lookalike.media.decoders.base import Frame, Request, opened
from lookalike.media.decoders.boxes import first

_CODING_STYLE = b"\xff\x52"
_DEPTH_AT = 42
_HAS_PROFILE = {b"\2", b"\3"}


def load(data: bytes, request: Request) -> Frame:
    file, stream = opened(data, "JPEG2000"), first(data, b"jp2c") or memoryview(data)
    if (depth := stream[_DEPTH_AT] % 128 + 1) <= 8:
        frame = _reduced(file, _levels(stream), request)
    else:  # Pillow turns the white of deep colour black.
        request.admit(file.size)
        image = samples.to_image(
            imagecodecs.jpeg2k_decode(data, planar=False),
            "CMYK" if file.mode == "CMYK" else None,
            white=2**depth - 1 if depth < 16 else None,
        )
        frame = Frame(image, file.size, "image/jp2")
    colour = first(first(data, b"jp2h"), b"colr")
    return replace(frame, colour=bytes(colour[3:]) if bytes(colour[:1]) in _HAS_PROFILE else None)


def _reduced(file: Any, levels: int, request: Request) -> Frame:
    size = file.size
    halvings = min(int(math.log2(max(max(size) / request.side, 1))), levels)
    # Pillow rounds a reduced size, where the codec rounds it up. It fails unless they agree.
    while any(0 < length % 2**halvings < 2**halvings / 2 for length in size):
        halvings -= 1
    request.admit(size, (size[0] >> halvings, size[1] >> halvings))
    file.reduce = halvings
    file.load()
    file.reduce = 0  # Until then it hides the method of that name.
    return Frame(file, size, "image/jp2")


def _levels(stream: memoryview) -> int:
    """Return how often the picture can be halved."""
    at = 2
    while at < len(stream) and stream[at : at + 2] != _CODING_STYLE:
        at += 2 + int.from_bytes(stream[at + 2 : at + 4])
    return int.from_bytes(stream[at + 9 : at + 10])
