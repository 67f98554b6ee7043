"""This module groups the contents that take one place in a ranking."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.indexes import Hits, Ids
from lookalike.library import content_ids, copy_groups, raw_pairs
from lookalike.library.content_ids import id_of
from lookalike.library.scopes import Scope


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


def grouped(db: Connection, scope: Scope, rank: Callable[[int], Hits], k: int, marked: Ids) -> Hits:
    """Return at least the best `k` of `rank`, with each group once, in its best member's place.

    A mark on one member takes the whole group out.
    """
    if not (raw_pairs.exist(db) or copy_groups.exist(db)):
        return rank(k)
    asked = k + k // 8
    while True:
        hits = rank(asked)
        shown, groups = _shown_and_groups(db, scope, np.r_[hits.ids, marked])
        places = np.sort(np.unique(groups[: len(hits)], return_index=True)[1])
        places = places[~np.isin(groups[places], groups[len(hits) :])]
        if len(places) >= k or len(hits) < asked:
            break
        asked *= 4
    tiers = {name: int(np.searchsorted(places, start)) for name, start in hits.tiers.items()}
    total = (hits.total or 0) - len(hits) + len(places)
    return replace(hits, ids=shown[: len(hits)], total=total, tiers=tiers)[places]


def masters(db: Connection, scope: Scope, ids: Ids) -> dict[int, int]:
    """Return, for each of these contents that is in a group of copies, that group's best."""
    if not copy_groups.exist(db):
        return {}
    groups = copy_groups.members(db, scope, content_ids.hashes_of(db, ids.tolist()).values())
    return {id_of(hash): id_of(group[0]) for hash, group in groups.items()}


def _shown_and_groups(db: Connection, scope: Scope, ids: Ids) -> tuple[Ids, Ids]:
    """Return the content to show for each, which for a RAW file is its JPEG, and its group."""
    shown = ids
    if raw_pairs.exist(db):
        jpegs = raw_pairs.among(db, scope, content_ids.hashes_of(db, ids.tolist()).values())
        shown = _replaced(ids, {id_of(raw): id_of(jpeg) for raw, jpeg in jpegs.items()})
    return shown, _replaced(shown, masters(db, scope, shown))


def _replaced(ids: Ids, others: Mapping[int, int]) -> Ids:
    return np.array([others.get(each, each) for each in ids.tolist()], np.int64)
