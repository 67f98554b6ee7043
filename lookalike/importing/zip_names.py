"""This module decodes the names of a zip's members, whose encoding is not always stated."""

import re
import struct
import zlib
from contextlib import suppress
from zipfile import ZipInfo

_UTF8_FLAG = 0x800
_UNICODE_PATH = 0x7075
# In Japanese and Chinese code pages, a backslash after such a byte is half of a letter.
_SURE_SEPARATOR = re.compile(r"(?<![^\0-\x7f])\\")


def name_of(info: ZipInfo) -> tuple[str, bool]:
    """Return a member's path with forward slashes, and whether its encoding is known."""
    name, is_known = info.orig_filename, True
    if not info.flag_bits & _UTF8_FLAG:
        stored, is_known = name.encode("cp437"), False
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name, is_known = (_unicode_path(info.extra, stored) or stored).decode(), True
    if "/" not in name:  # Some writers on Windows part folders by backslashes.
        name = name.replace("\\", "/") if is_known else _SURE_SEPARATOR.sub("/", name)
    return name, is_known


def _unicode_path(extra: bytes, stored_name: bytes) -> bytes | None:
    """Return the name in a Unicode Path field, if its checksum is that of the stored name."""
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(stored_name)):
            return field[5:]
    return None
