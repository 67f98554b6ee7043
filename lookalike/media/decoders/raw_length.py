"""This module finds how long a RAW file says that it is."""

import io
import struct

from tifffile import TiffFile

from lookalike.media.decoders.tiff import end_of, first_pages

TIFF_STARTS = (b"II*\0", b"MM\0*")
_OLYMPUS_STARTS = (b"IIRO", b"IIRS", b"MMOR")
_RW2_WIDTH, _RW2_HEIGHT, _RW2_DEPTH, _RW2_FORMAT, _RW2_OFFSET = 0x2, 0x3, 0xA, 0x2D, 0x118
_RW2_PIXELS_IN_16_BYTES = {(5, 12): 10, (5, 14): 9, (6, 14): 11, (7, 12): 10, (7, 14): 9}
"""By format and depth. The others hold at most 14."""
_RW2_VARIABLE_RATE = 8
_RAF_PARTS = slice(84, 108)


def stated_length(data: bytes) -> int | None:
    """Return where the file's pictures end by its headers, or None if they don't tell."""
    try:
        if data.startswith(TIFF_STARTS + _OLYMPUS_STARTS):
            with TiffFile(io.BytesIO(data)) as file:
                return max(map(end_of, first_pages(file)))
        if data.startswith(b"IIU\0"):
            return _of_rw2(data)
        if data.startswith(
            b"FUJIFILM"
        ):  # The offsets and lengths of preview, tags and sensor data.
            return int(max(map(sum, struct.iter_unpack(">II", data[_RAF_PARTS]))))
        if data.startswith(b"ftyp", 4):
            return _of_boxes(data)
    except (ValueError, LookupError, TypeError, struct.error):
        return None
    # These end with their directory, so LibRaw can't open one that is cut short.
    return len(data) if data.startswith((b"II\x1a", b"FOVb")) else None


def _of_rw2(data: bytes) -> int | None:
    """Work the length out from the sensor's size. The stated byte count is often far too high."""
    (at,) = struct.unpack_from("<I", data, 4)
    (count,) = struct.unpack_from("<H", data, at)
    entries = struct.iter_unpack("<HHII", data[at + 2 : at + 2 + 12 * count])
    tags: dict[int, int] = {tag: value for tag, _, _, value in entries}
    if _RW2_OFFSET not in tags:  # LibRaw picks such an early file's codec by its length.
        return len(data)
    format = tags.get(_RW2_FORMAT, 0)
    if format >= _RW2_VARIABLE_RATE:
        return None
    density = _RW2_PIXELS_IN_16_BYTES.get((format, tags.get(_RW2_DEPTH, 12)), 14)
    return tags[_RW2_OFFSET] + tags[_RW2_WIDTH] * tags[_RW2_HEIGHT] * 16 // density


def _of_boxes(data: bytes) -> int | None:
    """Return the end of a CR3's `mdat` box, which holds the sensor data."""
    at = 0
    while True:
        size, kind = struct.unpack_from(">I4s", data, at)
        if size == 1:
            (size,) = struct.unpack_from(">Q", data, at + 8)
        if size < 8:
            return None
        at += size
        if kind == b"mdat":
            return int(at)
