"""This module has the paper's steps VI and VII: 22 features of the posed shape, free of size."""

import math

import cv2
import numpy as np

from lookalike.arrays import Floats
from lookalike.methods.legendre.silhouette import outline_points

# Each feature's typical spread among shapes, which puts them all on one scale.
SCALES = {
    "Area": 0.7,
    "Figure aspect": 0.25,
    "Roundness": 0.2,
    "Compactness": 0.2,
    "Elongation": 0.25,
    "Centre of gravity": 0.12,
    "Perimeter": 3.5,
    **{f"Largest radius, quadrant {quadrant}": 0.3 for quadrant in "1234"},
    "Largest radius": 0.3,
    **{f"Smallest radius, quadrant {quadrant}": 0.25 for quadrant in "1234"},
    "Smallest radius": 0.25,
    "Mean radius": 0.2,
    **dict.fromkeys(("X1", "X2", "Y1", "Y2"), 0.3),
}
NAMES = tuple(SCALES)
ELONGATION = NAMES.index("Elongation")

_QUADRANT_SIGNS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_THINNEST = 3.0  # Without a cap, this one feature would decide every match of a line drawing.


def shape_features(posed: Floats) -> Floats:
    """Return the features in the order of NAMES. Quadrants go anticlockwise from the top right."""
    outlines = outline_points((posed >= posed.max() / 2).view(np.uint8))
    x, y = (np.concatenate(outlines) - (len(posed) - 1) / 2).T * [[1], [-1]]
    radii = np.hypot(x, y)
    # A diagonal step covers more outline than a straight one.
    steps = np.concatenate([np.hypot(*(np.roll(line, 1, 0) - line).T) for line in outlines]) + 1e-6
    mean_radius = np.average(radii, weights=steps)
    perimeter = sum(cv2.arcLength(cv2.approxPolyDP(line, 1, True), True) for line in outlines)
    perimeter += math.pi * len(outlines)  # Contours run through pixel centres, half a pixel in.

    moments = cv2.moments(posed)
    area = moments["m00"]
    extents = np.array([x.max(), -x.min(), y.max(), -y.min()]) + 0.5
    right, left, up, down = extents
    quadrants = [radii[(x * east > 0) & (y * north > 0)] for east, north in _QUADRANT_SIGNS]
    largest = [quadrant.max(initial=0) for quadrant in quadrants]
    smallest = [quadrant.min() if len(quadrant) else 0 for quadrant in quadrants]
    return np.array(
        [
            area / mean_radius**2,
            (up + down) / (right + left),
            area / (math.pi * radii.max() ** 2),
            4 * math.pi * area / perimeter**2,
            1 - math.sqrt(max(moments["mu02"], 0) / max(moments["mu20"], 1e-9)),
            math.hypot(right - left, up - down) / 2 / mean_radius,
            perimeter / mean_radius,
            *np.array([*largest, radii.max(), *smallest, radii.min()]) / mean_radius,
            min(mean_radius / math.sqrt(area), _THINNEST),
            *extents / mean_radius,
        ]
    )


def mirrored_order(left_right: bool, up_down: bool) -> list[int]:
    """Return where each feature of the mirrored shape is found among the original's."""
    order = list(range(len(NAMES)))
    across, down = (-1 if left_right else 1), (-1 if up_down else 1)
    quadrants = [_QUADRANT_SIGNS.index((x * across, y * down)) for x, y in _QUADRANT_SIGNS]
    for name in ("Largest radius, quadrant 1", "Smallest radius, quadrant 1"):
        first = NAMES.index(name)
        order[first : first + 4] = [first + quadrant for quadrant in quadrants]
    for name, step in (("X1", across), ("Y1", down)):
        first = NAMES.index(name)
        order[first : first + 2] = order[first : first + 2][::step]
    return order
