"""This module defines the `contour` method."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.flat import FlatReader, Scan, one_by_one, squared_distances
from lookalike.methods.base import Advice, Method, Options
from lookalike.methods.contour import alignment, descriptor, explaining
from lookalike.methods.contour.descriptor import (
    DIMENSIONS,
    REGION_WEIGHT,
    SPECTRA_START,
    SPECTRUM_WEIGHT,
    UNIT,
    Shapes,
)
from lookalike.methods.contour.heights import SPECTRUM
from lookalike.methods.explanation import Explanation
from lookalike.methods.legendre.method import THRESHOLD, advice_on_clutter, pose_scan
from lookalike.pictures import Bitmap


class Contour(Method):
    name = "contour"
    title = "Outline"
    good_for = "silhouettes, logos, parts, leaves and sketches, even bent or mirrored"
    shape = (DIMENSIONS,)
    dtype = np.int16
    by_default = True
    compares_shapes = True
    options = (THRESHOLD,)
    refiner = alignment.Alignment()
    reranks_by_default = True
    poor_distance = 0.45

    def describe(self, picture: Bitmap) -> Array:
        return descriptor.describe(picture, None)

    def describe_with(self, picture: Bitmap, options: Options) -> Array:
        return descriptor.describe(picture, options.get(THRESHOLD.name))

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        return descriptor.estimates(Shapes.unpack(query), Shapes.unpack(np.asarray(features)))

    def pairwise_distances(self, features: FeatureBatch) -> Floats:
        return alignment.pairwise_distances(Shapes.unpack(np.asarray(features)))

    def index(self) -> IndexReader:
        return FlatReader(one_by_one(self._kernel), DIMENSIONS, self.dtype)

    def _kernel(self, query: Array) -> Scan:
        ours = Shapes.unpack(query)
        scans = [(pose_scan(region, UNIT), cost) for region, cost in ours.readings()]

        def estimates(tiles: Array) -> Floats:
            regional = np.min([scan(tiles) + cost for scan, cost in scans], axis=0)
            squares = [
                squared_distances(tiles, UNIT * spectrum[None], SPECTRA_START + at * SPECTRUM)[0]
                for at, spectrum in enumerate(ours.spectra)
            ]
            spectral: Floats = np.sqrt(np.minimum(*squares))
            return np.asarray(SPECTRUM_WEIGHT / UNIT * spectral + REGION_WEIGHT * regional)

        return estimates

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        return Shapes.unpack(np.asarray(features)).spectra.reshape(-1, 2 * SPECTRUM)

    def advice(self, query: Array) -> Advice | None:
        return advice_on_clutter(float(Shapes.unpack(query).clutter))

    def preview(self, picture: Bitmap, options: Options) -> Array:
        return 255 * descriptor.find(picture, options.get(THRESHOLD.name))[0]

    def explain(self, query: Bitmap, match: Bitmap, options: Options) -> Explanation:
        asked, found = self.describe_with(query, options), self.describe(match)
        return explaining.explain(Shapes.unpack(asked), Shapes.unpack(found))
