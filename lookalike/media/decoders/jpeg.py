"""This module decodes JPEG, also when its end is missing or is followed by other data."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lookalike.errors import UnreadablePictureError
from lookalike.media.decoders import pillow
from lookalike.media.decoders.base import Frame, Request, unsupported

_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff]).{0,2}", re.DOTALL)
_SCAN, _END = 0xDA, b"\xff\xd9"
_BASELINE, _PROGRESSIVE = {0xC0, 0xC1}, 0xC2
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC} | {0xF7}
_BETWEEN_SCANS = {0xC4, 0xDB, 0xDD, _SCAN}
_UNDECODED_GREY = 127  # Or 128: CMYK is stored inverted.
_NEGLIGIBLE = 0.03
_CUT_SHORT = "The picture is truncated: a part of it is lost."


def load(data: bytes, request: Request) -> Frame:
    data = data.rstrip(b"\0")  # As a download that broke off is padded.
    try:
        frame = pillow.load("JPEG", data, request)
    except OSError:
        frame = _load_what_is_there(data, request)
    else:
        if not data.endswith(_END) and _lacks_rows(frame):  # A trailer hides a cut from Pillow.
            frame = _load_what_is_there(data, request)
    return replace(frame, media_type="image/jpeg")  # An MPO too, so that browsers show it.


def _load_what_is_there(data: bytes, request: Request) -> Frame:
    """Load the stream up to where its scans end, as a viewer does, if little is lost."""
    segments, end = _segments(data)
    kind, header = next((each for each in segments if each[0] in _FRAMES), (None, b""))
    if header and (kind not in {*_BASELINE, _PROGRESSIVE} or header[0] != 8):
        raise unsupported("12-bit, lossless and arithmetic JPEG")
    frame = pillow.load("JPEG", data[:end] + _END, request)
    scans = [body for marker, body in segments if marker == _SCAN]
    if kind == _PROGRESSIVE:
        is_enough = _is_sharp(scans)
    else:
        is_enough = sum(scan[0] for scan in scans) >= header[5] and not _lacks_rows(frame)
    if not (is_enough or data.startswith(_END, end)):
        raise UnreadablePictureError(_CUT_SHORT)
    return frame


def _segments(data: bytes) -> tuple[list[tuple[int, bytes]], int]:
    """Return each marker with its body, and where the last scan's data ends."""
    segments, at, has_scan = list[tuple[int, bytes]](), 2, False
    while found := _MARKER.search(data, at):
        marker, at = found[1][0], found.start() + 2 + int.from_bytes(found[0][2:])
        if at > len(data) or (has_scan and marker not in _BETWEEN_SCANS):
            return segments, found.start()
        segments.append((marker, data[found.end() : at]))
        has_scan |= marker == _SCAN
    return segments, len(data)


def _lacks_rows(frame: Frame) -> bool:
    """Tell whether rows are missing. libjpeg leaves those a flat grey."""
    width, height = frame.image.size
    bottom = np.atleast_3d(np.asarray(frame.image.crop((0, height * 4 // 5, width, height))))
    is_grey = (bottom - np.uint8(_UNDECODED_GREY) < 2).all(axis=2)
    return bool(is_grey[-1, -1] and is_grey.sum() > _NEGLIGIBLE * width * height)


def _is_sharp(scans: list[bytes]) -> bool:
    """Tell whether the last of the passes over the brightness has begun."""
    return set(_finished_coefficients(scans)) >= set(range(1, 64))


def _finished_coefficients(scans: list[bytes]) -> Iterator[int]:
    for scan in scans:
        first, last, bits_to_come = scan[-3], scan[-2], scan[-1] & 0xF
        if scan[1] == scans[0][1] and not bits_to_come:
            yield from range(first, last + 1)
