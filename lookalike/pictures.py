"""This module defines a decoded picture, and the boxes that select parts of one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from lookalike.arrays import Mask, Pixels
from lookalike.errors import InvalidInputError

MAX_IGNORED_BOXES = 50


@dataclass(frozen=True)
class Box:
    """A Box is a rectangle, in fractions of the upright picture."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise InvalidInputError(
                f"The box {self} must lie between 0 and 1, with left < right and top < bottom."
            )

    def __str__(self) -> str:
        return f"{self.left},{self.top},{self.right},{self.bottom}"

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            left, top, right, bottom = map(float, text.split(","))
        except ValueError:
            raise InvalidInputError(
                f"A box is four fractions, left,top,right,bottom, such as 0,0,0.5,1; got {text!r}."
            ) from None
        return cls(left, top, right, bottom)

    def in_pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Return the bounds of every pixel that the box touches, and of at least one."""
        # Rounded first, so that 0.3 * 10 doesn't spill into the next pixel.
        left = min(math.floor(round(self.left * width, 6)), width - 1)
        top = min(math.floor(round(self.top * height, 6)), height - 1)
        right = max(math.ceil(round(self.right * width, 6)), left + 1)
        bottom = max(math.ceil(round(self.bottom * height, 6)), top + 1)
        return left, top, right, bottom


@dataclass(frozen=True)
class Selection:
    """A Selection is the part of a picture to search by. Boxes refer to the uncropped picture."""

    crop: Box | None = None
    ignore: tuple[Box, ...] = ()

    def __post_init__(self) -> None:
        if len(self.ignore) > MAX_IGNORED_BOXES:
            raise InvalidInputError(f"At most {MAX_IGNORED_BOXES} boxes can be ignored.")

    @classmethod
    def parse(cls, crop: str | None, ignore: Iterable[str]) -> Self:
        return cls(Box.parse(crop) if crop else None, tuple(map(Box.parse, ignore)))


WHOLE = Selection()


@dataclass(frozen=True, eq=False)
class Bitmap:
    """A Bitmap holds upright sRGB pixels at the working size."""

    rgb: Pixels
    """(height, width, 3), with transparent parts laid on a contrasting ground."""
    alpha: Pixels | None = None
    """(height, width); None when the picture is opaque."""
    visible: Mask | None = None
    """(height, width); None when nothing is ignored. Ignored pixels are a constant grey."""
    full_size: tuple[int, int] = (0, 0)
    """Width and height of the upright original."""
    media_type: str = ""
    decoder: str = ""
    """The name and the version of the one that read it."""
