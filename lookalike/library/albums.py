"""An album is a lasting list of pictures, from any collections.

Each of its rows refers to a picture, and so follows its edits and moves. While that picture is
hidden, a copy of it stands in.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from lookalike.errors import ConflictError, NotFoundError
from lookalike.library import lookup
from lookalike.library.collections import checked_name
from lookalike.library.lookup import Entry
from lookalike.library.tables import album_items, albums, collections, pictures
from lookalike.storage.columns import is_id
from lookalike.storage.database import in_chunks, insert_new, rows_in, unindexed


@dataclass(frozen=True)
class Album:
    id: int
    name: str
    size: int
    missing: int = field(default=0, repr=False)
    """How many more it has that are in no collection just now. They return with their files."""


@dataclass(frozen=True)
class MissingPicture:
    id: int
    path: str | None
    """Where it was last seen, unless its collection has been deleted."""
    removed_from: str | None = field(default=None, repr=False)
    """The name of its collection, if the owner removed it. Otherwise its file has gone."""


_IS_SHOWN = or_(
    lookup.is_any_visible(pictures.c.hash == album_items.c.hash),
    lookup.is_any_visible(pictures.c.id == album_items.c.stand_in_id),
)


def _is_repeat() -> ColumnElement[bool]:
    """Return a test of whether a row's stand-in is a picture that another row shows already."""

    def is_present(picture_id: ColumnElement[int]) -> ColumnElement[bool]:
        alias = pictures.alias()
        return exists().where(alias.c.id == picture_id, ~alias.c.hidden).correlate_except(alias)

    other, stand_in = album_items.alias(), pictures.alias()
    its_hash = select(stand_in.c.hash).where(stand_in.c.id == album_items.c.stand_in_id)
    has_it_itself = and_(
        other.c.album_id == album_items.c.album_id,
        other.c.hash == its_hash.correlate_except(stand_in).scalar_subquery(),
        other.c.stand_in_id.is_(None) | is_present(other.c.picture_id),
    )
    has_it_earlier = and_(
        unindexed(other.c.album_id) == album_items.c.album_id,
        other.c.stand_in_id == album_items.c.stand_in_id,
        other.c.id < album_items.c.id,
        ~is_present(other.c.picture_id),
    )
    return and_(
        album_items.c.stand_in_id.is_not(None),
        ~is_present(album_items.c.picture_id),
        is_present(album_items.c.stand_in_id),
        or_(
            *(
                exists().where(each).correlate_except(other)
                for each in (has_it_itself, has_it_earlier)
            )
        ),
    )


_IS_NO_REPEAT = ~_is_repeat()
_COUNT = (
    select(func.count())
    .select_from(album_items)
    .where(album_items.c.album_id == albums.c.id, _IS_NO_REPEAT)
)
_ALBUMS = select(
    *albums.c["id", "name"],
    _COUNT.where(_IS_SHOWN).scalar_subquery().label("shown"),
    _COUNT.scalar_subquery().label("total"),
).order_by(albums.c.name)


def every(db: Connection) -> list[Album]:
    return [_album(row) for row in db.execute(_ALBUMS)]


def get(db: Connection, album_id: int) -> Album:
    if is_id(album_id) and (row := db.execute(_ALBUMS.where(albums.c.id == album_id)).first()):
        return _album(row)
    raise NotFoundError("There is no such album. It may have been deleted.")


def holding(db: Connection, entry: Entry) -> list[Album]:
    ids = {row.album_id for row, _ in _showing(db, [entry])}
    return [_album(row) for row in db.execute(_ALBUMS.where(albums.c.id.in_(ids)))]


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
    """Add pictures at the end, in this order. One that is there already keeps its place."""
    in_album = unindexed(album_items.c.album_id) == album.id
    for chunk in in_chunks(entries):
        known = {hash for _, hash in _showing(db, chunk, in_album)}
        first = {each.hash: each.id for each in reversed(chunk)}
        rows = [
            {"album_id": album.id, "hash": hash, "picture_id": first[hash]}
            for hash in dict.fromkeys(each.hash for each in chunk)
            if hash not in known
        ]
        insert_new(db, album_items, rows)


