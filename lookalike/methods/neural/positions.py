"""This module fits a transformer's position embeddings to a picture's patches."""

import cv2
import numpy as np

from lookalike.arrays import Array


def positions_for(table: Array, grid: tuple[int, int]) -> Array:
    """Interpolate a square table of position embeddings for another grid of patches."""
    planes = table.T.reshape(table.shape[1], round(len(table) ** 0.5), -1)
    resized = [cv2.resize(plane, grid, interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.stack(resized, axis=-1).reshape(-1, len(planes))
