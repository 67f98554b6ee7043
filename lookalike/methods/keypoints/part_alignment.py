"""This module finds where a query may lie in a region, if it is a small part of the picture.

Such a part has few of its picture's stored points, or none.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask, Pixels
from lookalike.methods.keypoints.alignment import align
from lookalike.methods.keypoints.detection import detect
from lookalike.methods.keypoints.overlay import detail, resized, resized_mask, scaling
from lookalike.methods.keypoints.points import Points

_TEMPLATE_SIZE = 22
"""The root of the area, in pixels, at which the query is slid over a region."""
_SIZES = np.geomspace(0.058, 0.27, 14)
"""The roots of the shares of a picture's area that are tried."""
_QUERY_SIDE, _REGION_SIDE = 128, 256
_POINTS = 400


@dataclass(frozen=True, eq=False)
class PartAligner:
    """A PartAligner guesses the mapping from a query's pixels to a region's, or returns None."""

    grey: Pixels
    visible: Mask | None
    origin: Array
    """The mapping from the query's own pixels to those of `grey`."""

    def by_template(self, region: Pixels, picture_area: int) -> Array | None:
        """Slide the upright query over the region at several sizes. It needs no points."""
        template, best, found = self._template, 0.0, None
        for size in _SIZES * picture_area**0.5:
            small = resized(region, _TEMPLATE_SIZE / size)
            if np.less(small.shape, template.shape).any():
                break
            fits = cv2.matchTemplate(detail(small), template, cv2.TM_CCORR_NORMED)
            _, fit, _, (x, y) = cv2.minMaxLoc(fits)
            if fit > best:
                onto = [[1, 0, x], [0, 1, y], [0, 0, 1]] @ scaling(self.grey.shape, template.shape)
                best, found = fit, scaling(small.shape, region.shape) @ onto @ self.origin
        return found

    def by_points(self, region: Pixels) -> Array | None:
        """Align points that are found afresh. The query may be turned, slanted or mirrored."""
        query, points = self._points
        large = resized(region, _REGION_SIDE / max(region.shape))
        if not (aligned := align(points, points.mirrored(), Points.of(detect(large, _POINTS)))):
            return None
        before, after = scaling(self.grey.shape, query.shape), scaling(large.shape, region.shape)
        return np.asarray(after @ aligned.matrix @ before @ self.origin)

    @cached_property
    def _template(self) -> Floats:
        return detail(*self._resized(_TEMPLATE_SIZE / self.grey.size**0.5))

    @cached_property
    def _points(self) -> tuple[Pixels, Points]:
        query, visible = self._resized(_QUERY_SIDE / max(self.grey.shape))
        return query, Points.of(detect(query, _POINTS, visible))

    def _resized(self, scale: float) -> tuple[Pixels, Mask | None]:
        visible = None if self.visible is None else resized_mask(self.visible, scale)
        return resized(self.grey, scale), visible
