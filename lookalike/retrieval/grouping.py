"""This module gives one place in a ranking to a picture's items, and to its copies."""

from bisect import bisect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.arrays import Integers
from lookalike.indexes import NO_IDS, Hits, Ids
from lookalike.library import copy_groups, items, lookup, raw_pairs
from lookalike.library.items import PartMap, id_of
from lookalike.library.scopes import Scope

Ranking = Callable[[int], Hits]
"""It gives at least the best k hits."""
_ITSELF = 0.001
"""A hit that is no farther than this is the very file that the query came from."""


def followers(db: Connection, scope: Scope, hashes: Collection[str]) -> dict[str, list[str]]:
    """Return the other contents that each of these stands for: its copies, and their RAW files."""
    groups = copy_groups.members(db, scope, hashes) if copy_groups.exist(db) else {}
    found = {hash: [each for each in group if each != hash] for hash, group in groups.items()}
    if raw_pairs.exist(db):
        leader_of = {each: hash for hash in hashes for each in (hash, *found.get(hash, ()))}
        for raw, jpeg in raw_pairs.among(db, scope, leader_of).items():
            if jpeg in leader_of and raw not in leader_of:
                found.setdefault(leader_of[jpeg], []).append(raw)
    return found


def by_picture(rank: Ranking, parts: PartMap, ranked_parts: int, k: int) -> Hits:
    """Return at least the best `k` of `rank`, with each picture once, as its best item.

    `ranked_parts` counts the parts that are included in the ranking's total.
    """
    hits, places = _first_of_each(rank, k, lambda ids: (parts.contents_of(ids), NO_IDS))
    return replace(_only(hits, places), total=(hits.total or 0) - ranked_parts)


def by_copies(
    db: Connection, scope: Scope, rank: Ranking, parts: PartMap, marked: Ids, k: int
) -> Hits:
    """Return at least the best `k` of `rank`, with each group once, in its best member's place.

    A RAW file is shown as its JPEG, and a video or a document as its keeper.
    A mark on one member takes the whole group out.
    """
    if not ((has_pairs := raw_pairs.exist(db)) or copy_groups.exist(db)):
        return rank(k)
    jpegs: dict[int, int] = {}
    best: dict[int, int] = {}

    def groups_of(ids: Ids) -> list[Ids]:
        contents = parts.contents_of(np.r_[ids, marked])
        if has_pairs:
            found = raw_pairs.among(db, scope, items.hashes_of(db, contents.tolist()).values())
            jpegs.update((id_of(raw), id_of(jpeg)) for raw, jpeg in found.items())
        shown = _replaced(contents, jpegs)
        best.update(masters(db, scope, shown))
        return np.split(_replaced(shown, best), [len(ids)])

    hits, places = _first_of_each(rank, k, groups_of)
    total = (hits.total or 0) - len(hits) + len(places)
    shown = jpegs | _keepers(db, hits, places, parts, best)
    return _only(replace(hits, ids=_replaced(hits.ids, shown), total=total), places)


def _keepers(
    db: Connection, hits: Hits, places: Integers, parts: PartMap, best: Mapping[int, int]
) -> dict[int, int]:
    """Return, for the spare videos and documents at these places, their keepers' hits.

    Unlike a still, which may be a crop, such a copy shows nothing that its keeper doesn't.
    """
    ids, contents = hits.ids.tolist(), parts.contents_of(hits.ids).tolist()
    place_of, starts = {each: at for at, each in enumerate(contents)}, sorted(hits.tiers.values())
    later = {
        at: other
        for at in places.tolist()
        if (other := place_of.get(best.get(contents[at]), at)) > at
        if hits.distances[at] > _ITSELF and bisect(starts, at) == bisect(starts, other)
    }
    if not later:
        return {}
    hashes = items.hashes_of(db, [contents[at] for at in later]).values()
    spares = set(map(id_of, lookup.sequences_among(db, hashes)))
    found = items.by_ids(db, [ids[each] for pair in later.items() for each in pair])
    swaps = {ids[at]: ids[other] for at, other in later.items() if contents[at] in spares}
    for spare, keeper in swaps.items():
        # A confirmed match has its own position. Any other frame keeps the time that fitted best.
        if {spare, keeper} <= found.keys() and found[spare].is_part and not found[spare].box:
            swaps[spare] = items.shown_at(db, found[keeper].content, found[spare].position).id
    return swaps


def masters(db: Connection, scope: Scope, ids: Ids) -> dict[int, int]:
    """Return, for each of these contents that is in a group of copies, that group's best."""
    if not copy_groups.exist(db):
        return {}
    groups = copy_groups.members(db, scope, copy_groups.among(db, ids))
    return {id_of(hash): id_of(group[0]) for hash, group in groups.items()}


def _first_of_each(
    rank: Ranking, k: int, groups_of: Callable[[Ids], Sequence[Ids]]
) -> tuple[Hits, Integers]:
    """Rank deep enough for `k` groups, and return the hits with the place of each group's first.

    `groups_of` gives each hit's group, and the groups to leave out.
    """
    asked = k + k // 8
    while True:
        groups, unwanted = groups_of((hits := rank(asked)).ids)
        places = np.sort(np.unique(groups, return_index=True)[1])
        places = places[~np.isin(groups[places], unwanted)]
        if len(places) >= k or len(hits) < asked:
            return hits, places
        asked *= 4


def _only(hits: Hits, places: Integers) -> Hits:
    tiers = {name: int(np.searchsorted(places, start)) for name, start in hits.tiers.items()}
    return replace(hits, tiers=tiers)[places]


def _replaced(ids: Ids, others: Mapping[int, int]) -> Ids:
    return np.array([others.get(each, each) for each in ids.tolist()], np.int64)
