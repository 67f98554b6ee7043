"""This module defines what the readers of videos and of documents offer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol

from lookalike.arrays import Floats, Pixels
from lookalike.errors import InvalidInputError, TooLargeError, UnreadablePictureError
from lookalike.media.decoders import Frame, Request
from lookalike.media.metadata import Stated
from lookalike.pictures import Position

MAX_HOURS = 12
MAX_PAGES = 10_000
SKETCH_SIZE = 64, 36
_CLEAR_CONTRAST = 20
_POSTER_SECONDS, _POSTER_SHARES = (0, 1, 3), (0.1, 0.25, 0.5, 0.75)
_ROUNDING = 0.001
"""Times are stored in milliseconds."""


class Kind(StrEnum):
    PICTURE = "picture"
    VIDEO = "video"
    DOCUMENT = "document"


@dataclass(frozen=True)
class Facts:
    """Facts are what a sequence's header says. Making them refuses a file that is past a limit."""

    kind: Kind
    duration: float | None = None
    """In seconds. Some videos don't state it."""
    pages: int | None = None
    has_sound: bool = False
    stated: Stated = field(default_factory=Stated)

    def __post_init__(self) -> None:
        if (self.duration or 0) > MAX_HOURS * 3600:
            raise TooLargeError(f"The video is longer than the limit of {MAX_HOURS} hours.")
        if (self.pages or 0) > MAX_PAGES:
            raise TooLargeError(f"The document has more than the limit of {MAX_PAGES:,} pages.")


Part = tuple[str, str | None]
"""What a part of a file is in plain words, and its value; None if it can't be compared."""


class Inventory(NamedTuple):
    """An Inventory lists what a file holds besides the pictures that it shows."""

    parts: list[Part]
    codec: str = ""
    bits: int = 8


class Sound(NamedTuple):
    channels: int
    sample_rate: int
    bit_rate: int
    """It is 0 if the file doesn't say."""


class Reader(ABC):
    facts: Facts
    damage: str | None = None
    """What it has found wrong with the file so far."""

    @property
    @abstractmethod
    def poster(self) -> Position:
        """Return the position of the picture that stands for the whole file."""

    @abstractmethod
    def frame(self, position: Position, request: Request) -> Frame: ...

    @abstractmethod
    def close(self) -> None: ...

    def inventory(self) -> Inventory:
        """List the parts of a streamed file. Those of any other are read as a picture's are."""
        return Inventory([])


class TimedFrame(Protocol):
    @property
    def time(self) -> float: ...

    def sketch(self) -> Pixels:
        """Return it in grey, at SKETCH_SIZE."""

    def frame(self, request: Request) -> Frame: ...


class VideoReader(Reader):
    seconds_at_once: float = 120
    """How much of it takes a few seconds to decode."""
    reached: float = 0
    """Up to which second it has found data. The sound may go on after the last frame."""
    frame_rate: float | None = None
    """None for an animation."""
    sound: Sound | None = None
    """Its first sound track."""
    guesses_matrix: bool = False
    """Whether the file leaves open if its colours are coded by BT.601 or by BT.709."""

    def samples(self, start: float, seconds: float, rate: int, *, mixed: bool) -> Floats:
        """Return a stretch of its sound, with a row for each channel or one for all."""
        raise InvalidInputError("It has no sound.")

    @abstractmethod
    def frames_around(self, time: float, *, every: bool = True) -> Iterator[TimedFrame]:
        """Yield the frames from some point before a time. Unless `every`, a few may be skipped."""

    def at(self, time: float) -> TimedFrame:
        """Return the frame that shows at a time."""
        shown = None
        for frame in self.frames_around(time):
            if frame.time > time + _ROUNDING:
                return shown or frame
            if (shown := frame).time >= time - _ROUNDING:
                break
        if shown is None:
            raise UnreadablePictureError("The video is damaged: no frame of it can be decoded.")
        return shown

    @cached_property
    def poster(self) -> Position:
        """Return an early frame that shows something, since many clips start in black."""
        later = (share * (self.facts.duration or 0) for share in _POSTER_SHARES)
        contrasts: dict[float, float] = {}
        for frame in map(self.at, (*_POSTER_SECONDS, *later)):
            contrasts[frame.time] = float(frame.sketch().std())
            if contrasts[frame.time] >= _CLEAR_CONTRAST:
                break
        return Position(time=max(contrasts, key=contrasts.__getitem__))

    def frame(self, position: Position, request: Request) -> Frame:
        if position.time is None:
            raise InvalidInputError("A video has no pages. Give a time.")
        shown, end = self.at(position.time), self.facts.duration or self.reached
        # Some files have frames after the length that they state.
        if position.time > max(end, self.reached, shown.time) + 1:
            raise InvalidInputError(f"The video ends at {end:g} seconds.")
        return shown.frame(request)


class DocumentReader(Reader):
    @property
    def poster(self) -> Position:
        return Position(page=1)

    @abstractmethod
    def page(self, number: int, request: Request) -> Frame:
        """Draw a page. They count from 1."""

    def text(self, number: int) -> str:
        return ""

    def frame(self, position: Position, request: Request) -> Frame:
        if position.page is None:
            raise InvalidInputError("A document has no times. Give a page.")
        if position.page > (self.facts.pages or 0):
            raise InvalidInputError(f"The document ends at page {self.facts.pages}.")
        return self.page(position.page, request)
