"""Looking pictures up, and finding their bytes.

Every lookup starts from `_VISIBLE`, which is the one rule for whether a picture may be seen.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, false, select, tuple_

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.database import in_chunks
from lookalike.catalog.files import content_hash
from lookalike.catalog.names import to_file_name
from lookalike.catalog.schema import (
    collections,
    contents,
    is_id,
    members,
    pictures,
    removals,
    sources,
)
from lookalike.errors import NotFoundError


@dataclass(frozen=True)
class Entry:
    """A picture in the catalogue."""

    id: int
    collection_id: int
    source_id: int
    path: str
    label: str
    hash: str
    size: int
    stored: bool
    source: str
    location: str
    width: int
    height: int
    media_type: str
    offline: bool

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def full_path(self) -> str:
        """Where the user would look for it."""
        return self.path if self.stored else f"{self.location.rstrip('/')}/{self.path}"


_VISIBLE = (
    select(
        *pictures.c["id", "collection_id", "source_id", "path", "label", "hash", "size", "stored"],
        *sources.c["title", "location"],
        *contents.c["width", "height", "media_type"],
        *sources.c["offline", "offline_folders"],
    )
    .select_from(pictures.join(sources).join(contents, contents.c.hash == pictures.c.hash))
    .where(
        pictures.c.missing == false(),
        sources.c.leaving == false(),
        select(collections.c.name)
        .where(collections.c.id == pictures.c.collection_id)
        .scalar_subquery()
        .is_not(None),
    )
)
_BY_ID = _VISIBLE.where(pictures.c.id.in_(bindparam("ids")))
_BY_HASH = _VISIBLE.where(
    pictures.c.collection_id == bindparam("collection"), pictures.c.hash.in_(bindparam("hashes"))
)
_KNOWN = select(contents.c.hash).where(contents.c.hash.in_(bindparam("hashes")))


def _entry(row: Any) -> Entry:
    *plain, is_offline, offline_folders = row
    return Entry(*[*plain, is_offline or row.path.startswith(tuple(offline_folders or ()))])


def present_in(collection_id: int) -> ColumnElement[bool]:
    return and_(pictures.c.collection_id == collection_id, pictures.c.missing == false())


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Entry]:
    chunks = in_chunks(filter(is_id, ids))
    return {row.id: _entry(row) for chunk in chunks for row in db.execute(_BY_ID, {"ids": chunk})}


def get(db: Connection, picture_id: int) -> Entry:
    if entry := by_ids(db, [picture_id]).get(picture_id):
        return entry
    raise NotFoundError(f"There is no picture {picture_id}.")


def copies(db: Connection, collection_id: int, hashes: Iterable[str]) -> dict[str, list[Entry]]:
    """The collection's pictures with each content; those that are online first, then by path."""
    found = defaultdict(list)
    for chunk in in_chunks(set(hashes)):
        for row in db.execute(_BY_HASH, {"collection": collection_id, "hashes": chunk}):
            found[row.hash].append(_entry(row))
    for entries in found.values():
        entries.sort(key=lambda entry: (entry.offline, entry.path, entry.source))
    return dict(found)


def known_contents(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Those of a batch's hashes that the catalogue has, in any collection."""
    return set(db.scalars(_KNOWN, {"hashes": list(hashes)}))


def browse(
    db: Connection,
    collection_id: int,
    limit: int,
    *,
    label: str | None = None,
    after: int | None = None,
    before: int | None = None,
) -> list[Entry]:
    """A page in path order, next to a given picture. Unlike an offset, that costs nothing."""
    query = _VISIBLE.where(pictures.c.collection_id == collection_id)
    if label is not None:
        query = query.where(pictures.c.label == label)
    order: list[Any] = [pictures.c.path, pictures.c.id]
    if (anchor_id := after or before) is not None:
        place, mark = tuple_(*order), (_path_of(db, collection_id, anchor_id), anchor_id)
        query = query.where(place > mark if after else place < mark)
    backwards = bool(before and not after)
    query = query.order_by(*(column.desc() if backwards else column for column in order))
    return [_entry(row) for row in db.execute(query.limit(limit))][:: -1 if backwards else 1]


def ever_in(db: Connection, collection_id: int, ids: Iterable[int]) -> dict[int, str]:
    """The paths of pictures that are in the collection, or have gone or been removed from it."""
    return {
        picture_id: path
        for chunk in in_chunks(filter(is_id, ids))
        for table, key in ((removals, removals.c.picture_id), (pictures, pictures.c.id))
        for picture_id, owner, path in db.execute(
            select(key, table.c.collection_id, table.c.path).where(key.in_(chunk))
        )
        if owner == collection_id
    }


def _path_of(db: Connection, collection_id: int, picture_id: int) -> str:
    """Paging goes on from a picture even if it has left meanwhile."""
    if path := ever_in(db, collection_id, [picture_id]).get(picture_id):
        return path
    raise NotFoundError(f"There is no picture {picture_id}.")


def glimpse(db: Connection, collection_id: int, count: int) -> list[Entry]:
    """A few pictures from all over the collection: hash order is as good as a shuffle."""
    own = (members.c.collection_id == collection_id, members.c.pictures > 0)
    hashes = db.scalars(select(members.c.hash).where(*own).order_by("hash").limit(count))
    return [entries[0] for _, entries in sorted(copies(db, collection_id, hashes).items())]


def read_original(catalog: Catalog, collection_id: int, hash: str) -> bytes | None:
    """The bytes with that hash, from whichever copy still has them."""
    with catalog.reading() as db:
        entries = copies(db, collection_id, [hash]).get(hash, [])
    for entry in entries:
        path = file_of(catalog, entry)
        with suppress(OSError):
            if (
                path.stat().st_size == entry.size
                and content_hash(data := path.read_bytes()) == hash
            ):
                return data
    return None


def file_of(catalog: Catalog, entry: Entry) -> Path:
    if entry.stored:
        return catalog.originals.path(entry.hash)
    return Path(to_file_name(entry.full_path))
