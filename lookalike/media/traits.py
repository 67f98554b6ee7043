"""This module reads what a file holds that another copy of its picture might lack."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

import cv2
import numpy as np
from PIL import ExifTags, Image

from lookalike.errors import UnreadablePictureError
from lookalike.media import sequences
from lookalike.media.authored_tags import CAMERA, authored_tags
from lookalike.media.decoders import RAW
from lookalike.media.decoding import decode, reading
from lookalike.media.embedded import embedded_parts
from lookalike.media.sequences.base import MAX_HOURS, VideoReader
from lookalike.pictures import Bitmap

_GREY_LEVELS = 10
_PALETTE_BITS = 3


class Encoding(StrEnum):
    MASTER = "master"
    """RAW and Photoshop files, which hold more than the picture that they show."""
    MODERN = "modern"
    """HEIC, AVIF, JPEG XL and JPEG 2000, which cameras and archives write."""
    LOSSLESS = "lossless"
    LOSSY = "lossy"


@dataclass(frozen=True)
class Traits:
    encoding: str
    bits: int
    """For each sample."""
    has_colour: bool
    has_transparency: bool
    quantisation: int | None
    """The sum of a JPEG's quantisation steps for brightness. It grows with the compression."""
    facts: dict[str, list[str]]
    """Digests of its tags and embedded parts, by what they are in plain words."""
    enlarges: dict[str, int] = field(default_factory=dict)
    """By the hash of each smaller copy that was tried, whether this is `Enlarged` from it."""
    codec: str = ""
    """This and the rest are a video's."""
    frame_rate: float = 0
    seconds: float = 0
    """From the start of its first frame to the end of its last."""
    sound_channels: int = 0
    sample_rate: int = 0
    sound_bit_rate: int = 0

    @property
    def has_camera_data(self) -> bool:
        return CAMERA in self.facts


def read_traits(data: bytes) -> Traits:
    """Read a picture file's traits. It fails as `decode` does."""
    picture = decode(data)
    image = _opened(data)
    tables = getattr(image, "quantization", None)
    return Traits(
        _encoding(data, picture, image),
        _bits(data, image),
        has_colour=_has_colour(picture),
        has_transparency=picture.alpha is not None,
        quantisation=sum(tables[min(tables)]) if tables else None,
        facts=_digests([*authored_tags(data, image), *embedded_parts(data, image)]),
    )


def read_streamed_traits(whole: sequences.FrameRef, hash: str) -> Traits:
    """Read the traits of a video or a PDF. A part that can't be compared equals no other file's."""
    poster = decode(whole)
    with reading(), sequences.opened(whole.file) as (_, reader):
        if reader is None:
            raise UnreadablePictureError("It is neither a video nor a document.")
        parts, codec, bits = reader.inventory()
        facts = _digests((kind, hash if text is None else text) for kind, text in parts)
        found = Traits(Encoding.LOSSY, bits, _has_colour(poster), False, None, facts, codec=codec)
        return _with_timing(found, reader) if isinstance(reader, VideoReader) else found


def _with_timing(traits: Traits, video: VideoReader) -> Traits:
    rate, (channels, sample_rate, bit_rate) = video.frame_rate or 1, video.sound or (0, 0, 0)
    first, end = video.at(0).time, video.facts.duration or MAX_HOURS * 3600
    last = max((each.time for each in video.frames_around(end)), default=first)
    return replace(
        traits,
        frame_rate=rate,
        seconds=last - first + 1 / rate,
        sound_channels=channels,
        sample_rate=sample_rate,
        sound_bit_rate=bit_rate,
    )


def _digests(parts: Iterable[tuple[str, str | bytes]]) -> dict[str, list[str]]:
    facts = defaultdict(set)
    for kind, value in parts:
        data = value.encode(errors="backslashreplace") if isinstance(value, str) else value
        facts[kind].add(hashlib.sha256(data).hexdigest()[:16])
    return {kind: sorted(digests) for kind, digests in facts.items()}


def _has_colour(picture: Bitmap) -> bool:
    small = cv2.resize(picture.rgb, (128, 128), interpolation=cv2.INTER_AREA)
    return bool(np.ptp(small, axis=2).max() > _GREY_LEVELS)


def _opened(data: bytes) -> Image.Image | None:
    """Return the file as Pillow sees it, if Pillow knows its format."""
    try:
        image = Image.open(io.BytesIO(data))
        getattr(image, "text", None)  # A PNG's text may follow its pixels, so this reads it all.
        getattr(image, "n_frames", None)
    except (OSError, SyntaxError, ValueError, TypeError, EOFError):
        return None
    return image


def _encoding(data: bytes, picture: Bitmap, image: Image.Image | None) -> Encoding:
    decoder = picture.decoder.partition(":")[0]
    if decoder in {RAW.name, "photoshop"}:
        return Encoding.MASTER
    if decoder in {"heif", "jpeg-xl", "jpeg-2000"}:
        return Encoding.MODERN
    if decoder == "tiff" and image is None:  # Samples or channels that few programs can keep.
        return Encoding.MASTER
    is_lossy = (
        decoder == "jpeg"
        or (decoder == "webp" and b"VP8L" not in data)
        or (image is not None and "jpeg" in str(image.info.get("compression")))
    )
    return Encoding.LOSSY if is_lossy else Encoding.LOSSLESS


def _bits(data: bytes, image: Image.Image | None) -> int:
    """Return the bit depth. Pillow's mode doesn't tell, since it reads 16-bit colour as 8-bit."""
    if image is None:
        return 8
    if image.mode in {"1", "P"}:
        return 1 if image.mode == "1" else _PALETTE_BITS
    if image.format == "PNG":
        return data[24]
    if image.format == "TIFF":
        return int(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)))
    if image.format == "PPM" and re.match(rb"P[2356](\s+(#.*\s+)*\d+){2}\s+\d{4}", data):
        return 16
    if image.format == "AVIF" and (stated := re.search(rb"pixi\0{4}.(.)", data, re.DOTALL)):
        return stated[1][0]
    return int(image.info.get("bit_depth", 16 if image.mode[0] in "IF" else 8))
