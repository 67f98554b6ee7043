"""This module finds the other good moments of a result's video, or pages of its document."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter
from lookalike.library import items
from lookalike.library.items import Item
from lookalike.methods.keypoints import Match
from lookalike.pictures import Box, Position
from lookalike.retrieval import locating
from lookalike.retrieval.coverage import Retriever
from lookalike.retrieval.request import Corpus

MAX_HITS = 8
_CANDIDATES = 400
"""A long shot's frames are all near, and mustn't crowd out the other shots."""
_SECONDS_APART = 3
_NEARLY_AS_NEAR, _SLACK = 1.3, 0.05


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


def confirmed(best: Match, position: Position) -> list[Hit]:
    """Return the other places at which a file's match was confirmed."""
    others = [Match(**each) for each in best.others]
    kept = (others[at] for at in _apart(position, (each.position for each in others)))
    return [Hit(each.time, each.page, 1 - each.score, each.region) for each in kept]


def similar(
    corpus: Corpus,
    ranking: Retriever,
    query: EncodedQuery,
    best: Item,
    distance: float,
    *,
    by_words: bool,
) -> list[Hit]:
    """Return the places in a file that are nearly as near to the query as its best item."""
    if not (best.position and (index := corpus.index_of(ranking))):
        return []
    its_items = ContentSet.of(corpus.parts.with_parts(items.ids_of([best.content])))
    hits = index.search(query, _CANDIDATES, IdFilter(its_items))
    limit = min(distance * _NEARLY_AS_NEAR + _SLACK, ranking.method.poor_distance)
    if by_words:  # All pictures are far from words, so a ratio would let every frame pass.
        limit = min(limit, max(ranking.method.text_limit(distance, len(its_items.ids)), distance))
    hits = hits[hits.distances <= limit]
    with corpus.backend.reading() as db:
        found = items.by_ids(db, hits.ids.tolist())
    pairs = zip(hits.ids.tolist(), hits.distances.tolist(), strict=True)
    near = [(found[id], each) for id, each in pairs if id in found]
    near = [near[at] for at in _apart(best.position, (item.position for item, _ in near))]
    boxes = locating.boxes(corpus.backend, ranking.method, query, [item for item, _ in near])
    return [
        Hit(item.position.time, item.position.page, each, boxes.get(item.hash, item.box))
        for item, each in near
        if item.position
    ]


def _apart(best: Position, others: Iterable[Position | None]) -> Iterator[int]:
    """Yield the numbers of the first few that lie apart from those before, in the file's order."""

    def along(each: Position) -> float:
        return each.page or (each.time or 0) / _SECONDS_APART

    kept: dict[float, int] = {}
    for number, each in enumerate(others):
        if each and all(abs(along(each) - at) >= 1 for at in (along(best), *kept)):
            kept[along(each)] = number
        if len(kept) == MAX_HITS:
            break
    return (kept[at] for at in sorted(kept))
