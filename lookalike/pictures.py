"""This module defines a decoded picture, and the boxes and positions that select one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from lookalike.arrays import Mask, Pixels
from lookalike.errors import InvalidInputError

MAX_IGNORED_BOXES = 50
_MAX_POSITION = 10**6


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

    @classmethod
    def of(cls, given: "Box | str | Iterable[float]") -> "Box":
        """Return a box that is given as one, as text, or as its four sides."""
        if isinstance(given, Box):
            return given
        is_sides = isinstance(given, Iterable) and not isinstance(given, str)
        return cls.parse(",".join(map(str, given)) if is_sides else str(given))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def grown(self, share: float) -> "Box":
        """Return it with this share of its size added on each side, as far as the picture goes."""
        across, down = share * self.width, share * self.height
        left, top = max(self.left - across, 0), max(self.top - down, 0)
        return Box(left, top, min(self.right + across, 1), min(self.bottom + down, 1))

    def holds(self, other: "Box") -> bool:
        is_across = self.left <= other.left and other.right <= self.right
        return is_across and self.top <= other.top and other.bottom <= self.bottom

    def relative_to(self, outer: "Box") -> "Box":
        """Return its part within another box, in fractions of that one."""
        left, right = ((each - outer.left) / outer.width for each in (self.left, self.right))
        top, bottom = ((each - outer.top) / outer.height for each in (self.top, self.bottom))
        return Box(max(left, 0), max(top, 0), min(right, 1), min(bottom, 1))

    def within(self, outer: "Box | None") -> "Box":
        """Turn a box in a part of a picture into one in the whole. It undoes `relative_to`."""
        if outer is None:
            return self
        left, right = (outer.left + each * outer.width for each in (self.left, self.right))
        top, bottom = (outer.top + each * outer.height for each in (self.top, self.bottom))
        return Box(left, top, min(right, 1), min(bottom, 1))

    def in_pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Return the bounds of every pixel that the box touches, and of at least one."""
        # Rounded first, so that 0.3 * 10 doesn't spill into the next pixel.
        left = min(math.floor(round(self.left * width, 6)), width - 1)
        top = min(math.floor(round(self.top * height, 6)), height - 1)
        right = max(math.ceil(round(self.right * width, 6)), left + 1)
        bottom = max(math.ceil(round(self.bottom * height, 6)), top + 1)
        return left, top, right, bottom


@dataclass(frozen=True)
class Position:
    """A Position is a moment of a video, or else a page of a document."""

    time: float | None = None
    """In seconds."""
    page: int | None = None
    """From 1."""

    def __post_init__(self) -> None:
        if (self.time is None) == (self.page is None):
            raise InvalidInputError("Give either a time or a page.")
        if not 0 <= (self.time or 0 if self.page is None else self.page - 1) < _MAX_POSITION:
            raise InvalidInputError("A time is in seconds from 0, and pages count from 1.")

    def __str__(self) -> str:
        if self.time is None:
            return f"page {self.page}"
        minutes, seconds = divmod(int(self.time + 0.5), 60)
        if minutes < 60:
            return f"{minutes}:{seconds:02}"
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    @classmethod
    def of(cls, time: float | None, page: int | None) -> Self | None:
        """Return the position, or None if neither is given."""
        return None if time is None and page is None else cls(time, page)


@dataclass(frozen=True)
class Selection:
    """A Selection is the part of a picture to search by. Boxes refer to the uncropped picture.

    A box may also be given as its left, top, right and bottom sides.
    """

    crop: Box | None = None
    ignore: tuple[Box, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "crop", None if self.crop is None else Box.of(self.crop))
        object.__setattr__(self, "ignore", tuple(map(Box.of, self.ignore)))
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
    time: float | None = None
    """Where it lies in its video, if it is a frame."""
    duration: float | None = None
    """How long that video is, if it says."""
