"""This module decodes PNG. It reads only chunks that bear on pixels, so no other spoils it."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import imagecodecs
from PIL import PngImagePlugin

from lookalike.media import samples
from lookalike.media.cicp import Cicp
from lookalike.media.decoders import pillow
from lookalike.media.decoders.base import Frame, Request, exif_of, opened, orientation_in

_SIGNATURE_BYTES = 8
_DEPTH_AT = 24
_CRITICAL = {b"IHDR", b"PLTE", b"IDAT", b"IEND"}
_OPTIONAL = {b"tRNS", b"iCCP", b"cICP", b"eXIf"}

PngImagePlugin.MAX_TEXT_CHUNK = 64 * 2**20  # It also bounds a profile.


def load(data: bytes, request: Request) -> Frame:
    chunks = list(_chunks_that_matter(memoryview(data)))
    if _SIGNATURE_BYTES + sum(map(len, chunks)) < len(data):
        data = b"".join([data[:_SIGNATURE_BYTES], *chunks])
    file = opened(data, "PNG")
    bodies = {bytes(each[4:8]): each[8:-4] for each in chunks}
    if data[_DEPTH_AT] < 16:
        frame = pillow.frame_of(file, request)
    else:  # Pillow would keep only each sample's high byte.
        request.admit(file.size)
        image = samples.to_image(imagecodecs.png_decode(data))
        orientation = orientation_in(lambda: exif_of(bytes(bodies.get(b"eXIf", b""))))
        frame = Frame(image, file.size, "image/png", orientation, file.info.get("icc_profile"))
    return replace(frame, colour=Cicp(*bodies[b"cICP"][:2])) if b"cICP" in bodies else frame


def _chunks_that_matter(data: memoryview) -> Iterator[memoryview]:
    at, kind = _SIGNATURE_BYTES, b""
    while at < len(data) and kind != b"IEND":
        chunk = data[at : at + 12 + int.from_bytes(data[at : at + 4])]
        at, kind = at + len(chunk), bytes(chunk[4:8])
        if kind in _CRITICAL or (
            kind in _OPTIONAL and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        ):
            yield chunk
