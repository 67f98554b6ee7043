"""This module has the method `ocr`, which dismisses most photos by their thumbnails."""

import math

import numpy as np

from lookalike.arrays import Array
from lookalike.media.tiles import is_long
from lookalike.methods.base import Cost, Method, Progress
from lookalike.methods.ocr import reading
from lookalike.methods.ocr.detection import detect, is_page
from lookalike.methods.ocr.networks import DETECTOR, RECOGNISER
from lookalike.pictures import Bitmap

_LARGE_PIXELS = 1_000_000
_SMALL_GLANCE = 320
"""A smaller picture is first seen at this side. A large one can hold smaller print."""
_WORD_SHAPE = 2.5
"""A word is at least so many times as long as high. What animals and flowers give is rounder."""
_MAX_LONG_PIXELS = 50_000_000


class Ocr(Method):
    name = "ocr"
    title = "Text in pictures"
    good_for = "finding screenshots, scans and signs by the words that are written in them"
    side = 4096
    shape, dtype = (-1, 1), np.uint8
    cost = Cost(download_bytes=0, seconds_per_picture=0.1)

    @property
    def is_prepared(self) -> bool:
        return DETECTOR.is_installed and RECOGNISER.is_installed

    def prepare(self, progress: Progress) -> None:
        for network in (DETECTOR, RECOGNISER):
            network.require()

    def side_to_read(self, thumbnail: Bitmap) -> int:
        short, long = sorted(size := thumbnail.full_size)
        if is_long(size):  # Its thumbnail shows nothing.
            return max(round(math.sqrt(_MAX_LONG_PIXELS * long / short)), self.side)
        is_large = short * long >= _LARGE_PIXELS
        # A thumbnail loses the small print of scans and screenshots.
        if is_page(thumbnail.rgb) or (is_large and thumbnail.media_type == "image/png"):
            return self.side
        scale = 1 if is_large else min(_SMALL_GLANCE / max(thumbnail.rgb.shape), 1)
        strips = detect(thumbnail.rgb, scale)
        return self.side if any(e.length >= _WORD_SHAPE * e.height for e in strips) else 0

    def describe(self, picture: Bitmap) -> Array:
        return reading.read(picture.rgb).to_features()
