"""This module defines the `roi` method."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch, IndexReader
from lookalike.indexes.flat import FlatReader, Scan, squared_distances
from lookalike.methods.base import Method, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.regions import descriptor, explaining
from lookalike.methods.regions.descriptor import (
    BLOCKS,
    COLOUR_START,
    DIMENSIONS,
    FLAGS_START,
    Regions,
)
from lookalike.methods.regions.features import COLOUR, FEATURES, for_learning
from lookalike.pictures import Bitmap


class Roi(Method):
    name = "roi"
    version = "1"
    title = "Object regions"
    good_for = "photos with similar colours and textures, even partly covered"
    shape = (DIMENSIONS,)
    by_default = True

    def describe(self, picture: Bitmap) -> Array:
        return Regions.of(picture).pack()

    def distances(self, query: Array, features: FeatureBatch) -> Floats:
        return descriptor.distances(Regions.unpack(query), np.asarray(features))

    def index(self) -> IndexReader:
        return FlatReader(self._kernel, DIMENSIONS, self.dtype)

    def _kernel(self, examples: Array) -> Scan:
        from lookalike.methods.regions.kernel import add_regions  # noqa: PLC0415  (loads LLVM)

        every = list(map(Regions.unpack, examples))
        chosen = np.concatenate([each.blocks[each.chosen] for each in every])
        owners = np.repeat(range(len(every)), [each.chosen.sum() for each in every])

        def distances(tiles: Array) -> Floats:
            of_colour = np.sqrt(squared_distances(tiles, examples[:, COLOUR_START:], COLOUR_START))
            add_regions(of_colour, tiles, chosen, owners, BLOCKS)
            return of_colour

        return distances

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        """Return the picture's colour, the blocks' mean texture, and how much the blocks differ."""
        vectors = np.asarray(features)
        blocks = for_learning(vectors[:, :FLAGS_START].reshape(-1, BLOCKS, FEATURES))
        mean = blocks.mean(axis=1)
        colour = np.sqrt(vectors[:, COLOUR_START:])
        return np.hstack([colour, mean[:, COLOUR:], blocks.std(axis=1)])

    def explain(self, query: Bitmap, match: Bitmap, options: Options) -> Explanation:
        return explaining.explain(query, match)
