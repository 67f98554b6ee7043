"""This module finds what a file carries besides its picture and tags, such as gain maps."""

import re
from collections.abc import Iterator

from PIL import Image

from lookalike.media.decoders.boxes import boxes, first

_CLIP, _PICTURES, _DATA = "a motion clip", "further embedded pictures", "other embedded data"
_JPEG_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_JPEG_END, _APPLICATION_SEGMENTS = 0xD9, range(0xE0, 0xF0)
_ORDINARY_SEGMENT = re.compile(
    rb"JFIF|JFXX|Exif|http://ns\.adobe\.com/xap/|ICC_PROFILE|MPF|Photoshop|Adobe|Ducky|AROT"
)
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_AUXILIARY_ITEM = re.compile(rb"urn:[\w:.-]+|tmap")
_ALPHA = (b"auxid:1", b"auxiliary:alpha")
_PHOTOSHOP_PATH = re.compile(rb"8BIM(\x07[\xd0-\xff]|[\x08-\x0b])")
_ORDINARY_CHUNKS = (b"npTc", b"vpAg", b"caNv", b"orNT")
_LEAST_BYTES = 16


def embedded_parts(data: bytes, image: Image.Image | None) -> Iterator[tuple[str, bytes]]:
    """Yield each part's description, with bytes that are equal where two files have the same."""
    if _PHOTOSHOP_PATH.search(data):
        yield "Photoshop's paths", data
    if image and image.mode == "CMYK":
        yield "colours for print", b"CMYK"
    if data.startswith(b"\xff\xd8"):
        yield from _in_jpeg(data)
        return
    if getattr(image, "n_frames", 1) > 1:
        yield _PICTURES, data
    if data.startswith(b"\x89PNG"):
        yield from _trailer(data.partition(_PNG_END)[2])
        for name, body, *_ in getattr(image, "private_chunks", ()):
            yield from () if name in _ORDINARY_CHUNKS else _trailer(body)
    elif data.startswith(b"RIFF"):
        yield from _trailer(data[8 + int.from_bytes(data[4:8], "little") :])
    elif data[4:8] == b"ftyp":
        for name in _AUXILIARY_ITEM.findall(first(data, b"meta")):
            if not name.endswith(_ALPHA):
                yield _PICTURES, name
        for kind, body in boxes(data):
            if kind in {b"moov", b"mpvd", b"sefd"}:
                yield _CLIP, bytes(body)


def _in_jpeg(data: bytes) -> Iterator[tuple[str, bytes]]:
    at = 2
    while found := _JPEG_MARKER.search(data, at):
        marker, start = found[1][0], found.end()
        if marker == _JPEG_END:
            yield from _trailer(data[start:])
            return
        at = start + int.from_bytes(data[start : start + 2])
        if marker in _APPLICATION_SEGMENTS and not _ORDINARY_SEGMENT.match(data, start + 2):
            yield from _trailer(data[start + 2 : at])


def _trailer(data: bytes) -> Iterator[tuple[str, bytes]]:
    if len(data.strip(b"\0\xff")) >= _LEAST_BYTES:
        yield _CLIP if b"ftyp" in data else _PICTURES if b"\xff\xd8\xff" in data else _DATA, data
