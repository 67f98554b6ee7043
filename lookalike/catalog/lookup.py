"""Looking pictures up.

Every lookup starts from `_VISIBLE`, which is the one rule for whether a picture may be seen.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
)

from lookalike.catalog.columns import is_id
from lookalike.catalog.database import in_chunks
from lookalike.catalog.names import composed, spellings
from lookalike.catalog.schema import (
    collections,
    contents,
    labels,
    members,
    pictures,
    removals,
    sources,
)
from lookalike.errors import NotFoundError
from lookalike.pictures.decoders import OUTDATED_KEYS, RAW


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
    modified: int = field(compare=False)
    collection: str
    source: str | None
    """The title of its source; None for a visitor."""
    location: str | None
    width: int
    height: int
    media_type: str
    decoder: str
    offline: bool

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_raw(self) -> bool:
        return self.decoder.startswith(f"{RAW.name}:")

    @property
    def full_path(self) -> str:
        """Where the user would look for it."""
        return (
            self.path
            if self.stored or not self.location
            else f"{self.location.rstrip('/')}/{self.path}"
        )

    def for_visitor(self) -> Self:
        return replace(self, source=None, location=None)


_VISIBLE = (
    select(
        *pictures.c["id", "collection_id", "source_id", "path", "label", "hash", "size", "stored"],
        pictures.c.modified,
        collections.c.name,
        *sources.c["title", "location"],
        *contents.c["width", "height", "media_type", "decoder"],
        *sources.c["offline", "offline_folders"],
    )
    .select_from(pictures.join(sources).join(contents, contents.c.hash == pictures.c.hash))
    .join(collections, collections.c.id == pictures.c.collection_id)
    .where(
        pictures.c.missing == false(),
        sources.c.leaving == false(),
        # Not IS NOT NULL, which would tempt SQLite to start from the collections' names.
        func.coalesce(collections.c.name, "") != "",
    )
)
_BY_ID = _VISIBLE.where(pictures.c.id.in_(bindparam("ids")))
_BY_HASH = _VISIBLE.where(pictures.c.hash.in_(bindparam("hashes")))
_BY_HASH_IN = _BY_HASH.where(pictures.c.collection_id == bindparam("collection"))
_KNOWN = select(contents.c.hash).where(contents.c.hash.in_(bindparam("hashes")))


def _entry(row: Any) -> Entry:
    *plain, is_offline, offline_folders = row
    return Entry(*[*plain, is_offline or row.path.startswith(tuple(offline_folders or ()))])


def present_in(collection_id: int) -> ColumnElement[bool]:
    return and_(pictures.c.collection_id == collection_id, pictures.c.missing == false())


def in_folder(folder: str) -> ColumnElement[bool]:
    """With its subfolders. "0" follows "/", so this range can use an index on paths."""
    if not (folder := folder.rstrip("/")):
        return true()
    path = pictures.c.path
    return or_(*(and_(path > f"{each}/", path < f"{each}0") for each in spellings(folder)))


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Entry]:
    chunks = in_chunks(filter(is_id, ids))
    return {row.id: _entry(row) for chunk in chunks for row in db.execute(_BY_ID, {"ids": chunk})}


def get(db: Connection, picture_id: int) -> Entry:
    if entry := by_ids(db, [picture_id]).get(picture_id):
        return entry
    raise NotFoundError(f"There is no picture {picture_id}.")


def copies(
    db: Connection, collection_id: int | None, hashes: Iterable[str]
) -> dict[str, list[Entry]]:
    """The pictures with each content, in one collection or in all; online first, then by path."""
    found, query = defaultdict(list), _BY_HASH if collection_id is None else _BY_HASH_IN
    for chunk in in_chunks(set(hashes)):
        for row in db.execute(query, {"collection": collection_id, "hashes": chunk}):
            found[row.hash].append(_entry(row))
    for entries in found.values():
        entries.sort(key=lambda entry: (entry.offline, entry.path, entry.source, entry.collection))
    return dict(found)


def known_contents(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Those of a batch's hashes that the catalogue has, in any collection."""
    return set(db.scalars(_KNOWN, {"hashes": list(hashes)}))


def outdated_contents(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Those of a batch's hashes that an earlier version of their decoder read."""
    query = select(*contents.c["hash", "decoder"]).where(contents.c.hash.in_(list(hashes)))
    return {hash for hash, decoder in db.execute(query) if decoder in OUTDATED_KEYS}


def browse(
    db: Connection,
    collection_id: int,
    limit: int,
    *,
    label: str | None = None,
    folder: str = "",
    after: int | None = None,
    before: int | None = None,
) -> list[Entry]:
    """A page in path order, next to a given picture. Unlike an offset, that costs nothing."""
    query = _VISIBLE.where(pictures.c.collection_id == collection_id, in_folder(folder))
    if label is not None:
        query = query.where(pictures.c.label == label)
    order: list[Any] = [pictures.c.path, pictures.c.id]
    if (anchor_id := after or before) is not None:
        place, mark = tuple_(*order), (_path_of(db, collection_id, anchor_id), anchor_id)
        query = query.where(place > mark if after else place < mark)
    backwards = bool(before and not after)
    query = query.order_by(*(column.desc() if backwards else column for column in order))
    return [_entry(row) for row in db.execute(query.limit(limit))][:: -1 if backwards else 1]


def paths_ever(
    db: Connection, ids: Iterable[int], collection_id: int | None = None
) -> dict[int, str]:
    """By id, for pictures that have gone or been removed too."""
    return {
        picture_id: path
        for chunk in in_chunks(filter(is_id, ids))
        for table, key in ((removals, removals.c.picture_id), (pictures, pictures.c.id))
        for picture_id, owner, path in db.execute(
            select(key, table.c.collection_id, table.c.path).where(key.in_(chunk))
        )
        if collection_id in {None, owner}
    }


def _path_of(db: Connection, collection_id: int, picture_id: int) -> str:
    """Paging goes on from a picture even if it has left meanwhile."""
    if path := paths_ever(db, [picture_id], collection_id).get(picture_id):
        return path
    raise NotFoundError(f"There is no picture {picture_id}.")


def folders(db: Connection, collection_id: int, limit: int) -> list[str]:
    """Up to `limit` folders that hold pictures, with the folders above them."""
    own = present_in(collection_id), pictures.c.label == labels.c.label
    first = select(pictures.c.path).where(*own).order_by(pictures.c.path).limit(1)
    held = labels.c.collection_id == collection_id, labels.c.pictures > 0
    paths = db.scalars(
        select(first.scalar_subquery()).select_from(labels).where(*held).limit(limit)
    )
    return sorted(
        {path[:at] for path in map(composed, paths) for at, char in enumerate(path) if char == "/"}
    )


def cover_pictures(db: Connection, collection_id: int, count: int) -> list[Entry]:
    """A few pictures from all over the collection: hash order is as good as a shuffle."""
    own = (members.c.collection_id == collection_id, members.c.pictures > 0)
    hashes = db.scalars(select(members.c.hash).where(*own).order_by("hash").limit(count))
    return [entries[0] for _, entries in sorted(copies(db, collection_id, hashes).items())]
