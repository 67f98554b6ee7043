"""This module makes rotated, resized, shifted and inverted copies of a picture."""

import cv2
import numpy as np

from lookalike.arrays import Array
from lookalike.media import encode_png
from lookalike.pictures import Bitmap


def transformed(
    picture: Bitmap,
    random: np.random.Generator,
    *,
    rotate: bool = False,
    resize: bool = False,
    shift: bool = False,
    invert: bool = False,
) -> bytes:
    """Return a transformed PNG. The canvas grows, in the border's colour, so nothing is cut."""
    height, width = picture.rgb.shape[:2]
    degrees = random.uniform(0, 360) if rotate else 0
    scale = random.uniform(0.5, 1.5) if resize else 1
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    corners = matrix[:, :2] @ [[0, width, 0, width], [0, 0, height, height]]
    extent = np.ptp(corners, axis=1)
    room = 0.3 * extent if shift else np.zeros(2)
    matrix[:, 2] = np.round(random.uniform(0, 1, 2) * room - corners.min(axis=1))
    size = np.maximum(np.round(extent + room), 1).astype(int).tolist()
    rgb = cv2.warpAffine(picture.rgb, matrix, size, borderValue=_border_colour(picture.rgb))
    return encode_png(255 - rgb if invert else rgb)


def _border_colour(rgb: Array) -> list[float]:
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    return list(np.median(border, axis=0).tolist())
