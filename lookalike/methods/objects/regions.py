"""These functions cut a grid of patch tokens into regions, and pool tokens within a box."""

from collections.abc import Iterator

import cv2
import numpy as np

from lookalike.arrays import Array, Floats, Integers, Mask
from lookalike.pictures import Box

_SPREAD = 0.5
"""The deviation of a box's Gaussian weights, in halves of its sides."""
_SUBSTEPS = 8
_TAP_COSINES = (0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85)


def unit(vectors: Array) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


def cluster(tokens: Floats, visible: Mask, count: int) -> Integers:
    """Label the (down, across, width) centred tokens by Ward's method. Hidden ones get 0."""
    from scipy.cluster.hierarchy import fcluster, linkage  # noqa: PLC0415  (slow to import)

    directions, labels = unit(tokens[visible]), visible.astype(np.int64)
    if len(directions) > 1:
        apart = 2 - 2 * (directions @ directions.T)[np.triu_indices(len(directions), 1)]
        labels[visible] = fcluster(linkage(np.sqrt(apart.clip(0)), "ward"), count, "maxclust")
    return labels


def pooled(tokens: Floats, labels: Integers) -> Iterator[tuple[Floats, Box]]:
    """Yield each region's mean token, with the box around its largest connected piece."""
    for label in range(1, labels.max() + 1):
        inside = labels == label
        _, _, stats, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
        yield tokens[inside].mean(axis=0), _box_of(stats[1 + stats[1:, 4].argmax()], labels.shape)


def weights_in(box: Box, shape: tuple[int, ...]) -> Floats:
    """Return each patch's weight in a box. The centre counts most, since corners are background."""

    def along(count: int, start: float, stop: float) -> Floats:
        places = np.linspace(-1, 1, _SUBSTEPS * count + 2)[1:-1]
        patches = (count * (start + (stop - start) * (places + 1) / 2)).astype(int)
        return np.bincount(patches, np.exp(-((places / _SPREAD) ** 2) / 2), count).astype(float)

    return np.outer(along(shape[0], box.top, box.bottom), along(shape[1], box.left, box.right))


def box_at(tokens: Floats, x: float, y: float) -> Box:
    """Return the box around the thing at a point.

    Regions are grown from its patch at several thresholds. The least like its surroundings wins.
    """
    directions, (down, across, _) = unit(tokens), tokens.shape
    patch = min(int(y * down), down - 1), min(int(x * across), across - 1)

    def likeness_to_surroundings(inside: Mask) -> float:
        around = cv2.dilate(inside.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & ~inside
        if not around.any():
            return 1
        return float(unit(directions[inside].sum(axis=0)) @ unit(directions[around].sum(axis=0)))

    grown = (_grown(directions, patch, least) for least in _TAP_COSINES)
    best = min(grown, key=likeness_to_surroundings)
    return _box_of(np.array(cv2.boundingRect(best.view(np.uint8))), best.shape)


def _grown(directions: Floats, patch: tuple[int, int], least: float) -> Mask:
    """Return the connected patches that are like this one, and then those like their mean."""
    inside = np.zeros(directions.shape[:2], bool)
    inside[patch] = True
    for _ in range(2):
        alike = directions @ unit(directions[inside].sum(axis=0)) >= least
        alike[patch] = True
        pieces = cv2.connectedComponents(alike.view(np.uint8))[1]
        inside = pieces == pieces[patch]
    return inside


def _box_of(stats: Array, shape: tuple[int, ...]) -> Box:
    left, top, width, height = stats[:4].tolist()
    return Box(
        left / shape[1], top / shape[0], (left + width) / shape[1], (top + height) / shape[0]
    )
