"""This module finds the other good moments of a result's video, or pages of its document."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, Index
from lookalike.library import items
from lookalike.library.items import Item, PartMap
from lookalike.pictures import Box, Position

MAX_HITS = 8
_CANDIDATES = 60
_SECONDS_APART = 3


@dataclass(frozen=True)
class Hit:
    """A Hit is a place in a file that fits a query."""

    time: float | None
    page: int | None
    distance: float
    region: Box | None = None

    @property
    def position(self) -> Position:
        return Position(self.time, self.page)


def nearest(
    db: Connection, index: Index, query: EncodedQuery, parts: PartMap, content: str, limit: float
) -> list[tuple[Item, float]]:
    """Return a content's items that are within a distance of the query, the nearest first."""
    its_items = ContentSet.of(parts.with_parts(items.ids_of([content])))
    hits = index.search(query, _CANDIDATES, IdFilter(its_items))
    hits = hits[hits.distances <= limit]
    found = items.by_ids(db, hits.ids.tolist())
    pairs = zip(hits.ids.tolist(), hits.distances.tolist(), strict=True)
    return [(found[id], distance) for id, distance in pairs if id in found]


def apart(best: Position, others: Iterable[Hit]) -> list[Hit]:
    """Return the first few hits that lie apart from the best one and from each other, in order."""

    def along(each: Position | Hit) -> float:
        return each.page or (each.time or 0) / _SECONDS_APART

    kept: list[Hit] = []
    for hit in others:
        if len(kept) < MAX_HITS and all(
            abs(along(hit) - at) >= 1 for at in (along(best), *map(along, kept))
        ):
            kept.append(hit)
    return sorted(kept, key=along)
