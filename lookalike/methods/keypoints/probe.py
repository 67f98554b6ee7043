"""A probe is a query in the form in which it is compared with other pictures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.media.decoding import WORKING_SIDE
from lookalike.media.figures import figures_on
from lookalike.methods.keypoints.agreement import is_graphic
from lookalike.methods.keypoints.detection import detect, detect_evenly, detect_within
from lookalike.methods.keypoints.differences import FINE_SIDE, agreeing_area
from lookalike.methods.keypoints.overlay import detail, resized, resized_mask
from lookalike.methods.keypoints.points import Points
from lookalike.pictures import Bitmap, Box

SIDE = 2 * WORKING_SIDE
"""A query is seen larger, since the picture that is sought may be a small part of it."""
ENOUGH_POINTS = 20
"""A query with fewer may well miss its source."""
_LARGE_SIDE = 560
_POINTS = 1000
_PROBES = 8
_OPAQUE = 240
_SMALL_FIGURE = 0.25


def grey_of(picture: Bitmap) -> Pixels:
    return np.asarray(cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY))


@dataclass(frozen=True, eq=False)
class Probe:
    grey: Pixels
    points: Points
    visible: Mask | None = None
    larger: Callable[[], Pixels] | None = None
    """Reads it again in grey, at the size at which small print is compared."""
    opaque: Mask | None = None
    """Where it isn't transparent, as a logo is around its edge. None stands for everywhere."""
    clip: Mapping[float, "Probe"] = field(default_factory=dict)
    """If the query is a video, a few of its frames, by their times."""

    @classmethod
    def of(cls, picture: Bitmap) -> Self:
        grey, visible = grey_of(picture), picture.visible
        opaque = None if picture.alpha is None else picture.alpha >= _OPAQUE
        if max(grey.shape) < _LARGE_SIDE:
            found = [detect(grey, _POINTS, visible, is_query=True)]
        else:
            figures = _small_figures(grey)
            found = [detect_within(grey, box, _POINTS // len(figures), visible) for box in figures]
            found.append(detect_evenly(grey, 2 * _POINTS, visible))
        rows = np.concatenate([Points.of(each, _PROBES).rows for each in found])
        return cls(grey, Points(rows), visible, opaque=opaque)

    @classmethod
    def of_stored(cls, grey: Pixels, features: Array) -> Self:
        """Make a probe from stored points, which is quicker and enough for a whole picture."""
        return cls(grey, Points(features))

    def shrunk_to(self, side: int) -> Self:
        """Return it with only the points that a copy of this longer side would have."""
        scale = side / max(self.grey.shape)
        visible = None if self.visible is None else resized_mask(self.visible, scale)
        grey = resized(self.grey, scale)
        return type(self)(grey, Points.of(detect(grey, _POINTS, visible), _PROBES), visible)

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


def _small_figures(grey: Pixels) -> list[Box]:
    """Return the photos on a page or a screen that would get too few points as a part of it."""
    figures = figures_on(grey[..., None]) if is_graphic(grey) else []
    return [box for box in figures if box.area < _SMALL_FIGURE]
