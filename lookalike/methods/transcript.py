"""This module defines the text that was read in a picture, and how it is stored as features."""

import json
import zlib
from dataclasses import astuple, dataclass
from typing import Self, TypeAlias

import numpy as np

from lookalike.arrays import Array

Point: TypeAlias = tuple[float, float]
Outline: TypeAlias = tuple[Point, ...]
"""Four corners in fractions of the picture, clockwise from the top left of the text as it reads."""


@dataclass(frozen=True)
class Line:
    """A Line is a stretch of text that stands together."""

    text: str
    outline: Outline
    edges: tuple[float, ...]
    """Where each character begins, and where the last one ends, in fractions of its length."""
    starts_row: bool = True
    """False if it stands beside the line before it, as a price does beside its article."""

    def outline_of(self, start: int, stop: int) -> Outline:
        """Return the outline of some of its characters."""
        corners = np.array(self.outline)
        starts, ends = corners[[0, 0, 3, 3]], corners[[1, 1, 2, 2]]
        shares = np.take(self.edges, [start, stop, stop, start])[:, None]
        return outline_from(starts + shares * (ends - starts))


@dataclass(frozen=True)
class Transcript:
    """A Transcript has the lines of one picture, frame or page, in the order of reading."""

    lines: tuple[Line, ...] = ()
    size: tuple[int, int] = (1, 1)
    """The width and height at which it was read."""

    @property
    def text(self) -> str:
        """Return its lines, with one character between each and the next."""
        return "".join(("\n" if each.starts_row else " ") + each.text for each in self.lines)[1:]

    def outlines_of(self, start: int, stop: int) -> list[Outline]:
        """Return the outlines of a span of `text`, one for each line that it touches."""
        found, offset = [], 0
        for line in self.lines:
            first, last = max(start - offset, 0), min(stop - offset, len(line.text))
            if first < last:
                found.append(line.outline_of(first, last))
            offset += len(line.text) + 1
        return found

    def to_features(self) -> Array:
        """Return it as a column of bytes, which is empty if nothing was read."""
        data = json.dumps(astuple(self), separators=(",", ":")).encode()
        return np.frombuffer(zlib.compress(data) if self.lines else b"", np.uint8).reshape(-1, 1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """Return the stored transcript. It has no lines if the bytes are empty or damaged."""
        try:
            rows, (width, height) = json.loads(zlib.decompress(stored))
        except zlib.error:
            return cls()
        lines = (
            Line(text, tuple(map(tuple, outline)), tuple(edges), starts_row)
            for text, outline, edges, starts_row in rows
        )
        return cls(tuple(lines), (width, height))


def outline_from(corners: Array) -> Outline:
    return tuple((round(x, 5), round(y, 5)) for x, y in corners.tolist())
