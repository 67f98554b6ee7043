"""These classes hold the pictures that are compared, and compute each overlay of them only once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.methods.keypoints.agreement import is_graphic
from lookalike.methods.keypoints.alignment import mapped
from lookalike.methods.keypoints.overlay import Overlay, corners, shrunk

_INK_LEVELS, _MORE_INK = 60, 1.05


class FileUnavailableError(Exception):
    """A comparison needs a file that can't be read just now."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A Subject is one of the two pictures in a comparison."""

    rgb: Pixels
    """Its thumbnail."""
    area: int
    """How many pixels its file has."""
    taken: str
    larger: Callable[[], Pixels]
    """Reads it in grey from its file, and raises `FileUnavailableError` if it can't."""
    exposure: Callable[[], Mapping[str, str]]
    """Reads the camera's notes that tell two shots of one second apart, or raises that too."""

    @cached_property
    def grey(self) -> Pixels:
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY))


@dataclass(frozen=True, eq=False)
class AlignedPair:
    """An AlignedPair is two pictures, with the homography from one's thumbnail to the other's."""

    one: Subject
    other: Subject
    matrix: Array
    visible: Mask | None = None
    """The pixels of `one` that take part in `overlay`; by default, all."""

    def reversed(self) -> "AlignedPair":
        return AlignedPair(self.other, self.one, np.linalg.inv(self.matrix))

    @cached_property
    def view(self) -> float:
        """Return how much of the scene `one` shows, if `other` shows 1."""
        outline = mapped(self.matrix, corners(self.one.grey)).astype(np.float32)
        return float(cv2.contourArea(outline) / self.other.grey.size)

    @cached_property
    def overlay(self) -> Overlay | None:
        """Return the part that they share, in grey; None if that is too small."""
        return Overlay.of(self.one.grey, self.other.grey, self.matrix, self.visible)

    @cached_property
    def is_graphic(self) -> bool:
        """Tell whether `other` looks like a page or a screen, where they overlap."""
        return self.overlay is not None and is_graphic(self.overlay.other)

    @cached_property
    def has_paler_print(self) -> bool:
        """Tell whether one of two pages has less ink, so that only their files can be compared."""
        if not ((overlay := self.overlay) and self.is_graphic):
            return False
        ones, others = overlay.query[overlay.shared], overlay.other[overlay.shared]
        less, more = sorted(255 - each.mean() for each in (ones, others))
        return bool(np.ptp(others) > _INK_LEVELS and more > _MORE_INK * less)

    def shared_colours(self, across: int) -> tuple[Floats, Floats]:
        """Return both pictures' colours in the same patches, of which so many lie across."""
        if (overlay := self._colour_overlay) is None:
            return np.empty((0, 3), np.float32), np.empty((0, 3), np.float32)
        scale = across / max(overlay.other.shape)
        inside = shrunk(overlay.shared.view(np.uint8) * 255, scale) == 255
        ones, others = (shrunk(each, scale)[inside] for each in (overlay.query, overlay.other))
        return ones.astype(np.float32), others.astype(np.float32)

    @cached_property
    def _colour_overlay(self) -> Overlay | None:
        return Overlay.of(self.one.rgb, self.other.rgb, self.matrix)
