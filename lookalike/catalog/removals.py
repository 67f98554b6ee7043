"""Pictures that the owner has removed: keeping them out of rescans, and keeping them restorable.

Removing a collection's last copy of a picture rejects that content under any name. Removing a
*spare*, one of several identical files, rejects only that file, and only while another copy stays.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, false, insert, select, true, update

from lookalike.catalog import lookup, membership
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.columns import is_id
from lookalike.catalog.membership import Placement
from lookalike.catalog.schema import collections, members, removals, sources
from lookalike.catalog.sources import Source, SourceKind
from lookalike.errors import NotFoundError

RETAINED_DAYS = 30
_RETAINED_SECONDS = RETAINED_DAYS * 24 * 3600
_AT_ONCE = 500


@dataclass(frozen=True)
class Removal:
    id: int
    collection_id: int
    source_id: int | None
    picture_id: int | None
    path: str
    label: str
    hash: str | None
    size: int
    modified: int
    stored: bool
    is_spare: bool
    removed_at: float | None
    retained: bool
    """Whether its thumbnail, its features and any stored copy are still there."""
    source: str | None

    @property
    def retained_until(self) -> float | None:
        return self.removed_at + _RETAINED_SECONDS if self.retained and self.removed_at else None


_COLUMNS = [removals.c[field.name] for field in fields(Removal)[:-1]]
_REMOVALS = (
    select(*[*_COLUMNS, sources.c.title])
    .select_from(
        removals.join(collections).outerjoin(sources, sources.c.id == removals.c.source_id)
    )
    .where(collections.c.name.is_not(None))
)


def remove(db: Connection, picture_id: int) -> None:
    entry = lookup.get(db, picture_id)
    (row,) = membership.take_out(db, entry.collection_id, [entry.id])
    same = ("collection_id", "source_id", "path", "label", "hash", "size", "modified", "stored")
    is_spare = bool(membership.held(db, entry.collection_id, [entry.hash]))
    own = {"picture_id": entry.id, "is_spare": is_spare, "removed_at": time.time()}
    db.execute(
        insert(removals), {name: getattr(row, name) for name in same} | own | {"retained": True}
    )


def get(db: Connection, removal_id: int) -> Removal:
    if is_id(removal_id) and (found := _where(db, removals.c.id == removal_id)):
        return found[0]
    raise NotFoundError("That picture has been restored or deleted already.")


def newest(
    db: Connection, collection_id: int, limit: int, before: int | None = None
) -> list[Removal]:
    query = _REMOVALS.where(removals.c.collection_id == collection_id)
    if before is not None and is_id(before):
        query = query.where(removals.c.id < before)
    return [Removal(*row) for row in db.execute(query.order_by(removals.c.id.desc()).limit(limit))]


def rejected(db: Connection, source: Source, placements: Sequence[Placement]) -> set[str]:
    """The paths of those that must stay out. Uploading a picture anew is a wish to have it."""
    if source.kind == SourceKind.UPLOADS:
        return set()
    own = removals.c.collection_id == source.collection_id, removals.c.is_spare == false()
    unwanted = _where(db, *own, removals.c.hash.in_([each.hash for each in placements]))
    contents = {each.hash for each in unwanted}
    spares = {(each.path, each.hash) for each in _spares_at(db, source, placements)}
    return {
        each.path
        for each in placements
        if each.hash in contents or (each.path, each.hash) in spares
    }


def identify_spares(db: Connection, source: Source, placements: Sequence[Placement]) -> None:
    """Where only a spare's path is on record, the file there is the spare if it is a copy."""
    hashes = {each.path: each.hash for each in placements}
    for spare in _spares_at(db, source, placements):
        if spare.hash is None:
            known = members.c.collection_id == source.collection_id
            copied = select(members.c.hash).where(known, members.c.hash == hashes[spare.path])
            if hash := db.scalar(copied):
                _change(db, removals.c.id == spare.id, hash=hash)
            else:
                db.execute(delete(removals).where(removals.c.id == spare.id))


