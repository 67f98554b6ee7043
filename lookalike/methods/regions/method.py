"""The `roi` method."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.flat import FlatReader, squared_distances
from lookalike.methods.base import Method, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.regions import explaining
from lookalike.methods.regions.descriptor import (
    BLOCKS,
    COLOUR_START,
    DIMENSIONS,
    FLAGS_START,
    Regions,
    distance,
)
from lookalike.methods.regions.features import COLOUR, FEATURES, for_learning
from lookalike.pictures import Picture


class Roi(Method):
    name = "roi"
    version = "1"
    title = "Object regions"
    good_for = "photos with similar colours and textures, even partly covered"
    shape = (DIMENSIONS,)
    by_default = True

    def describe(self, picture: Picture) -> Array:
        return Regions.of(picture).pack()

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        ours = Regions.unpack(query)
        return np.array([distance(ours, Regions.unpack(vector)) for vector in features])

    def index(self) -> IndexReader:
        return FlatReader(self._kernel, DIMENSIONS, self.dtype)

    def _kernel(self, query: Array) -> Callable[[Array], Floats]:
        from lookalike.methods.regions.kernel import scan_regions  # noqa: PLC0415  (loads LLVM)

        regions = Regions.unpack(query)

        def distances(tiles: Array) -> Floats:
            regional = scan_regions(tiles, regions.blocks[regions.chosen], BLOCKS)
            return regional + np.sqrt(squared_distances(tiles, regions.colour[None], COLOUR_START))

        return distances

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        """The whole picture's colour, the blocks' mean texture, and how much the blocks differ."""
        vectors = np.asarray(features)
        blocks = for_learning(vectors[:, :FLAGS_START].reshape(-1, BLOCKS, FEATURES))
        mean = blocks.mean(axis=1)
        colour = np.sqrt(vectors[:, COLOUR_START:])
        return np.hstack([colour, mean[:, COLOUR:], blocks.std(axis=1)])

    def explain(self, query: Picture, match: Picture, options: Options) -> Explanation:
        return explaining.explain(query, match)
