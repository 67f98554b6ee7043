"""This module says where given pictures show a search's object, even if they aren't results."""

from collections.abc import Sequence

from lookalike.indexes import ContentSet, IdFilter
from lookalike.library import items
from lookalike.library.items import Item
from lookalike.library.lookup import Entry
from lookalike.pictures import Box
from lookalike.retrieval import locating
from lookalike.searches import shown
from lookalike.searches.prepared import PreparedSearch
from lookalike.searches.stored import Round


def regions_of(
    prepared: PreparedSearch, round: Round, entries: Sequence[Entry]
) -> dict[int, Box | None]:
    """Return each picture's region by id: the user's, its confirmed match's, or the method's."""
    matches = round.findings.matches if round.findings else {}
    known = {
        each.hash: match.region
        for each in entries
        if (match := matches.get(items.id_of(each.hash)))
        if round.position_of(each.hash) in (None, match.position)
    }
    if prepared.plan.has_regions:
        known |= {hash: Box.parse(box) for hash, box in round.regions.items()}
        nearest = _nearest_items(prepared, round, {each.hash for each in entries} - known.keys())
        boxes = locating.boxes(prepared.backend, prepared.plan.main_method, prepared.query, nearest)
        known |= {each.content: boxes.get(each.hash) for each in nearest}
    return {each.id: known.get(each.hash) for each in entries}


def _nearest_items(prepared: PreparedSearch, round: Round, contents: set[str]) -> list[Item]:
    """Return one item for each content. Of several, it is the one nearest to the query."""
    with prepared.backend.reading() as db:
        groups = list(shown.items_of(db, round, contents).values())
    nearest = [group[0] for group in groups if len(group) == 1]
    tiled, ranking = [group for group in groups if len(group) > 1], prepared.plan.ranking
    if tiled and ranking and (index := prepared.corpus(round.lengths).index_of(ranking)):
        for group in tiled:
            by_id = {items.id_of(each.hash): each for each in group}
            scope = IdFilter(ContentSet.of(items.ids_of(each.hash for each in group)))
            nearest += [by_id[int(id)] for id in index.search(prepared.query, 1, scope).ids[:1]]
    return nearest
