"""This module finds every picture's nearest neighbours, with many pictures sharing each scan."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from lookalike.errors import ConflictError, InvalidInputError
from lookalike.indexes import ContentSet, EncodedQuery, Hits, Ids
from lookalike.library import items, lookup
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope
from lookalike.retrieval import grouping, pipeline
from lookalike.retrieval.coverage import Retriever
from lookalike.retrieval.planner import Planner
from lookalike.row_lists import RowList
from lookalike.searches.prepared import QUERIES_AT_ONCE, Caches
from lookalike.storage.backend import Backend

MAX_NEIGHBOURS = 1000


class Neighbour(NamedTuple):
    picture: Entry
    distance: float


@dataclass(frozen=True)
class Neighbours:
    """Neighbours are the pictures that look most like one picture, the nearest first."""

    picture: Entry
    nearest: list[Neighbour]
    """It is empty if the method hasn't described the picture."""

    def to_rows(self) -> list[dict[str, object]]:
        """Return a row for each neighbour. A picture without any has one row, with no rank."""

        def facts(entry: Entry | None, prefix: str) -> dict[str, object]:
            names = "id", "collection", "path", "label"
            return {prefix + name: entry and getattr(entry, name) for name in names}

        ranked: list[tuple[int | None, Entry | None, float | None]]
        ranked = [(rank, *each) for rank, each in enumerate(self.nearest, 1)]
        return [
            facts(self.picture, "")
            | {"rank": rank, "distance": distance}
            | facts(other, "neighbour_")
            for rank, other, distance in ranked or [(None, None, None)]
        ]


def retriever_for(backend: Backend, db: Connection, scope: Scope, method: str | None) -> Retriever:
    """Return the named method's retriever, or by default that of the best one to rank."""
    planner = Planner.of(backend, db, scope.collections(db))
    plan = planner.choose(method or backend.methods.auto.name)
    if not plan.ranking:
        raise ConflictError(
            f"The method {plan.main_method.name} only confirms copies. "
            "Neighbours need one that ranks by likeness, such as neural."
        )
    return plan.ranking


class NeighbourFinder:
    """A NeighbourFinder searches a scope by each of its own contents.

    Contents are compared as wholes, so a video or a document counts by its poster.
    """

    def __init__(self, backend: Backend, caches: Caches, scope: Scope, method: str | None) -> None:
        self._backend, self._scope = backend, scope
        with backend.reading() as db:
            retriever = retriever_for(backend, db, scope, method)
            self._method, logs = retriever.method, list(retriever.logs.values())
            self._index = caches.indexes.snapshot(db, logs)
            self._within = caches.filtered.of(db, list(retriever.logs), scope.filters)
            parts = caches.indexes.part_map(db, logs)
        if parts:
            every = self._index.contents(self._within).ids
            self._within = ContentSet(every[~parts.parts.find(every)[0]])
        self.contents = self._index.contents(self._within)

    def nearest(self, ids: Ids, k: int) -> Iterator[tuple[int, Hits]]:
        """Yield each of these contents that is indexed, with its `k` nearest.

        Its own confirmed copies are left out, and any other group of copies takes one place.
        """
        ids = ids[self.contents.find(ids)[0]]
        for start in range(0, len(ids), QUERIES_AT_ONCE):
            some = ids[start : start + QUERIES_AT_ONCE]
            features = self._index.features(some)
            queries = [
                EncodedQuery(features[at : at + 1], some[at : at + 1]) for at in range(len(some))
            ]
            self._index.expect(queries, self._within)
            with self._backend.reading() as db:
                found = [self._search(db, query, k) for query in queries]
            yield from zip(some.tolist(), found, strict=True)

    def _search(self, db: Connection, query: EncodedQuery, k: int) -> Hits:
        method, own = self._method, query.example_ids
        refiners = [method.refiner] if method.refiner else []
        rank = partial(
            pipeline.rank, self._index, method, query, within=self._within, rerankers=refiners
        )
        hits = grouping.by_copies(db, self._scope, rank, items.NO_PARTS, own, k + 1)
        return hits[hits.ids != own[0]][:k]


def of_every_picture(
    backend: Backend, caches: Caches, scope: Scope, method: str | None, top: int
) -> RowList[Neighbours]:
    """Return each picture of the scope, by path, with its `top` neighbours in the scope."""
    if not 1 <= top <= MAX_NEIGHBOURS:
        raise InvalidInputError(f"Ask for 1 to {MAX_NEIGHBOURS:,} neighbours of each picture.")
    finder = NeighbourFinder(backend, caches, scope, method)
    with backend.reading() as db:
        found = lookup.by_ids(db, scope.matches(db).ids())
    entries = sorted(found.values(), key=lambda each: (each.path, each.id))
    first = {items.id_of(each.hash): each for each in reversed(entries)}
    nearest = {
        content: [
            Neighbour(first[other], distance)
            for other, distance in zip(hits.ids.tolist(), hits.distances.tolist(), strict=True)
            if other in first
        ]
        for content, hits in finder.nearest(np.fromiter(first, np.int64), top)
    }
    return RowList(Neighbours(each, nearest.get(items.id_of(each.hash), [])) for each in entries)
