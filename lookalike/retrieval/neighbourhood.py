"""In neighbourhood re-ranking, a picture rises if it has the same neighbours as the query.

It is regularised diffusion (S. Bai, X. Bai, Q. Tian and L. J. Latecki, "Regularized Diffusion
Process on Bidirectional Context for Object Retrieval") among the best hits alone, so nothing is
stored and nothing grows with the collection.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.indexes import EncodedQuery, Hits
from lookalike.methods import Method, SearchContext
from lookalike.retrieval.feedback import Marks

_NEIGHBOURS = 25
_REACH = 4
"""Affinity falls by a factor of e in this many ranks, or in fewer if there are few hits."""
_DAMPING = 0.9
_STEPS = 15
_LATEST_MARKS = 50
_REPULSION = 0.5


@dataclass(frozen=True)
class Neighbourhood:
    """This re-ranker diffuses scores. Without marks, the nearest hit and exact ones stay first."""

    method: Method
    marks: Marks | None = None
    """The relevant ones attract, as the query does, and the others repel."""
    shortlist: int = 400

    def rerank(self, query: EncodedQuery, hits: Hits, context: SearchContext) -> Hits:
        hits = Hits(hits.ids, hits.distances)[np.argsort(hits.distances, kind="stable")]
        if len(others := hits[hits.distances > 0]) < 3:
            return hits
        sides = (self.marks.relevant, self.marks.irrelevant) if self.marks else ((), ())
        good, bad = (side[-_LATEST_MARKS:] for side in sides)
        features = [*query.features, *good, *bad, *context.index.features(others.ids)]
        every = self.method.pairwise_distances(features)
        distances = _symmetric(every, len(query.features), others.distances)
        sources = np.zeros(len(distances), np.float32)
        sources[: 1 + len(good)] = 1 / (1 + len(good))
        sources[1 + len(good) : -len(others)] = -_REPULSION / max(len(bad), 1)
        scores = diffuse(affinities(distances), sources)[-len(others) :]
        fixed = hits[: max(len(hits) - len(others), not self.marks)]
        return fixed.followed_by(others[np.argsort(-scores, kind="stable")])


def affinities(distances: Floats) -> Floats:
    """Return affinities, high where two pictures are among each other's nearest, by rank."""
    count, scales = len(distances), np.sqrt(_spreads(distances))
    order = (distances / scales).argsort(axis=1)
    reach = np.clip(count / _NEIGHBOURS, 0.5, _REACH)
    # Without a floor, products would sink to subnormal numbers, which are slow.
    by_rank = np.exp(-np.arange(count) / (2 * reach)).clip(1e-6).astype(np.float32)
    one_way = np.empty((count, count), np.float32)
    np.put_along_axis(one_way, order, by_rank[None], axis=1)
    return one_way * one_way.T


def diffuse(affinity: Floats, sources: Floats) -> Floats:
    """Return `sources` times the sum over t of damping^t · S^t · W · S^t. S is W normalised."""
    scales = affinity.sum(axis=1) ** -0.5
    step = affinity * scales * scales[:, None]
    walks = [sources]
    for _ in range(_STEPS - 1):
        walks.append(_DAMPING * (step @ walks[-1]))
    scores = np.zeros(len(step), np.float32)
    for term in (np.array(walks) @ affinity)[::-1]:
        scores = step @ scores + term
    return scores


def _symmetric(every: Floats, examples: int, to_hits: Floats) -> Floats:
    """Average the distances both ways, and merge the examples, which come first, into one query.

    `to_hits` are the query's distances to the last ones, which are known exactly.
    """
    there, back = every[:examples, examples:].mean(axis=0), every[examples:, :examples].mean(axis=1)
    from_query = np.r_[there[: -len(to_hits)], to_hits] + (back - there) / 2
    distances = ((every + every.T) / 2)[examples - 1 :, examples - 1 :].astype(np.float32)
    np.fill_diagonal(distances, 0)
    distances[0, 1:] = distances[1:, 0] = from_query
    # A sketch, or words, are far from every picture. They are drawn in, to be somebody's neighbour.
    of_query, *others = _spreads(distances[:_NEIGHBOURS])
    distances[0, 1:] = distances[1:, 0] = from_query * min(max(others) / of_query, 1)
    return distances


def _spreads(distances: Floats) -> Floats:
    """Return each row's mean distance to its nearest."""
    count = min(_NEIGHBOURS, distances.shape[1] - 1)
    means: Floats = np.partition(distances, count, axis=1)[:, : count + 1].mean(axis=1)
    return means + 1e-12
