"""This module defines a shape's vector, and the distance that the index estimates from it.

Each shape has two outlines: as it is, and closed. Two shapes are as near as the nearer pair.
"""

import itertools
from typing import NamedTuple, Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Pixels
from lookalike.methods.contour import heights, outlines
from lookalike.methods.contour.heights import SPECTRUM
from lookalike.methods.contour.outlines import POINTS
from lookalike.methods.legendre import descriptor as legendre
from lookalike.methods.legendre import silhouette
from lookalike.pictures import Bitmap

UNIT = 2048
"""What 1 is stored as, in 16 bits."""
_SIZES = (legendre.COMPARED, 2 * SPECTRUM, legendre.COMPARED, 2 * POINTS * 2, 1)
_STARTS = tuple(itertools.accumulate(_SIZES, initial=0))
SPECTRA_START, DIMENSIONS = _STARTS[1], _STARTS[-1]
SPECTRUM_WEIGHT, REGION_WEIGHT = 0.45, 0.18
"""They make the estimate a little more than the aligned distance usually proves to be."""
FILLING_COST = 0.5
"""Of reading a line drawing as the area that it encloses, in units of the Legendre distance."""
_WIDER_THAN_A_PEN = np.ones((15, 15), np.uint8)
_MAX_GRAIN, _MAX_INK = 6, 0.12


class Shapes(NamedTuple):
    """Shapes holds the parts of one vector, or with a leading axis, of several."""

    region: Floats
    """The `legendre` method's numbers, which see holes and separate parts."""
    spectra: Floats
    """(2, SPECTRUM)."""
    filled: Floats
    """The same as `region`, except for a line drawing."""
    outlines: Floats
    """(2, POINTS, 2)."""
    clutter: Floats

    @classmethod
    def unpack(cls, vectors: Array) -> Self:
        numbers, lead = vectors * np.float32(1 / UNIT), vectors.shape[:-1]
        region, spectra, filled, points, clutter = np.split(numbers, _STARTS[1:-1], axis=-1)
        spectra, points = spectra.reshape(*lead, 2, SPECTRUM), points.reshape(*lead, 2, POINTS, 2)
        return cls(region, spectra, filled, points, clutter[..., 0])

    def readings(self) -> list[tuple[Floats, float]]:
        """Return the regions that one query may stand for, each with its cost."""
        is_drawing = not np.array_equal(self.region, self.filled)
        return [(self.region, 0), *([(self.filled, FILLING_COST)] if is_drawing else [])]


def find(picture: Bitmap, threshold: float | None) -> tuple[Pixels, float]:
    """Return the silhouette and its clutter. A drawing in uneven light is evened out first."""
    found = legendre.silhouette_of(picture, threshold)
    if found.clutter > silhouette.MAX_CLUTTER and threshold is None:
        grey = found.grey
        even = cv2.divide(
            grey, cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _WIDER_THAN_A_PEN), scale=255
        )
        ink = silhouette.binarise(even, None)
        if 0 < ink.mean() < _MAX_INK and even.std(where=ink == 0) < _MAX_GRAIN:
            lines = silhouette.drop_specks(ink)
            if outlines.enclosed_by(outlines.rescaled(lines)) is not None:
                return lines, 0
    return found.shape, found.clutter


def describe(picture: Bitmap, threshold: float | None) -> Array:
    found, clutter = find(picture, threshold)
    plain = legendre.silhouette_of(picture, threshold)
    region = filled = plain.compared if found is plain.shape else legendre.compared(found)
    shape = outlines.rescaled(outlines.bridged(found, picture.visible))
    if (area := outlines.enclosed_by(shape)) is not None:
        shape, filled = area, legendre.compared(area)
    both = np.stack([outlines.outline(shape), outlines.outline(outlines.closed(shape))])
    spectra = list(map(heights.spectrum, heights.height_functions(both)))
    numbers = np.r_[region, *spectra, filled, both.ravel(), clutter]
    stored: Array = np.rint(UNIT * numbers).clip(-(2**15), 2**15 - 1).astype(np.int16)
    return stored


def region_distances(query: Shapes, regions: Floats) -> Floats:
    """Return the distances from one shape to each of (n, 113) regions."""
    nearest: Floats = np.min(
        [legendre.distances(reading, regions) + cost for reading, cost in query.readings()], axis=0
    )
    return nearest


def estimates(query: Shapes, shapes: Shapes) -> Floats:
    """Estimate the distances from one shape to several. The compiled scan gives the same."""
    spectral = np.linalg.norm(shapes.spectra - query.spectra, axis=2).min(axis=1)
    total: Floats = SPECTRUM_WEIGHT * spectral + REGION_WEIGHT * region_distances(
        query, shapes.region
    )
    return total


def pairwise_estimates(shapes: Shapes, regional: Floats) -> Floats:
    """Return (n, n) estimates, given the distances between the shapes' regions."""
    both = [legendre.euclidean(spectra, spectra) for spectra in np.moveaxis(shapes.spectra, 1, 0)]
    total: Floats = SPECTRUM_WEIGHT * np.minimum(*both) + REGION_WEIGHT * regional
    return total
