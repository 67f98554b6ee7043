"""Looking pictures up, and finding their bytes."""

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
from lookalike.catalog.schema import collections, contents, members, pictures, sources
from lookalike.errors import NotFoundError

MAX_ID = 2**31 - 1


@dataclass(frozen=True)
class Entry:
    """A picture in the catalogue."""

    id: int
    collection_id: int
    path: str
    label: str
    hash: str
    size: int
    stored: bool
    missing: bool
    source: str
    location: str
    offline: bool
    width: int
    height: int
    media_type: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def full_path(self) -> str:
        """Where the user would look for it."""
        return self.path if self.stored else f"{self.location.rstrip('/')}/{self.path}"


_ENTRIES = select(
    *pictures.c["id", "collection_id", "path", "label", "hash", "size", "stored", "missing"],
    *sources.c["title", "location", "offline"],
    *contents.c["width", "height", "media_type"],
).select_from(pictures.join(sources).join(contents, contents.c.hash == pictures.c.hash))
_BY_ID = _ENTRIES.join(collections, collections.c.id == pictures.c.collection_id).where(
    pictures.c.id.in_(bindparam("ids")), collections.c.name.is_not(None)
)


def present_in(collection_id: Any) -> ColumnElement[bool]:
    return and_(pictures.c.collection_id == collection_id, pictures.c.missing == false())


_BY_HASH = _ENTRIES.where(
    present_in(bindparam("collection")), pictures.c.hash.in_(bindparam("hashes"))
)
_KNOWN = select(contents.c.hash).where(contents.c.hash.in_(bindparam("hashes")))


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Entry]:
    chunks = in_chunks(number for number in ids if 0 < number <= MAX_ID)
    return {row.id: Entry(*row) for chunk in chunks for row in db.execute(_BY_ID, {"ids": chunk})}


def get(db: Connection, picture_id: int) -> Entry:
    if entry := by_ids(db, [picture_id]).get(picture_id):
        return entry
    raise NotFoundError(f"There is no picture {picture_id}.")


def copies(db: Connection, collection_id: int, hashes: Iterable[str]) -> dict[str, list[Entry]]:
    """The collection's pictures with each content; those that are online first, then by path."""
    found = defaultdict(list)
    for chunk in in_chunks(set(hashes)):
        for row in db.execute(_BY_HASH, {"collection": collection_id, "hashes": chunk}):
            found[row.hash].append(Entry(*row))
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
    query = _ENTRIES.where(present_in(collection_id))
    if label is not None:
        query = query.where(pictures.c.label == label)
    order: list[Any] = [pictures.c.path, pictures.c.id]
    if (anchor_id := after or before) is not None:
        anchor = get(db, anchor_id)
        place, mark = tuple_(*order), (anchor.path, anchor.id)
        query = query.where(place > mark if after else place < mark)
    backwards = bool(before and not after)
    query = query.order_by(*(column.desc() if backwards else column for column in order))
    return [Entry(*row) for row in db.execute(query.limit(limit))][:: -1 if backwards else 1]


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


def read_thumbnail(catalog: Catalog, hash: str) -> bytes:
    try:
        return catalog.thumbnails.path(hash).read_bytes()
    except FileNotFoundError:
        raise NotFoundError("That picture is no longer in the collection.") from None


def read_best(catalog: Catalog, collection_id: int, hash: str) -> bytes:
    """The original, or the thumbnail while the original is offline."""
    return read_original(catalog, collection_id, hash) or read_thumbnail(catalog, hash)


def file_of(catalog: Catalog, entry: Entry) -> Path:
    if entry.stored:
        return catalog.originals.path(entry.hash)
    return Path(to_file_name(entry.full_path))