def remove(db: Connection, album: Album, picture_ids: Collection[int]) -> None:
    """Take pictures out, whether or not they are still in a collection."""
    in_album = unindexed(album_items.c.album_id) == album.id
    for ids in in_chunks(picture_ids):
        entries = list(lookup.by_ids(db, ids).values())
        named = in_album & album_items.c.picture_id.in_(filter(is_id, ids))
        lookup.refuse_unknown(
            db, set(ids) - set(db.scalars(select(album_items.c.picture_id).where(named)))
        )
        shown = [row.id for row, _ in _showing(db, entries, in_album)]
        db.execute(delete(album_items).where(named | album_items.c.id.in_(shown)))


def missing(db: Connection, album_id: int, limit: int) -> list[MissingPicture]:
    """Return the album's first pictures that are in no collection just now."""
    query = select(album_items.c.picture_id).where(album_items.c.album_id == album_id, ~_IS_SHOWN)
    ids = db.scalars(query.order_by(album_items.c.id).limit(limit)).all()
    paths = lookup.paths_ever(db, ids)
    removed = select(pictures.c.id, collections.c.name).join_from(pictures, collections)
    removed_from = dict(
        rows_in(db, removed.where(pictures.c.removal_id.is_not(None)), pictures.c.id, ids)
    )
    return [MissingPicture(each, paths.get(each), removed_from.get(each)) for each in ids]


def page(db: Connection, album_id: int, limit: int, after: int = 0) -> dict[int, Entry]:
    """Return the pictures after the row id `after`, by row id, without those that have left."""
    found: dict[int, Entry] = {}
    query = (
        select(album_items)
        .where(album_items.c.album_id == album_id, _IS_NO_REPEAT)
        .order_by(album_items.c.id)
        .limit(limit)
    )
    while len(found) < limit and (rows := db.execute(query.where(album_items.c.id > after)).all()):
        found |= _resolved(db, rows)
        after = rows[-1].id
    return dict(list(found.items())[:limit])


def _album(row: Any) -> Album:
    return Album(row.id, row.name, row.shown, row.total - row.shown)


def _resolved(db: Connection, rows: Sequence[Any]) -> dict[int, Entry]:
    """Return what each row shows: its picture, or its stand-in, or else any identical file."""
    by_id = lookup.by_ids(
        db, {each for row in rows for each in (row.picture_id, row.stand_in_id or 0)}
    )
    found = {row.id: by_id.get(row.picture_id) or by_id.get(row.stand_in_id) for row in rows}
    copies = lookup.copies(db, None, (row.hash for row in rows if not found[row.id]))
    return {
        row.id: found[row.id] or copies[row.hash][0]
        for row in rows
        if found[row.id] or row.hash in copies
    }


def _showing(
    db: Connection, entries: Sequence[Entry], *conditions: ColumnElement[bool]
) -> list[tuple[Any, str]]:
    """Return the rows that show these pictures or identical files, each with that content."""
    hashes = {each.hash for each in entries}
    same = select(pictures.c.id).where(pictures.c.hash.in_(hashes))
    is_near = album_items.c.hash.in_(hashes) | album_items.c.stand_in_id.in_(same)
    shown = _resolved(db, rows := db.execute(select(album_items).where(is_near, *conditions)).all())
    return [
        (row, shown[row.id].hash)
        for row in rows
        if row.id in shown and shown[row.id].hash in hashes
    ]


def _free_name(db: Connection, name: str, renamed: Album | None = None) -> str:
    name = checked_name(name, "An album's")
    holder = db.scalar(select(albums.c.id).where(albums.c.name == name))
    if holder not in {None, renamed and renamed.id}:
        raise ConflictError(f"There is already an album named {name!r}.")
    return name
