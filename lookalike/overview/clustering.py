"""These functions find themes by k-means, on two levels, and give each picture its nearest."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from lookalike import cores
from lookalike.arrays import Floats, Integers
from lookalike.methods.distances import squared_distances

_MAX_THEMES, _MAX_PARTS = 48, 8
_LEAST_TO_SPLIT = 8
_STARTS = 3


@dataclass
class Cluster:
    """A Cluster is a theme as it is stored."""

    centre: Floats
    parent: int | None = None
    """The number of the larger theme that it is a part of. Clusters are numbered by their order."""
    name: str = ""
    description: str = ""
    """What a method that reads text takes it for."""
    typical: list[int] = field(default_factory=list)
    id: int | None = None


def learn(vectors: Floats) -> list[Cluster]:
    """Return the themes, the largest first, and then the smaller ones within each."""
    centres, labels = _k_means(vectors, _count_for(len(vectors), _MAX_THEMES))
    clusters = list(map(Cluster, centres))
    for number in range(len(centres)):
        if len(own := vectors[labels == number]) >= _LEAST_TO_SPLIT:
            parts, _ = _k_means(own, _count_for(len(own), _MAX_PARTS))
            clusters += [Cluster(centre, number) for centre in parts if len(parts) > 1]
    return clusters


def assign(clusters: Sequence[Cluster], vectors: Floats) -> tuple[Integers, Floats]:
    """Return each vector's theme and smaller theme, as (n, 2) numbers, and its distances to them.

    In a theme that isn't divided, the second is the same as the first.
    """
    squares = squared_distances(vectors, np.array([each.centre for each in clusters]))
    parents = np.array([-1 if each.parent is None else each.parent for each in clusters])
    top = np.where(parents < 0, squares, np.inf).argmin(axis=1)
    is_part = parents == top[:, None]
    part = np.where(is_part.any(axis=1), np.where(is_part, squares, np.inf).argmin(axis=1), top)
    numbers = np.stack([top, part], axis=1)
    return numbers, np.take_along_axis(squares, numbers, axis=1)


def _count_for(size: int, most: int) -> int:
    return min(max(round((size / 3) ** 0.5), 2), most, size)


def _k_means(vectors: Floats, count: int) -> tuple[Floats, Integers]:
    """Return the centres that have members, the largest first, and each vector's number."""
    from sklearn.cluster import KMeans  # noqa: PLC0415  (slow to import)
    from sklearn.exceptions import ConvergenceWarning  # noqa: PLC0415

    with threadpool_limits(cores.count(), "openmp"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Equal vectors make fewer clusters.
        found = KMeans(count, n_init=_STARTS, random_state=0).fit(vectors)
    sizes = np.bincount(found.labels_, minlength=count)
    order = np.argsort(-sizes, kind="stable")
    return found.cluster_centers_[order[sizes[order] > 0]], np.argsort(order)[found.labels_]
