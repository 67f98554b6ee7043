"""The one ranking function, behind searches and evaluations alike. It never sees a label."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array, Floats, Integers
from lookalike.methods import Method
from lookalike.search import feedback, second_tier
from lookalike.search.feedback import Marks
from lookalike.search.index import Index
from lookalike.search.selection import nearest

NO_MARKS = Marks()
_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Query:
    vectors: Array
    """(examples, dimensions)."""
    own_rows: tuple[int, ...] = ()
    """The examples' own files, which win any tie."""
    margin: float | None = None


@dataclass(frozen=True, eq=False)
class Ranking:
    rows: Integers
    distances: Floats
    total: int
    """How many rows were retrieved, of which `rows` holds the best."""
    most_similar: int | None = None
    """How many lie in the first of two tiers."""


def rank(
    index: Index,
    method: Method,
    query: Query,
    depth: int,
    marks: Marks = NO_MARKS,
    *,
    two_tier: bool | None = None,
) -> Ranking:
    """The best `depth` unmarked rows. A smaller depth gives the start of the same list."""
    if not index.size:
        return Ranking(np.empty(0, int), np.empty(0, np.float32), 0)
    scan = _Scan(index, method, query)
    if len(marks.rows):
        return scan.by_marks(marks, depth)
    return scan.in_tiers(depth, two_tier=method.two_tier if two_tier is None else two_tier)


class _Scan:
    def __init__(self, index: Index, method: Method, query: Query) -> None:
        self._index, self._method, self._query = index, method, query
        self._distances = index.distances(method, query.vectors)

    def in_tiers(self, depth: int, *, two_tier: bool) -> Ranking:
        total = self._index.size
        if self._query.margin is not None and self._query.margin < 100:
            cut = second_tier.margin_cut(self._index, self._distances, self._query.margin)
            total = int((self._distances <= cut).sum())
        if not two_tier:
            return self._ranking(self._nearest(min(depth, total)), total)
        rows = self._nearest(min(max(depth, second_tier.SHORTLIST), total))
        shortlist, rest = np.split(rows, [second_tier.SHORTLIST])
        shortlist, most_similar = second_tier.split(shortlist, self._ordered_sample(), self._seen)
        return self._ranking(np.concatenate([shortlist, rest])[:depth], total, most_similar)

    def by_marks(self, marks: Marks, depth: int) -> Ranking:
        self._distances[marks.rows] = np.inf
        total = self._index.size - len(marks.rows)
        rows = self._nearest(max(depth, feedback.SHORTLIST))
        shortlist = rows[: feedback.SHORTLIST]
        if marks.relevant and total > len(shortlist):
            shortlist = np.concatenate([shortlist, self._beside_latest(marks, shortlist)])
        examples = self._method.as_seen_from(self._query.vectors[0], self._query.vectors)
        sample = self._ordered_sample()
        best = feedback.reorder(shortlist, sample, self._distances, examples, marks, self._seen)
        return self._ranking(np.concatenate([best, rows[~np.isin(rows, best)]])[:depth], total)

    def _beside_latest(self, marks: Marks, known: Integers) -> Integers:
        """In a large collection, this lets the marks lead away from where the query landed."""
        latest = self._index.vectors(np.array(marks.relevant[-1:]))
        distances = self._index.distances(self._method, latest)
        distances[np.concatenate([marks.rows, known])] = np.inf
        return nearest(distances, self._index.keys, feedback.SHORTLIST // 4)

    def _nearest(self, count: int) -> Integers:
        own = [row for row in self._query.own_rows if self._distances[row] == 0]
        self._distances[own] = -1
        rows = nearest(self._distances, self._index.keys, count)
        self._distances[own] = 0
        return rows

    def _ordered_sample(self) -> Integers:
        rows = self._index.sample(_SAMPLE)
        return rows[nearest(self._distances[rows], self._index.keys[rows], len(rows))]

    def _seen(self, rows: Integers) -> Floats:
        return self._method.as_seen_from(self._query.vectors[0], self._index.vectors(rows))

    def _ranking(self, rows: Integers, total: int, most_similar: int | None = None) -> Ranking:
        return Ranking(rows, self._distances[rows], total, most_similar)
