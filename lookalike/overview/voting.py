"""These functions find doubtful labels and outliers in a graph of nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from lookalike.arrays import Floats, Integers, Mask

_VOTERS, _SUPPORTERS, _NEAREST = 10, 24, 3
"""How many neighbours choose the likely label, order the doubts, and measure isolation."""


@dataclass(frozen=True, eq=False)
class Graph:
    """A Graph has an edge from each of `size` nodes to each of its neighbours.

    The edges are sorted by their source, and then by distance.
    """

    size: int
    sources: Integers
    targets: Integers
    distances: Floats

    @cached_property
    def ranks(self) -> Integers:
        """Return each edge's place among those of its source, from 0."""
        return np.arange(len(self.sources)) - np.searchsorted(self.sources, self.sources)

    def only(self, edges: Mask | Integers) -> Self:
        return type(self)(
            self.size, self.sources[edges], self.targets[edges], self.distances[edges]
        )

    def merged(self, groups: Integers) -> Self:
        """Return the graph in which each node is replaced by its group. The shortest edges stay."""
        sources, targets = groups[self.sources], groups[self.targets]
        ordered = type(self)(self.size, sources, targets, self.distances).only(
            np.lexsort((self.distances, sources))
        )
        ordered = ordered.only(ordered.sources != ordered.targets)
        firsts = np.unique(ordered.sources * self.size + ordered.targets, return_index=True)[1]
        return ordered.only(np.sort(firsts))

    def weighted(self, count: int, offset: int) -> sparse.csr_array:
        """Return a matrix in which each node's first neighbours weigh 1 / (rank + offset)."""
        near = self.only(self.ranks < count)
        return sparse.csr_array(
            (1 / (near.ranks + offset), (near.sources, near.targets)), (self.size, self.size)
        )

    def neighbours_of(self, node: int) -> Integers:
        start, stop = np.searchsorted(self.sources, [node, node + 1])
        return self.targets[start:stop]


class Doubt(NamedTuple):
    picture: int
    """Its place among the labelled pictures."""
    suggested: int
    support: float
    """The share of its surroundings that has its label, from 0 to 1."""
    voters: list[int]
    """The nearest nodes that have the suggested label."""


def doubtful_labels(graph: Graph, nodes: Integers, labels: Integers) -> list[Doubt]:
    """Return the pictures whose nearest neighbours vote for another label, least supported first.

    Each labelled picture has a node, and its label's number. Copies share a node, and so one vote.
    """
    if not len(nodes):
        return []
    shape = graph.size, labels.max() + 1
    has_label = sparse.csr_array((np.ones(len(nodes)), (nodes, labels)), shape).sign()
    ballots = _normalised(has_label)
    is_labelled = has_label.sum(axis=1) > 0
    graph = graph.only(is_labelled[graph.sources] & is_labelled[graph.targets])
    votes = (graph.weighted(_VOTERS, offset=1) @ ballots)[nodes]
    suggested = np.ravel(votes.argmax(axis=1))
    is_doubted = votes.max(axis=1).toarray().ravel() > _entries(
        votes, np.arange(len(nodes)), labels
    )
    # A label that few others have would lose any vote of ten, so it must also lose among fewer.
    # Those few don't choose its rival, since one misfiled neighbour would decide that.
    voter_counts = np.minimum(2 * (has_label.sum(axis=0)[labels] - 1), _VOTERS)
    is_doubted &= voter_counts > 0
    for count in np.unique(voter_counts[is_doubted]):
        asked = np.flatnonzero(is_doubted & (voter_counts == count))
        nearest = graph.weighted(count, offset=1) @ ballots
        own, rival = (_entries(nearest, nodes[asked], each[asked]) for each in (labels, suggested))
        is_doubted[asked] = (rival > own) | (own == 0)
    if not len(doubted := np.flatnonzero(is_doubted)):
        return []
    support = _support(graph, ballots, nodes[doubted], labels[doubted])
    holders = has_label.tolil().rows

    def doubt(picture: int, share: float) -> Doubt:
        label, near = int(suggested[picture]), graph.neighbours_of(nodes[picture])[:_VOTERS]
        return Doubt(picture, label, share, [n for n in near.tolist() if label in holders[n]])

    order = np.argsort(support, kind="stable")
    return list(map(doubt, doubted[order].tolist(), support[order].tolist()))


def outliers(graph: Graph, poor_distance: float) -> dict[int, float]:
    """Return the nodes that are far from all others, each with its distance, the farthest first.

    The distance is the mean to its nearest few. It must lie beyond Tukey's fence, or else even the
    nearest must be past the method's `poor_distance`.
    """
    near = graph.only(graph.ranks < _NEAREST)
    if not len(near.sources):
        return {}
    nodes, firsts, counts = np.unique(near.sources, return_index=True, return_counts=True)
    means = np.add.reduceat(near.distances, firsts) / counts
    low, high = np.percentile(means, [25, 75])
    is_far = (means > high + 1.5 * (high - low)) | (near.distances[firsts] > poor_distance)
    return {int(nodes[at]): float(means[at]) for at in np.argsort(-means) if is_far[at]}


def _support(graph: Graph, ballots: sparse.csr_array, nodes: Integers, labels: Integers) -> Floats:
    """Return how likely a random walk of one or two steps is to lead from each node to its label.

    A picture on the border of two classes keeps some support from farther away, and one with a
    wrong label has none. Walks that return to their start don't count.
    """
    one_way = graph.weighted(_SUPPORTERS, offset=2)
    step = _normalised(one_way + one_way.T)
    first = step[nodes].tocoo()
    reached = _entries(ballots + step @ ballots, first.col, labels[first.row])
    returned = step.multiply(step.T).sum(axis=1)[nodes] * _entries(ballots, nodes, labels)
    total = np.bincount(first.row, first.data * reached, len(nodes))
    return np.asarray((total - returned) / 2).clip(0)


def _normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return a matrix with each row that isn't empty scaled to a sum of 1."""
    return sparse.csr_array(sparse.diags_array(1 / matrix.sum(axis=1).clip(1e-12)) @ matrix)


def _entries(matrix: sparse.csr_array, rows: Integers, columns: Integers) -> Floats:
    return np.ravel(matrix[rows, columns])
