"""A probe is a query in the form in which it is compared with other pictures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.keypoints.detection import detect, detect_evenly
from lookalike.methods.keypoints.differences import FINE_SIDE, agreeing_area
from lookalike.methods.keypoints.overlay import detail, shrunk
from lookalike.methods.keypoints.points import Points
from lookalike.pictures import Bitmap

SIDE = 2 * WORKING_SIDE
"""A query is seen larger, since the picture that is sought may be a small part of it."""
_POINTS = 1000
_PROBES = 8


def grey_of(picture: Bitmap) -> Pixels:
    return np.asarray(cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY))


@dataclass(frozen=True, eq=False)
class Probe:
    grey: Pixels
    points: Points
    visible: Mask | None = None
    larger: Callable[[], Pixels] | None = None
    """Reads it again in grey, at the size at which small print is compared."""

    @classmethod
    def of(cls, picture: Bitmap) -> Self:
        grey, visible = grey_of(picture), picture.visible
        scale = WORKING_SIDE / max(grey.shape)
        if scale > 0.8:
            return cls(grey, Points.of(detect(grey, _POINTS, visible), _PROBES), visible)
        seen = None if visible is None else shrunk(visible.view(np.uint8) * 255, scale) == 255
        coarse = detect(shrunk(grey, scale), _POINTS // 2, seen)
        coarse = replace(
            coarse, places=(coarse.places + 0.5) / scale - 0.5, sizes=coarse.sizes / scale
        )
        found = coarse, detect_evenly(grey, 3 * _POINTS // 2, visible)
        return cls(
            grey, Points(np.concatenate([Points.of(each, _PROBES).rows for each in found])), visible
        )

    @classmethod
    def of_stored(cls, grey: Pixels, features: Array) -> Self:
        """Make a probe from stored points, which is quicker and enough for a whole picture."""
        return cls(grey, Points(features))

    def with_larger(self, read: Callable[[int], Bitmap]) -> Self:
        """Return it with a way to see more. `read` decodes the query at a given longer side."""
        if max(self.grey.shape) < SIDE:
            return self
        return replace(self, larger=cache(lambda: grey_of(read(FINE_SIDE))))

    @cached_property
    def detail(self) -> Floats:
        return detail(self.grey) if self.visible is None else detail(self.grey) * self.visible

    @cached_property
    def detailed_area(self) -> float:
        """Count the pixels that a perfect copy would agree in. Blank paper has none."""
        return agreeing_area(self.detail, self.grey, np.ones(self.grey.shape, bool)) + 1

    @cached_property
    def mirrored(self) -> Points:
        return self.points.mirrored()
