"""This module packs a picture's regions into a vector, and has section 4's distance."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Mask
from lookalike.methods.regions import blocks, features
from lookalike.methods.regions.features import COLOUR, FEATURES
from lookalike.pictures import Bitmap

ACROSS = 3
BLOCKS = ACROSS**2
FLAGS_START = BLOCKS * FEATURES
COLOUR_START = FLAGS_START + BLOCKS
DIMENSIONS = COLOUR_START + COLOUR


@dataclass(frozen=True, eq=False)
class Regions:
    blocks: Floats
    """(9, 41), row by row."""
    chosen: Mask
    """(9,): which blocks are regions of interest."""
    colour: Floats
    """(24,), of the whole picture."""

    @classmethod
    def of(cls, picture: Bitmap) -> Self:
        rgb, visible = blocks.resize(picture)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        whole_grid = blocks.divide_into_blocks(*rgb.shape[:2], ACROSS)
        grid = whole_grid.hiding(visible)
        usable = blocks.usable_blocks(whole_grid, grid)
        objects = blocks.object_mask(blocks.sobel_edges(grey, visible))
        chosen = blocks.regions_of_interest(objects, grid, usable)

        counts = features.hsv_counts(rgb, grid)
        described = features.block_features(counts, grey, grid)
        if not usable.all():  # Feedback reads all nine, so hidden blocks must look typical.
            described[~usable] = described[usable].mean(axis=0)
        return cls(described, chosen, features.colour_histograms(counts.sum(axis=0)))

    def pack(self) -> Floats:
        return np.concatenate([self.blocks.ravel(), self.chosen, self.colour], dtype=np.float32)

    @classmethod
    def unpack(cls, vector: Array) -> Self:
        described, flags, colour = np.split(vector, [FLAGS_START, COLOUR_START])
        return cls(described.reshape(BLOCKS, FEATURES), flags > 0, colour)


def nearest_regions(query: Regions, target: Regions) -> dict[int, int]:
    """Return the target's nearest region to each of the query's, by block number."""
    candidates = np.flatnonzero(target.chosen)
    gaps = np.linalg.norm(query.blocks[:, None] - target.blocks[candidates], axis=2)
    return {
        int(block): int(candidates[gaps[block].argmin()]) for block in np.flatnonzero(query.chosen)
    }


def distances(query: Regions, vectors: Array) -> Floats:
    """Compute equation 2. It is asymmetric: it asks if a picture has each region of the query."""
    described, flags, colours = np.hsplit(vectors, [FLAGS_START, COLOUR_START])
    theirs = described.reshape(-1, BLOCKS, FEATURES)
    total: Floats = np.linalg.norm(colours - query.colour, axis=1)
    for region in query.blocks[query.chosen]:
        total += np.linalg.norm(theirs - region, axis=2).min(1, initial=np.inf, where=flags > 0)
    return total
