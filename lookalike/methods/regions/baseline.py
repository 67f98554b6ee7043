"""This module defines `global`, the paper's baseline, with the whole picture as one block."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes import FeatureBatch
from lookalike.methods.base import Method, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.regions import blocks, features
from lookalike.methods.regions.explaining import colour_and_texture_shares
from lookalike.methods.regions.features import for_learning
from lookalike.pictures import Bitmap


class Global(Method):
    name = "global"
    version = "1"
    title = "Colour and texture"
    good_for = "pictures with the same palette and feel; a baseline for comparisons"
    shape = (features.FEATURES,)
    by_default = True

    def describe(self, picture: Bitmap) -> Array:
        rgb, visible = blocks.resize(picture)
        grid = blocks.divide_into_blocks(*rgb.shape[:2], 1).hiding(visible)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        described = features.block_features(features.hsv_counts(rgb, grid), grey, grid)
        return described.ravel().astype(np.float32)

    def feedback_features(self, query: Array, features: FeatureBatch) -> Floats:
        return for_learning(np.asarray(features))

    def explain(self, query: Bitmap, match: Bitmap, options: Options) -> Explanation:
        colour, texture = colour_and_texture_shares(self.describe(query) - self.describe(match))
        return Explanation({"Colour": colour, "Texture": texture}, panels=[], listings=[])
