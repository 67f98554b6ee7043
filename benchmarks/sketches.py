"""Outlines as an unsteady hand would draw them."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.ndimage import gaussian_filter1d

from lookalike.methods.legendre import silhouette
from lookalike.pictures import Bitmap

_SIDE, _SIZE = 512, 380


def sketch_of(picture: Bitmap, random: Generator, gap: float = 0) -> Image.Image:
    """Its outline in black pen: rounded, stretched, turned, and off course by 1% of its size.

    `gap` is the length that is left out, as a share of its size.
    """
    shape = silhouette.find(silhouette.to_grey(picture), None)
    line = max(silhouette.outline_points(shape), key=len)
    scale = _SIZE / np.ptp(line, axis=0).max()
    line = scale * gaussian_filter1d(line - line.mean(axis=0), 3 / scale, axis=0, mode="wrap")
    for pace, size in ((8, 0.003), (40, 0.01)):
        wobble = gaussian_filter1d(
            random.normal(size=line.shape), pace / scale, axis=0, mode="wrap"
        )
        line += size * _SIZE * wobble / wobble.std()
    turn = cv2.getRotationMatrix2D((0, 0), random.uniform(-15, 15), 1)[:, :2]
    line = np.roll(line @ turn * random.uniform(0.92, 1.08, 2), random.integers(len(line)), axis=0)
    line = line[np.argmax(np.linalg.norm(line - line[-1], axis=1) >= gap * _SIZE) :]
    line += (_SIDE - line.min(axis=0) - line.max(axis=0)) / 2
    paper, pen = np.full((_SIDE, _SIDE), 255, np.uint8), int(random.integers(2, 7))
    cv2.polylines(paper, [np.rint(line).astype(np.int32)], False, [0], pen, cv2.LINE_AA)
    return Image.fromarray(paper)
