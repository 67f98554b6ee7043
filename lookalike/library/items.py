"""An item is what a method describes: a whole picture, or a tile, a frame, a page or a figure.

A whole picture's item has its content's hash. An item's id is the start of its hash, as a number
that arrays can hold.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Select,
    bindparam,
    delete,
    func,
    select,
    update,
)

from lookalike.indexes import NO_IDS, ContentSet, Ids
from lookalike.library.tables import (
    IS_SEQUENCE,
    ITEM_ID_DIGITS,
    contents,
    item_prefix,
    items,
    pictures,
)
from lookalike.media.metadata import Shot
from lookalike.pictures import Box, Position
from lookalike.storage.database import as_rows, in_chunks, insert_new, rows_in
from lookalike.storage.files import content_hash

_CUT_SEEN_LATE = 0.1
"""A shot's frame may be chosen this many seconds after the shot begins."""
_ITEMS = select(*items.c["hash", "part_of", "box", "time", "page"])
_WITH_PREFIX = _ITEMS.where(item_prefix.in_(bindparam("prefixes")))
_PARTS = _ITEMS.where(items.c.part_of.is_not(None))


@dataclass(frozen=True)
class Item:
    hash: str
    content: str
    """The hash of the file that it lies in."""
    box: Box | None = None
    """Where it lies in the picture; None for the whole."""
    position: Position | None = None
    """Which frame or page it is, or lies on."""

    @property
    def is_part(self) -> bool:
        return self.hash != self.content

    @property
    def id(self) -> int:
        return id_of(self.hash)


@dataclass(frozen=True, eq=False)
class PartMap:
    """A PartMap leads from the ids of parts to those of their contents, and back."""

    parts: ContentSet
    contents: Ids
    """The content of each part."""

    @classmethod
    def read(cls, db: Connection) -> Self:
        rows = sorted(db.execute(_PARTS))
        return cls(ContentSet(ids_of(r.hash for r in rows)), ids_of(r.part_of for r in rows))

    def __bool__(self) -> bool:
        return bool(len(self.contents))

    def contents_of(self, ids: Ids) -> Ids:
        """Return each item's content. A whole picture's item is its own."""
        is_part, places = self.parts.find(ids)
        (found := ids.copy())[is_part] = self.contents[places]
        return found

    def with_parts(self, ids: Ids) -> Ids:
        """Return these contents, followed by their parts."""
        return np.concatenate([ids, self.parts.ids[np.isin(self.contents, ids)]])


NO_PARTS = PartMap(ContentSet(NO_IDS), NO_IDS)


def id_of(hash: str) -> int:
    """Return the id of the item with this hash."""
    return int(hash[:ITEM_ID_DIGITS], 16) + 1


def _prefix_of(id: int) -> str:
    """Return how the hash of the item with this id begins."""
    return f"{id - 1:0{ITEM_ID_DIGITS}x}"


def ids_of(hashes: Iterable[str]) -> Ids:
    """Return the ids of the items with these hashes, in the same order."""
    return np.fromiter(map(id_of, hashes), np.int64)


def whole(content: str) -> Item:
    """Return the item that stands for all of a content."""
    return Item(content, content)


def part(content: str, box: Box | None, position: Position | None = None) -> Item:
    """Return the item for a part of a content."""
    name = f"{content}:{box}" + (f":{position.time}:{position.page}" if position else "")
    return Item(content_hash(name.encode()), content, box, position)


def for_picture(content: str, tiles: Iterable[Box]) -> list[Item]:
    """Return the items of a picture with these tiles, the whole first."""
    return [whole(content), *(part(content, box) for box in tiles)]


def shown_at(db: Connection, content: str, position: Position | None) -> Item:
    """Return the frame or page that stands for a position; without one, the whole.

    A frame stands for the time up to the next, which may begin another shot.
    """
    if position is None:
        return whole(content)
    column = items.c.time if position.page is None else items.c.page
    query = _frames_of(content).where(column.is_not(None))
    offset = column - (position.page or position.time)
    row = db.execute(
        query.order_by(offset > _CUT_SEEN_LATE, func.abs(offset), column).limit(1)
    ).first()
    return _item(*row) if row else whole(content)


def positions(db: Connection, content: str) -> list[Position]:
    """Return those of a content's frames or pages, in order."""
    rows = db.execute(_frames_of(content).order_by(*items.c["time", "page"]))
    return [position for row in rows if (position := _item(*row).position)]


