"""This package has a decoder for each format. A file's first bytes choose it, never its name."""

import logging
import re
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module

from lookalike.errors import UnreadablePictureError
from lookalike.media.decoders import jpeg, pillow
from lookalike.media.decoders.base import MAX_PIXELS, Decoder, Frame, Request

__all__ = ["MAX_PIXELS", "Decoder", "Frame", "Request"]

HEADER_BYTES = 400
NOT_A_PICTURE = (
    "Not a picture, video or document in a format that Lookalike reads (JPEG, PNG, WebP, GIF, "
    "TIFF, BMP, ICO, PNM, HEIC, AVIF, JPEG XL, JPEG 2000, Photoshop, camera RAW, MP4, MOV, MKV, "
    "WebM, AVI, MTS, PDF)."
)
VIDEO_FORMATS = {
    ("mov", "video/quicktime"): rb"....ftypqt  |\0...(moov|mdat|wide|free|skip|pnot)",
    ("mov", "video/mp4"): rb"....ftyp(?!M4[ABP] )",
    ("matroska", "video/webm"): rb"\x1aE\xdf\xa3.{0,40}webm",
    ("matroska", "video/x-matroska"): rb"\x1aE\xdf\xa3",
    ("avi", "video/x-msvideo"): rb"RIFF....AVI ",
    ("mpegts", "video/mp2t"): rb"(?=.*\xff\xff)(G.{187}G.{187}G|....G.{191}G.{191}G)",
    ("mpeg", "video/mpeg"): rb"\0\0\x01\xba",
    ("asf", "video/x-ms-asf"): rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    ("flv", "video/x-flv"): rb"FLV\x01",
    ("ogg", "video/ogg"): rb"OggS.*\x80theora",
    ("mxf", "application/mxf"): rb"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02",
    ("dv", "video/x-dv"): rb"\x1f\x07\0[\x3f\xbf]",
}
"""The starts of videos, by FFmpeg's demuxer and media type. No playlist is among them."""

for _library in ("imagecodecs", "psd_tools", "tifffile"):  # They remark on every odd file.
    logging.getLogger(_library).setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


def _from(module: str) -> Callable[[bytes, Request], Frame]:
    """Return a loader that imports its module at first use. Most processes meet few formats."""
    return lambda data, request: import_module(f"{__name__}.{module}").load(data, request)


JPEG, HEIF = Decoder("jpeg", 1, jpeg.load), Decoder("heif", 2, _from("heif"))
RAW, TIFF = Decoder("raw", 2, _from("raw")), Decoder("tiff", 3, _from("tiff"))
VIDEO, PDF = Decoder("video", 1), Decoder("pdf", 1)
_SIGNATURES = {
    JPEG: rb"\xff\xd8\xff",
    Decoder("png", 2, _from("png")): rb"\x89PNG\r\n\x1a\n",
    Decoder("webp", 2, partial(pillow.load, "WEBP")): rb"RIFF....WEBP",
    Decoder("gif", 2, partial(pillow.load, "GIF")): rb"GIF8[79]a",
    Decoder("bmp", 2, partial(pillow.load, "BMP")): rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    Decoder("ico", 2, partial(pillow.load, "ICO")): rb"\0\0\x01\0[^\0]\0...[\0\xff][\0\x01]\0",
    Decoder("pnm", 2, _from("pnm")): rb"P[1-6f]\s+(#|\d+\s+(#|\d+\s))",
    HEIF: rb"....ftyp(avi[fs]|he[iv][cxms]|m[is]f1)",
    Decoder("jpeg-xl", 2, _from("jpeg_xl")): rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    Decoder("jpeg-2000", 1, _from("jpeg_2000")): rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  .{12}jp[2xh] ",
    Decoder("photoshop", 1, _from("photoshop")): rb"8BPS\0[\x01\x02]",
    RAW: (
        rb"II\*\0....(CR\x02|IIII)|II\x1a\0\0\0HEAPCCDR|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0"
        rb"|\0MRM|FOVb|IIII.waR|MMMMRaw|ARRI\x12\x34\x56\x78|NOKIARAW"
    ),
    TIFF: rb"II[*+]\0|MM\0[*+]",
    VIDEO: b"|".join(VIDEO_FORMATS.values()),  # After HEIF and RAW, which start as MP4 does.
    PDF: rb"(\xef\xbb\xbf)?[\s\0]*%PDF-",
}

OUTDATED_KEYS = tuple(f"{each.name}:{old}" for each in _SIGNATURES for old in range(each.version))
"""A migration has contents decoded again by setting their version to 0."""
STREAMED_KEYS = tuple(f"{each.name}:{n + 1}" for each in (VIDEO, PDF) for n in range(each.version))
EDITION = sum(each.version for each in _SIGNATURES)
"""It rises with every new decoder and every new version of one."""


def check_header(header: bytes) -> Decoder:
    """Return the decoder for a file that starts so, or refuse the file."""
    for decoder, signature in _SIGNATURES.items():
        if re.match(signature, header, re.DOTALL):
            return decoder
    raise UnreadablePictureError(NOT_A_PICTURE if header else "The file is empty.")


def looks_like_picture(header: bytes) -> bool:
    return any(re.match(signature, header, re.DOTALL) for signature in _SIGNATURES.values())


def is_streamed(header: bytes) -> bool:
    """Tell whether a file that starts so is a video or a PDF."""
    return looks_like_picture(header) and check_header(header).streams


def decoder_for(data: bytes) -> Decoder:
    decoder = check_header(data[:HEADER_BYTES])
    is_raw = decoder is TIFF and import_module(f"{__name__}.raw").is_in_tiff(data)
    return RAW if is_raw else decoder
