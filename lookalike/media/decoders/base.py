"""This module defines what a decoder is asked, and what it answers."""

import io
from collections.abc import Callable
from dataclasses import dataclass

from PIL import ExifTags, Image

from lookalike.errors import TooLargeError, UnreadablePictureError
from lookalike.media.cicp import Cicp

MAX_PIXELS = 250_000_000
Image.MAX_IMAGE_PIXELS = None  # `Request.admit` checks every format alike.


@dataclass(frozen=True)
class Request:
    side: int
    """A decoder may skip detail, down to a picture of this longer side."""
    least_side: int
    """A stand-in that is much cheaper, such as a RAW file's preview, will do at this size."""
    pixels: int
    """How many there is memory for."""

    def admit(self, size: tuple[int, int], loaded: tuple[int, int] | None = None) -> None:
        """Refuse a picture that is too large. `loaded` is its size without skipped detail."""
        if size[0] * size[1] > MAX_PIXELS:
            raise TooLargeError(f"The picture has over {MAX_PIXELS // 10**6} megapixels.")
        width, height = loaded or size
        if width * height > self.pixels:
            raise MemoryError


@dataclass(frozen=True, eq=False)
class Frame:
    """A Frame is a file's first picture, as it is stored."""

    image: Image.Image
    """With at most eight bits a sample, and perhaps smaller than `size`."""
    size: tuple[int, int]
    media_type: str
    orientation: int = 1
    """As EXIF numbers them."""
    colour: bytes | Cicp | None = None
    """An ICC profile, or CICP codes. None is sRGB."""


@dataclass(frozen=True)
class Decoder:
    name: str
    version: int
    """Raise it when a file that it has read would give other pixels. Those are then redone."""
    load: Callable[[bytes, Request], Frame] | None = None

    @property
    def streams(self) -> bool:
        """Tell whether its files are never loaded whole. `media.sequences` reads them."""
        return self.load is None

    @property
    def key(self) -> str:
        return f"{self.name}:{self.version}"


def unsupported(kind: str) -> UnreadablePictureError:
    return UnreadablePictureError(f"Lookalike doesn't read {kind}. Convert it to another format.")


def opened(data: bytes, format: str) -> Image.Image:
    """Open a file with Pillow, and read only its header."""
    return Image.open(io.BytesIO(data), formats=[format])


def fit(size: tuple[int, int], side: int) -> tuple[int, int]:
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def orientation_in(exif: Callable[[], Image.Exif]) -> int:
    try:
        orientation = exif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, OSError):  # Sound pixels with broken metadata are common.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def exif_of(data: bytes) -> Image.Exif:
    (exif := Image.Exif()).load(data)
    return exif
