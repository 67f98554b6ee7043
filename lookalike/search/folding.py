"""Several contents that take one place in a ranking."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.catalog import content_ids, pairs
from lookalike.catalog.scopes import Scope
from lookalike.indexes import Hits, Ids


def leaders(db: Connection, scope: Scope, hashes: Iterable[str]) -> dict[str, str]:
    """The content that stands for each folded one, in the groups that have one of these."""
    return pairs.among(db, scope, hashes) if pairs.exist(db) else {}


def folded(db: Connection, scope: Scope, rank: Callable[[int], Hits], k: int, marked: Ids) -> Hits:
    """At least the best `k` of `rank`, with each group once, in its best member's place.

    A mark on one member takes the whole group out.
    """
    if not pairs.exist(db):
        return rank(k)
    asked = 2 * k
    while True:
        hits = rank(asked)
        kept = _once_each(hits, *np.split(_led(db, scope, np.r_[hits.ids, marked]), [len(hits)]))
        if len(kept) >= k or len(hits) < asked:
            return kept
        asked *= 4


def _led(db: Connection, scope: Scope, ids: Ids) -> Ids:
    found = leaders(db, scope, content_ids.hashes_of(db, ids.tolist()).values())
    by_id = {content_ids.id_of(own): content_ids.id_of(leader) for own, leader in found.items()}
    return np.array([by_id.get(each, each) for each in ids.tolist()], np.int64)


def _once_each(hits: Hits, groups: Ids, marked: Ids) -> Hits:
    places = np.sort(np.unique(groups, return_index=True)[1])
    places = places[~np.isin(groups[places], marked)]
    tiers = {name: int(np.searchsorted(places, start)) for name, start in hits.tiers.items()}
    total = (hits.total or 0) - len(hits) + len(places)
    return replace(hits, ids=groups, total=total, tiers=tiers)[places]
