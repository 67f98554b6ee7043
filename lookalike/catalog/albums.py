"""Albums: lasting lists of pictures, from any collections.

An item names a content, so it survives a move. If the file is edited, it follows the picture.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from lookalike.catalog import lookup
from lookalike.catalog.collections import checked_name
from lookalike.catalog.columns import is_id
from lookalike.catalog.database import in_chunks, insert_new
from lookalike.catalog.lookup import Entry
from lookalike.catalog.schema import album_items as items
from lookalike.catalog.schema import albums
from lookalike.errors import ConflictError, NotFoundError


@dataclass(frozen=True)
class Album:
    id: int
    name: str
    size: int
    """It counts pictures that have left too, since they may come back."""


_SIZE = select(func.count()).where(items.c.album_id == albums.c.id).scalar_subquery()
_EVERY = select(albums.c.id, albums.c.name, _SIZE).order_by(albums.c.name)


def every(db: Connection) -> list[Album]:
    return [Album(*row) for row in db.execute(_EVERY)]


def get(db: Connection, album_id: int) -> Album:
    if is_id(album_id) and (row := db.execute(_EVERY.where(albums.c.id == album_id)).first()):
        return Album(*row)
    raise NotFoundError("There is no such album. It may have been deleted.")


def holding(db: Connection, entry: Entry) -> list[Album]:
    ids = select(items.c.album_id).where(_is_one_of([entry])).correlate(None)
    return [Album(*row) for row in db.execute(_EVERY.where(albums.c.id.in_(ids)))]


def create(db: Connection, name: str) -> Album:
    statement = insert(albums).values(name=_free_name(db, name)).returning(albums.c.id)
    return get(db, db.execute(statement).scalar_one())


def rename(db: Connection, album: Album, name: str) -> None:
    db.execute(
        update(albums).where(albums.c.id == album.id).values(name=_free_name(db, name, album))
    )


def drop(db: Connection, album: Album) -> None:
    db.execute(delete(albums).where(albums.c.id == album.id))


def add(db: Connection, album: Album, entries: Iterable[Entry]) -> None:
    """At the end, in this order. A picture that is there already keeps its place."""
    for chunk in in_chunks(entries):
        held = select(items.c.picture_id).where(items.c.album_id == album.id, _is_one_of(chunk))
        known = set(db.scalars(held))
        rows = [
            {"album_id": album.id, "hash": each.hash, "picture_id": each.id}
            for each in chunk
            if each.id not in known
        ]
        insert_new(db, items, rows)


def remove(db: Connection, album: Album, entries: Iterable[Entry]) -> None:
    for chunk in in_chunks(entries):
        db.execute(delete(items).where(items.c.album_id == album.id, _is_one_of(chunk)))


def pictures(db: Connection, album_id: int, limit: int, after: int = 0) -> dict[int, Entry]:
    """By item number, which `after` is too. Those that have left are passed over."""
    found: dict[int, Entry] = {}
    own = select(items).where(items.c.album_id == album_id).order_by(items.c.id).limit(limit)
    while len(found) < limit and (rows := db.execute(own.where(items.c.id > after)).all()):
        found |= _resolved(db, rows)
        after = rows[-1].id
    return dict(list(found.items())[:limit])


def _resolved(db: Connection, rows: Sequence[Any]) -> dict[int, Entry]:
    picked = lookup.by_ids(db, [row.picture_id for row in rows])
    changed = [
        row.hash for row in rows if getattr(picked.get(row.picture_id), "hash", "") != row.hash
    ]
    copies = lookup.copies(db, None, changed)
    entries = {
        row.id: copies[row.hash][0] if row.hash in copies else picked.get(row.picture_id)
        for row in rows
    }
    return {number: entry for number, entry in entries.items() if entry}


def _is_one_of(entries: Sequence[Entry]) -> ColumnElement[bool]:
    hashes, ids = [each.hash for each in entries], [each.id for each in entries]
    return items.c.hash.in_(hashes) | items.c.picture_id.in_(ids)


def _free_name(db: Connection, name: str, own: Album | None = None) -> str:
    name = checked_name(name, "An album's")
    if db.scalar(select(albums.c.id).where(albums.c.name == name)) not in {None, own and own.id}:
        raise ConflictError(f"There is already an album named {name!r}.")
    return name