def set_poster(db: Connection, content: str, position: Position) -> None:
    """Record which frame or page stands for a content."""
    db.execute(update(items).where(items.c.hash == content).values(vars(position)))


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Item]:
    """Return the items with these ids, leaving out any that have been deleted."""
    chunks = in_chunks(_prefix_of(each) for each in ids)
    rows = (row for chunk in chunks for row in db.execute(_WITH_PREFIX, {"prefixes": chunk}))
    return {id_of(row.hash): _item(*row) for row in rows}


def hashes_of(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    """Return the hashes of the items with these ids, leaving out any that have been deleted."""
    return {id: item.hash for id, item in by_ids(db, ids).items()}


def areas_of(db: Connection, ids: Iterable[int]) -> dict[int, int]:
    """Return how many pixels each of these contents has."""
    query = select(*contents.c["hash", "width", "height"])
    rows = rows_in(db, query, contents.c.hash, hashes_of(db, ids).values())
    return {id_of(hash): width * height for hash, width, height in rows}


def shots_of(db: Connection, ids: Iterable[int]) -> dict[str, Shot]:
    """Return, by hash, the cameras and times that these contents' own files state."""
    query = select(*contents.c["hash", "details"])
    rows = rows_in(db, query, contents.c.hash, hashes_of(db, ids).values())
    return {
        hash: Shot(details.get("camera", ""), details.get("taken", ""))
        for hash, details in rows
        if details
    }


def pictures_with(db: Connection, ids: Ids) -> Sequence[Any]:
    """Return the id and collection of each picture with one of these contents, hidden or not."""
    rows, has_id = id_rows(db, ids, pictures.c.hash)
    query = select(*pictures.c["id", "collection_id"]).join_from(rows, pictures, has_id)
    return db.execute(query).all()


def id_rows(
    db: Connection, ids: Ids, hash: ColumnElement[str]
) -> tuple[FromClause, ColumnElement[bool]]:
    """Return a table with a row for each id, and a test of whether a hash has that row's id."""
    prefixes = as_rows(db, [_prefix_of(each) for each in ids.tolist()])
    return prefixes, (hash >= prefixes.c.value) & (hash < prefixes.c.value + "g")


def sequence_ids(db: Connection) -> Ids:
    """Return the ids of the contents that are videos or documents."""
    return ids_of(db.scalars(select(contents.c.hash).where(IS_SEQUENCE)))


def parts(db: Connection, hashes: Iterable[str]) -> list[Item]:
    """Return the parts of these contents."""
    return [_item(*row) for row in rows_in(db, _PARTS, items.c.part_of, hashes)]


def of_contents(db: Connection, hashes: Collection[str]) -> dict[str, list[Item]]:
    """Return each content's items, the whole first."""
    found = defaultdict(list)
    for item in (*map(whole, hashes), *parts(db, hashes)):
        found[item.content].append(item)
    return dict(found)


def with_parts(db: Connection, hashes: Collection[str]) -> list[str]:
    """Return the hashes of all these contents' items."""
    return [*hashes, *(part.hash for part in parts(db, hashes))]


def known(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Return those of the items' hashes that are stored."""
    return {row.hash for row in rows_in(db, select(items.c.hash), items.c.hash, hashes)}


def save(db: Connection, new: Sequence[Item]) -> None:
    """Store items, unless they are there already."""
    rows = [
        {"hash": each.hash, "part_of": each.content if each.is_part else None}
        | {"box": each.box and str(each.box), "time": None, "page": None}
        | (vars(each.position) if each.position else {})
        for each in new
    ]
    insert_new(db, items, rows)


def drop(db: Connection, hashes: Collection[str]) -> list[str]:
    """Delete these contents' items with all that was derived from them, and return their hashes."""
    every = with_parts(db, hashes)
    for chunk in in_chunks(every):
        db.execute(delete(items).where(items.c.hash.in_(chunk)))
    return every


def _frames_of(content: str) -> Select[*tuple[Any, ...]]:
    is_its = (items.c.hash == content) | (items.c.part_of == content)
    return _ITEMS.where(is_its, items.c.box.is_(None))


def _item(
    hash: str, part_of: str | None, box: str | None, time: float | None, page: int | None
) -> Item:
    return Item(hash, part_of or hash, Box.parse(box) if box else None, Position.of(time, page))
