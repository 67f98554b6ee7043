"""These functions tell which frame or page a result showed, so that its mark can refer to that."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.library import items, lookup
from lookalike.library.items import Item
from lookalike.library.lookup import Entry
from lookalike.media.sequences import Kind
from lookalike.searches.stored import Round


def ranked_item(db: Connection, round: Round, hash: str) -> Item | None:
    """Return the item by which a content has its place in the round, if it has one."""
    ids = round.ranking["id"]
    ranked = ids[np.isin(ids, items.ids_of(items.with_parts(db, [hash])))]
    return next(iter(items.by_ids(db, ranked[:1].tolist()).values()), None)


def with_positions(db: Connection, round: Round, entries: Iterable[Entry]) -> Round:
    """Record where the round shows these files. A box on another frame or page is dropped."""
    positions, regions = dict(round.positions), dict(round.regions)
    matches = round.findings.matches if round.findings else {}
    for hash in {each.hash for each in entries if each.kind != Kind.PICTURE}:
        if not (item := ranked_item(db, round, hash)):
            continue
        match = matches.get(items.id_of(hash))
        position = (match and match.position) or item.position
        if position and position != round.position_of(hash):
            positions[hash] = dict(vars(position))
            regions.pop(hash, None)
    return replace(round, positions=positions, regions=regions)


def items_of(db: Connection, round: Round, hashes: Collection[str]) -> dict[str, list[Item]]:
    """Return each content's items: all, or those of the frame or page that is recorded for it.

    A visitor gets no frames or pages that await consent.
    """
    every = items.of_contents(db, hashes)
    for hash, its in every.items():
        if any(each.position for each in its) and lookup.withholds_positions(db, hash):
            every[hash] = [each for each in its if not (each.is_part and each.position)]
        elif position := round.position_of(hash):
            whole = items.shown_at(db, hash, position)
            every[hash] = [whole, *(e for e in its if e.box and e.position == whole.position)]
    return every