def needed_spares(db: Connection, source: Source) -> list[Removal]:
    """Those whose kept copy has since gone, so that they are spares no longer."""
    held = select(members.c.hash).where(
        members.c.collection_id == source.collection_id,
        members.c.hash == removals.c.hash,
        members.c.pictures > 0,
    )
    last = removals.alias()
    unwanted = select(last.c.id).where(
        last.c.collection_id == source.collection_id,
        last.c.hash == removals.c.hash,
        last.c.is_spare == false(),
    )
    own = removals.c.source_id == source.id, removals.c.hash.is_not(None)
    return _where(db, *own, ~held.exists(), ~unwanted.exists())


def welcome(db: Connection, source: Source, placements: Sequence[Placement]) -> None:
    """The owner has brought these in, so removed copies of them are mere spares from now on."""
    hashes = {each.path: each.hash for each in placements}
    own = removals.c.collection_id == source.collection_id, removals.c.hash.in_(hashes.values())
    for removal in _where(db, *own):
        if (removal.source_id, removal.hash) == (source.id, hashes.get(removal.path)):
            db.execute(delete(removals).where(removals.c.id == removal.id))
        else:
            _change(db, removals.c.id == removal.id, is_spare=True)


def forget(catalog: Catalog, db: Connection, removal: Removal) -> None:
    """Let the file come back with the next import."""
    db.execute(delete(removals).where(removals.c.id == removal.id))
    if removal.hash:
        same = removals.c.collection_id == removal.collection_id, removals.c.hash == removal.hash
        db.execute(update(removals).where(*same).values(is_spare=True))
        membership.free_originals(catalog, db, [removal.hash])


def drop_pointless(db: Connection, source: Source) -> None:
    """After a merger: a second entry for one file, or one for a file that is in the collection."""
    seen = set()
    for removal in sorted(
        _where(db, removals.c.source_id == source.id), key=lambda each: each.is_spare
    ):
        there = membership.at_paths(db, source.id, [removal.path]).get(removal.path)
        is_present = there and not there.missing and removal.hash in {None, there.hash}
        if is_present or (removal.is_spare and removal.path in seen):
            db.execute(delete(removals).where(removals.c.id == removal.id))
        seen.add(removal.path)


def leave_source(db: Connection, source_id: int) -> None:
    """Unwanted contents stay unwanted when their source is removed, but nothing is retained."""
    own = removals.c.source_id == source_id
    db.execute(delete(removals).where(own, removals.c.is_spare == true()))
    _change(db, own, source_id=None, retained=False)


def purge(catalog: Catalog, db: Connection, removal: Removal) -> None:
    """Delete what was retained. A file that a rescan could find still stays out."""
    _change(db, removals.c.id == removal.id, retained=False)
    kind = db.scalar(select(sources.c.kind).where(sources.c.id == removal.source_id))
    if kind == SourceKind.UPLOADS:
        elsewhere = removals.c.id != removal.id, removals.c.hash == removal.hash
        # While it is what keeps other copies out, it stays on the list.
        if removal.is_spare or not _where(db, *elsewhere):
            db.execute(delete(removals).where(removals.c.id == removal.id))
    if removal.hash:
        membership.release_contents(catalog, db, removal.collection_id, [removal.hash])


def purge_expired(catalog: Catalog, db: Connection) -> None:
    is_old = removals.c.removed_at < time.time() - _RETAINED_SECONDS
    for row in db.execute(
        _REMOVALS.where(removals.c.retained == true(), is_old).limit(_AT_ONCE)
    ).all():
        purge(catalog, db, Removal(*row))


def _spares_at(db: Connection, source: Source, placements: Sequence[Placement]) -> list[Removal]:
    paths = [each.path for each in placements]
    return _where(db, removals.c.source_id == source.id, removals.c.path.in_(paths))


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[Removal]:
    return [Removal(*row) for row in db.execute(_REMOVALS.where(*conditions))]


def _change(db: Connection, condition: ColumnElement[bool], **values: Any) -> None:
    db.execute(update(removals).where(condition).values(**values))
