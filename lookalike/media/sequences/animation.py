"""This module reads animated GIF, PNG, WebP and AVIF files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import numpy as np
from PIL import Image, ImageSequence

from lookalike.arrays import Pixels
from lookalike.media.decoders import Frame, Request
from lookalike.media.decoders.base import orientation_in
from lookalike.media.sequences.base import SKETCH_SIZE, Facts, Kind, TimedFrame, VideoReader
from lookalike.pictures import Position

_FAULTS = OSError, SyntaxError, ValueError, EOFError, IndexError
_TOO_BRIEF, _USUAL_DELAY = 10, 100
"""In milliseconds. Browsers show a frame for the second if it states the first, or less."""


def reader_of(file: IO[bytes]) -> VideoReader | None:
    with suppress(*_FAULTS):
        image = Image.open(file, formats=["GIF", "PNG", "WEBP", "AVIF"])
        if getattr(image, "is_animated", False):
            return _Animation(image)
    return None


class _Animation(VideoReader):
    def __init__(self, image: Image.Image) -> None:
        self._image, self.facts = image, Facts(Kind.VIDEO)

    @property
    def poster(self) -> Position:
        return Position(time=0)

    def close(self) -> None:
        self._image.close()

    def frames_around(self, time: float, *, every: bool = True) -> Iterator[TimedFrame]:
        """Yield the frames from the first, since each is drawn over those before it."""
        milliseconds = 0
        try:
            for image in ImageSequence.Iterator(self._image):
                yield _Frame(self._image, image.convert("RGBA"), round(milliseconds / 1000, 3))
                delay = image.info.get("duration", 0)
                milliseconds += delay if delay > _TOO_BRIEF else _USUAL_DELAY
        except _FAULTS:
            self.damage = "It is damaged, and can't be read to its end."


@dataclass(frozen=True)
class _Frame:
    file: Image.Image
    image: Image.Image
    time: float

    def sketch(self) -> Pixels:
        small = self.image.resize(SKETCH_SIZE, Image.Resampling.BOX)
        ground = Image.new("RGBA", SKETCH_SIZE, "grey")
        return np.asarray(Image.alpha_composite(ground, small).convert("L"))

    def frame(self, request: Request) -> Frame:
        request.admit(self.image.size)
        media_type, profile = Image.MIME[self.file.format or ""], self.file.info.get("icc_profile")
        orientation = orientation_in(self.file.getexif) if "exif" in self.file.info else 1
        return Frame(self.image.copy(), self.image.size, media_type, orientation, profile)
