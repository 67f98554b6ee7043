"""The `roi` method."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.base import NO_OPTIONS, Method, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.regions import explaining
from lookalike.methods.regions.descriptor import (
    BLOCKS,
    COLOUR_START,
    DIMENSIONS,
    FLAGS_START,
    Regions,
)
from lookalike.methods.regions.features import COLOUR, FEATURES, for_learning
from lookalike.methods.tiles import scan_nearest, scan_regions
from lookalike.pictures import Picture


class Roi(Method):
    name = "roi"
    version = "1"
    title = "Object regions"
    good_for = "photos with similar colours and textures, even partly covered"
    dimensions = DIMENSIONS

    def describe(self, picture: Picture, options: Options = NO_OPTIONS) -> Array:
        return Regions.of(picture).pack()

    def scorer(self, query: Array) -> Callable[[Array], Floats]:
        regions = Regions.unpack(query)

        def distances(tiles: Array) -> Floats:
            regional = scan_regions(tiles, regions.blocks[regions.chosen], BLOCKS)
            return regional + np.sqrt(scan_nearest(tiles, regions.colour[None], COLOUR_START))

        return distances

    def as_seen_from(self, query: Array, vectors: Array) -> Floats:
        """The whole picture's colour, the blocks' mean texture, and how much the blocks differ."""
        blocks = for_learning(vectors[:, :FLAGS_START].reshape(-1, BLOCKS, FEATURES))
        mean = blocks.mean(axis=1)
        colour = np.sqrt(vectors[:, COLOUR_START:])
        return np.hstack([colour, mean[:, COLOUR:], blocks.std(axis=1)])

    def explain(self, query: Picture, match: Picture, options: Options) -> Explanation:
        return explaining.explain(query, match)
