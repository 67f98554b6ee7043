"""This module decodes HEIC and AVIF, whose colours may be stated by CICP codes."""

import io
from collections.abc import Iterator
from dataclasses import replace

import pillow_heif

from lookalike.media.cicp import Cicp
from lookalike.media.decoders import pillow
from lookalike.media.decoders.base import Frame, Request
from lookalike.media.decoders.boxes import boxes, first

_AV1_BRANDS = {b"avif", b"avis"}

pillow_heif.register_heif_opener()


def load(data: bytes, request: Request) -> Frame:
    brands = bytes(first(data, b"ftyp"))
    is_avif = any(brands[at : at + 4] in _AV1_BRANDS for at in range(0, len(brands), 4))
    frame = pillow.load("AVIF" if is_avif else "HEIF", data, request)
    stated = frame.image.info.get("nclx_profile")
    in_stream = stated and Cicp(stated["color_primaries"], stated["transfer_characteristics"])
    return replace(frame, colour=frame.colour or next(_codes_of_primary_item(data), in_stream))


def _codes_of_primary_item(data: bytes) -> Iterator[Cicp]:
    """Yield the main picture's codes, which Pillow drops. A gain map or alpha plane has others."""
    meta = first(data, b"meta")[4:]
    primary, properties = int.from_bytes(first(meta, b"pitm")[4:]), first(meta, b"iprp")
    listed = dict(enumerate(boxes(first(properties, b"ipco")), 1))
    for item, number in _associations(io.BytesIO(first(properties, b"ipma"))):
        kind, body = listed.get(number, (b"", b""))
        if item == primary and kind == b"colr" and body[:4] == b"nclx":
            yield Cicp(int.from_bytes(body[4:6]), int.from_bytes(body[6:8]))


def _associations(ipma: io.BytesIO) -> Iterator[tuple[int, int]]:
    """Yield pairs of an item and the number of one of its properties."""

    def number(size: int) -> int:
        return int.from_bytes(ipma.read(size))

    version, flags, count = number(1), number(3), number(4)
    width = 2 if flags & 1 else 1
    for _ in range(min(count, len(ipma.getvalue()))):
        item = number(4 if version else 2)
        for _ in range(number(1)):
            yield item, number(width) % 2 ** (8 * width - 1)  # The top bit says "essential".
