"""An item is what a method describes: a whole picture, or a part such as a long picture's tile.

A whole picture's item has its content's hash. An item's id is the start of its hash, as a number
that arrays can hold.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select

from lookalike.indexes import Ids
from lookalike.library.tables import ITEM_ID_DIGITS, item_prefix, items
from lookalike.media.tiles import tiles_of
from lookalike.pictures import Box
from lookalike.storage.database import in_chunks, insert_new, rows_in
from lookalike.storage.files import content_hash

_ITEMS = select(*items.c["hash", "part_of", "box"])
_WITH_PREFIX = _ITEMS.where(item_prefix.in_(bindparam("prefixes")))
_PARTS = _ITEMS.where(items.c.part_of.is_not(None))


@dataclass(frozen=True)
class Item:
    hash: str
    content: str
    """The hash of the file that it lies in."""
    box: Box | None = None
    """Where it lies in the picture; None for the whole."""

    @property
    def id(self) -> int:
        return id_of(self.hash)


def id_of(hash: str) -> int:
    """Return the id of the item with this hash."""
    return int(hash[:ITEM_ID_DIGITS], 16) + 1


def ids_of(hashes: Iterable[str]) -> Ids:
    """Return the ids of the items with these hashes, in the same order."""
    return np.fromiter(map(id_of, hashes), np.int64)


def whole(content: str) -> Item:
    """Return the item that stands for all of a content."""
    return Item(content, content)


def for_picture(content: str, size: tuple[int, int]) -> list[Item]:
    """Return the items that a picture of this width and height should have, the whole first."""
    tiles = (
        Item(content_hash(f"{content}:{box}".encode()), content, box) for box in tiles_of(size)
    )
    return [whole(content), *tiles]


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Item]:
    """Return the items with these ids, leaving out any that have been deleted."""
    chunks = in_chunks(f"{each - 1:0{ITEM_ID_DIGITS}x}" for each in ids)
    rows = (row for chunk in chunks for row in db.execute(_WITH_PREFIX, {"prefixes": chunk}))
    return {id_of(row.hash): _item(*row) for row in rows}


def hashes_of(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    """Return the hashes of the items with these ids, leaving out any that have been deleted."""
    return {id: item.hash for id, item in by_ids(db, ids).items()}


def parts(db: Connection, contents: Iterable[str] | None = None) -> list[Item]:
    """Return the parts of these contents, or by default of all."""
    if contents is None:
        return [_item(*row) for row in db.execute(_PARTS)]
    return [_item(*row) for row in rows_in(db, _PARTS, items.c.part_of, contents)]


def of_contents(db: Connection, contents: Collection[str]) -> dict[str, list[Item]]:
    """Return each content's items, the whole first."""
    found = defaultdict(list)
    for item in (*map(whole, contents), *parts(db, contents)):
        found[item.content].append(item)
    return dict(found)


def with_parts(db: Connection, contents: Collection[str]) -> list[str]:
    """Return the hashes of all these contents' items."""
    return [*contents, *(part.hash for part in parts(db, contents))]


def known(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Return those of the items' hashes that are stored."""
    return {row.hash for row in rows_in(db, select(items.c.hash), items.c.hash, hashes)}


def save(db: Connection, new: Sequence[Item]) -> None:
    """Store items, unless they are there already."""
    rows = [
        {"hash": each.hash, "part_of": each.box and each.content, "box": each.box and str(each.box)}
        for each in new
    ]
    insert_new(db, items, rows)


def drop(db: Connection, contents: Collection[str]) -> list[str]:
    """Delete these contents' items with all that was derived from them, and return their hashes."""
    hashes = with_parts(db, contents)
    for chunk in in_chunks(hashes):
        db.execute(delete(items).where(items.c.hash.in_(chunk)))
    return hashes


def _item(hash: str, part_of: str | None, box: str | None) -> Item:
    return Item(hash, part_of or hash, Box.parse(box) if box else None)
