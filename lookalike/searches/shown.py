"""These functions tell which frame or page a result showed, so that its mark can refer to that."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.library import items, lookup, positions
from lookalike.library.items import Item
from lookalike.library.lookup import Entry
from lookalike.media.sequences import Kind
from lookalike.pictures import Position
from lookalike.searches.stored import Round


def ranked_item(db: Connection, round: Round, hash: str) -> Item | None:
    """Return the item by which a content has its place in the round, if it has one."""
    ids = round.ranking["id"]
    ranked = ids[np.isin(ids, items.ids_of(items.with_parts(db, [hash])))]
    return next(iter(items.by_ids(db, ranked[:1].tolist()).values()), None)


def with_positions(
    db: Connection,
    round: Round,
    entries: Iterable[Entry],
    chosen: Mapping[int, Position] | None = None,
) -> Round:
    """Record where the round shows these files, or else the positions `chosen` for them, by id.

    A box on another frame or page is dropped.
    """
    recorded, regions = dict(round.positions), dict(round.regions)
    for entry in entries:
        if position := (chosen or {}).get(entry.id):
            positions.checked(db, entry, position)
        elif entry.kind != Kind.PICTURE:
            position = _ranked_position(db, round, entry.hash)
        if position and position != round.position_of(entry.hash):
            recorded[entry.hash] = dict(vars(position))
            regions.pop(entry.hash, None)
    return replace(round, positions=recorded, regions=regions)


def _ranked_position(db: Connection, round: Round, hash: str) -> Position | None:
    if not (item := ranked_item(db, round, hash)):
        return None
    match = round.findings.matches.get(items.id_of(hash)) if round.findings else None
    return (match and match.position) or item.position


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
