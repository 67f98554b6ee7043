"""This module lays pictures out on a grid, so that those that look alike lie together.

t-SNE places a sample, the anchors. Any picture then goes near the anchors that it is most like,
into a cell of its own, so a new one moves no other.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from lookalike import cores
from lookalike.arrays import Floats, Integers
from lookalike.methods.distances import squared_distances

SIDE = 8192
"""Of the grid, in cells. The map grows from its middle, and row and column 0 stay empty."""
MAX_ANCHORS = 5000
_PERPLEXITY, _ITERATIONS = 30, 500
_NEIGHBOURS = 5
_FILL = 0.6
"""The share of the cells that is taken within a cluster. The others are for later pictures."""
_MAX_CELLS_A_PICTURE = 6
_WIDENING = 1.25
"""The map is stretched across and squeezed down by this factor, since screens are wide."""
_GROWTH = 1.04


@dataclass(frozen=True)
class Layout:
    anchors: Floats
    points: Floats
    """Where the anchors lie, in cells."""
    reach: Floats
    """How far from an anchor the others of its neighbourhood usually lie, in cells."""

    @classmethod
    def learn(cls, sample: Floats, count: int) -> Self:
        """Lay out the first of a shuffled sample's vectors, with room for `count` pictures."""
        from scipy.spatial import KDTree  # noqa: PLC0415  (slow to import)

        anchors = sample[:MAX_ANCHORS]
        points = _t_sne(anchors) * (_WIDENING, 1 / _WIDENING)
        points -= points.mean(axis=0)
        around = min(10, len(points) // 6)
        radius = max(np.median(KDTree(points).query(points, [around + 1])[0]), 1e-9)
        cells_around = around * count / len(points) / _FILL
        scale = min(
            np.sqrt(cells_around / np.pi) / radius,
            np.sqrt(_MAX_CELLS_A_PICTURE * count / max(np.ptp(points, axis=0).prod(), 1e-9)),
            min(2 * count**0.5, 0.45 * SIDE) / max(np.abs(points).max(), 1e-9),
        )
        return cls(anchors, points * scale + SIDE / 2, np.array(2 * radius * scale))

    def locate(self, vectors: Floats) -> Floats:
        """Return where vectors belong: at a weighted mean of their nearest anchors' points."""
        squares = squared_distances(vectors, self.anchors)
        count = min(_NEIGHBOURS, len(self.anchors))
        nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        squares = np.take_along_axis(squares, nearest, axis=1).astype(np.float64) + 1e-12
        weights, points = (squares.min(axis=1, keepdims=True) / squares) ** 2, self.points[nearest]
        # A mean of anchors in two clusters would lie in neither, so the weightier cluster wins.
        are_close = np.linalg.norm(points[:, :, None] - points[:, None], axis=3) <= self.reach
        best = np.einsum("nij,nj->ni", are_close, weights).argmax(axis=1)
        weights *= are_close[np.arange(len(best)), best]
        means: Floats = np.einsum("ni,nij->nj", weights, points) / weights.sum(axis=1)[:, None]
        return means


def free_cells(points: Floats, taken: Integers) -> Integers:
    """Return a cell of its own for each point, close to it, and none of the `taken` ones.

    Each point tries cells at random within a radius that grows until it has found a free one.
    """
    is_taken = np.zeros((SIDE, SIDE), bool)
    is_taken[*taken.T] = True
    cells, waiting = np.zeros((len(points), 2), int), np.arange(len(points))
    random, radius = np.random.default_rng(len(taken)), 0.0
    while len(waiting):
        angles = random.uniform(0, 2 * np.pi, len(waiting))
        lengths = radius * np.sqrt(random.random(len(waiting)))
        offsets = (lengths * [np.cos(angles), np.sin(angles)]).T
        tried = np.rint(points[waiting] + offsets).astype(int).clip(1, SIDE - 1)
        free = np.flatnonzero(~is_taken[*tried.T])
        winners = free[np.unique(tried[free] @ (SIDE, 1), return_index=True)[1]]
        cells[waiting[winners]] = tried[winners]
        is_taken[*tried[winners].T] = True
        waiting, radius = np.delete(waiting, winners), min(max(radius * _GROWTH, 0.8), SIDE)
    return cells


def _t_sne(vectors: Floats) -> Floats:
    """Return a point for each vector of principal components."""
    from sklearn.manifold import TSNE  # noqa: PLC0415  (slow to import)

    start = np.pad(vectors[:, :2], ((0, 0), (0, max(2 - vectors.shape[1], 0))))
    start = start / max(start.std(), 1e-9) + np.random.default_rng(0).normal(0, 0.01, start.shape)
    if (perplexity := min(_PERPLEXITY, (len(vectors) - 1) / 3)) < 2:
        return np.asarray(start)
    t_sne = TSNE(
        perplexity=perplexity,
        learning_rate=len(vectors) / 24,  # The default is at least 50, which scatters a few points.
        max_iter=_ITERATIONS,
        init=start * 1e-4,
        random_state=0,
    )
    with threadpool_limits(cores.count(), "openmp"):
        return np.asarray(t_sne.fit_transform(vectors), np.float64)
