"""These functions look pictures up.

Every lookup starts from `_VISIBLE`, which is the one rule for whether a picture may be seen.
"""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    case,
    false,
    func,
    or_,
    select,
    true,
)

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.library import visibility
from lookalike.library.tables import (
    IS_SEQUENCE,
    IS_UNSAMPLED,
    collections,
    contents,
    members,
    pictures,
    records,
    sources,
)
from lookalike.media.decoders import OUTDATED_KEYS, RAW, STREAMED_KEYS
from lookalike.media.metadata import Metadata
from lookalike.media.sampling import PAGE_BREAK
from lookalike.media.tiles import tiles_of
from lookalike.pictures import Box
from lookalike.storage.columns import is_id
from lookalike.storage.database import in_chunks, rows_in
from lookalike.storage.names import spellings

_PRIVATE = ("place", "area", "position", "people", "private_keywords")
_ROW_FACTS = (
    *("id", "collection", "path", "label", "taken", "camera", "title", "kind", "duration"),
    *("pages", "damage", "width", "height", "size", "offline", "source", "full_path", "text"),
)
_LINK = re.compile(r"https?://[^\s/\\][^\x00-\x1f]*", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """An Entry is a picture in the catalogue."""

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
    kind: str
    """It is "picture", "video" or "document"."""
    duration: float | None
    """A video's length, in seconds."""
    pages: int | None
    has_sound: bool
    damage: str | None
    """Why only a part of it could be read, if that is so."""
    metadata: Metadata = field(compare=False, repr=False)
    fields: dict[str, str] = field(compare=False, repr=False)
    """Its columns in attached spreadsheets."""
    offline: bool
    text: str | None = field(default=None, compare=False, repr=False)
    """What was read in a single picture. `pictures.text` has that of any kind of file."""

    @property
    def taken(self) -> str | None:
        return self.metadata.get("taken")

    @property
    def camera(self) -> str | None:
        return self.metadata.get("camera")

    @property
    def title(self) -> str | None:
        return self.fields.get("title") or self.metadata.get("title")

    @property
    def url(self) -> str | None:
        """Return its record's address, if that is safe to link to."""
        return url if _LINK.fullmatch(url := self.fields.get("url", "")) else None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_raw(self) -> bool:
        return self.decoder.startswith(f"{RAW.name}:")

    @property
    def is_streamed(self) -> bool:
        """Tell whether its file is never loaded whole, as a video's or a PDF's."""
        return self.decoder in STREAMED_KEYS

    @property
    def tiles(self) -> list[Box]:
        """Return the overlapping tiles of a very long picture. Any other has none."""
        return [] if self.is_streamed else tiles_of((self.width, self.height))

    def tile_at(self, region: Box | None) -> int | None:
        """Return the number of the tile that best shows a region, or by default the first."""
        offsets = [math.dist(each.middle, region.middle) if region else 0 for each in self.tiles]
        return offsets.index(min(offsets)) if offsets else None

    @property
    def full_path(self) -> str:
        """Return the path where the user would look for it."""
        return (
            self.path
            if self.stored or not self.location
            else f"{self.location.rstrip('/')}/{self.path}"
        )

    def without_private_facts(self) -> "Entry":
        """Return it without its position, its place, its people and its path on the server."""
        public: Any = {key: v for key, v in self.metadata.items() if key not in _PRIVATE}
        if hidden := self.metadata.get("private_keywords"):
            public["keywords"] = [k for k in public["keywords"] if k not in hidden]
        return replace(self, source=None, location=None, metadata=public)

    def to_rows(self, reserved: Container[str] = ()) -> list[dict[str, object]]:
        """Return one row, with its facts and then its record's fields.

        A field that has a fact's name, or a `reserved` one, is headed as in "label (record)".
        """
        known = self.metadata
        latitude, longitude = known.get("position") or (None, None)
        row: dict[str, object] = {name: getattr(self, name) for name in _ROW_FACTS}
        row |= {name: known.get(name) for name in ("lens", "caption", "rating", "place")}
        row |= {"keywords": known.get("keywords", []), "people": known.get("people", [])}
        row |= {"latitude": latitude, "longitude": longitude}
        fields = {
            f"{name} (record)" if name in row or name in reserved else name: value
            for name, value in self.fields.items()
            if name != "title"
        }
        return [row | fields]


_IS_VISIBLE = and_(
    pictures.c.hidden == false(),
    sources.c.leaving == false(),
    # Not IS NOT NULL, which would tempt SQLite to start from the collections' names.
    func.coalesce(collections.c.name, "") != "",
)
_MAY_READ_TEXT = or_(collections.c.public_text, visibility.SEES_ALL)
_VISIBLE = (
    select(
        *pictures.c["id", "collection_id", "source_id", "path", "label", "hash", "size", "stored"],
        pictures.c.modified,
        collections.c.name,
        *sources.c["title", "location"],
        *contents.c["width", "height", "media_type", "decoder"],
        *contents.c["kind", "duration", "pages", "has_sound", "damage"],
        pictures.c.details,
        records.c.fields,
        *sources.c["offline", "offline_folders", "withheld_folders"],
        collections.c.awaits_consent,
        case((and_(contents.c.kind == "picture", _MAY_READ_TEXT), pictures.c.recognised)),
    )
    .select_from(pictures.join(sources).join(contents, contents.c.hash == pictures.c.hash))
    .join(collections, collections.c.id == pictures.c.collection_id)
    .outerjoin(records, records.c.picture_id == pictures.c.id)
    .where(visibility.COLLECTION_IS_VISIBLE, _IS_VISIBLE)
)
_BY_ID = _VISIBLE.where(pictures.c.id.in_(bindparam("ids")))
_BY_HASH = _VISIBLE.where(pictures.c.hash.in_(bindparam("hashes")))
_BY_HASH_IN = _BY_HASH.where(pictures.c.collection_id == bindparam("collection"))
_KNOWN = select(contents.c.hash).where(contents.c.hash.in_(bindparam("hashes")))


def _entries(
    db: Connection, query: Select[*tuple[Any, ...]], *, to_open: bool = False, **values: Any
) -> Iterator[Entry]:
    """Yield the pictures that may be seen. A visitor gets no place, person or server path."""
    is_visitor = visibility.is_visitor(db)
    for row in db.execute(query, values | visibility.parameters(db)).all():
        *plain, metadata, fields, is_offline, offline_folders, withheld_folders, waits, text = row
        if not (is_visitor and row.path.startswith(tuple(withheld_folders or ()))):
            is_offline = is_offline or row.path.startswith(tuple(offline_folders or ()))
            arguments: list[Any] = [*plain, metadata or {}, fields or {}, is_offline, text]
            entry = Entry(*arguments)
            if is_visitor and waits:  # They get only the first picture of an animation or a TIFF.
                entry = replace(entry, kind="picture", duration=None, pages=None, damage=None)
            yield entry.without_private_facts() if is_visitor and not to_open else entry


def is_any_visible(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Return a test of whether the owner can see any picture that meets the condition."""
    joined = pictures.join(sources).join(collections, collections.c.id == pictures.c.collection_id)
    return select(pictures.c.id).select_from(joined).where(_IS_VISIBLE, condition).exists()


def present_in(collection_id: int) -> ColumnElement[bool]:
    return and_(pictures.c.collection_id == collection_id, pictures.c.hidden == false())


def in_folder(folder: str, path: ColumnElement[str] = pictures.c.path) -> ColumnElement[bool]:
    """Return a test for a folder and its subfolders. "0" follows "/", so it can use an index."""
    if not (folder := folder.rstrip("/")):
        return true()
    return or_(*(and_(path > f"{each}/", path < f"{each}0") for each in spellings(folder)))


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Entry]:
    chunks = in_chunks(filter(is_id, ids))
    return {entry.id: entry for chunk in chunks for entry in _entries(db, _BY_ID, ids=chunk)}


def get(db: Connection, picture_id: int) -> Entry:
    if entry := by_ids(db, [picture_id]).get(picture_id):
        return entry
    raise NotFoundError(f"There is no picture {picture_id}.")


def copies(
    db: Connection, collection_id: int | None, hashes: Iterable[str], *, to_open: bool = False
) -> dict[str, list[Entry]]:
    """Return each content's pictures, in one collection or in all; online first, then by path.

    `to_open` is for reading their files: they then have their locations, even for a visitor.
    """
    found, query = defaultdict(list), _BY_HASH if collection_id is None else _BY_HASH_IN
    for chunk in in_chunks(set(hashes)):
        for entry in _entries(db, query, to_open=to_open, collection=collection_id, hashes=chunk):
            found[entry.hash].append(entry)
    for entries in found.values():
        entries.sort(key=lambda entry: (entry.offline, entry.path, entry.source, entry.collection))
    return dict(found)


def withholds_positions(db: Connection, hash: str) -> bool:
    """Tell whether this user is a visitor who may see none of a content's frames or pages."""
    if not visibility.is_visitor(db):
        return False
    return all(each.kind == "picture" for each in copies(db, None, [hash]).get(hash, ()))


def last_picture_id(db: Connection) -> int:
    """Return the highest id of any picture, hidden or not, or 0."""
    return db.scalar(select(func.max(pictures.c.id))) or 0


def known_contents(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Return those of a batch's hashes that the catalogue has, in any collection."""
    return set(db.scalars(_KNOWN, {"hashes": list(hashes)}))


def sequences_among(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Return those of the contents that are videos or documents."""
    query = select(contents.c.hash).where(IS_SEQUENCE)
    return {row.hash for row in rows_in(db, query, contents.c.hash, hashes)}


def awaiting_samples(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Return those of the contents that can't be described until their frames or pages are read."""
    query = select(contents.c.hash).where(IS_UNSAMPLED, contents.c.decoder.in_(STREAMED_KEYS))
    return {row.hash for row in rows_in(db, query, contents.c.hash, hashes)}


def page_texts(db: Connection, hash: str) -> list[str]:
    """Return the text of each page of a document."""
    text = db.scalar(select(contents.c.text).where(contents.c.hash == hash))
    return text.split(PAGE_BREAK)[:-1] if text else []


def outdated_contents(db: Connection, hashes: Iterable[str]) -> set[str]:
    """Return those of a batch's hashes that an earlier version of their decoder read."""
    query = select(*contents.c["hash", "decoder"]).where(contents.c.hash.in_(list(hashes)))
    return {hash for hash, decoder in db.execute(query) if decoder in OUTDATED_KEYS}


def paths_ever(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    """Return paths by id, even for pictures that have gone or been removed."""
    query = (
        select(*pictures.c["id", "path"]).join(collections).where(visibility.COLLECTION_IS_VISIBLE)
    )
    return {
        picture_id: path
        for chunk in in_chunks(filter(is_id, ids))
        for picture_id, path in db.execute(
            query.where(pictures.c.id.in_(chunk)), visibility.parameters(db)
        )
    }


def refuse_unknown(db: Connection, ids: set[int]) -> None:
    if unknown := ids - paths_ever(db, ids).keys():
        raise InvalidInputError(f"There is no picture {min(unknown)}.")


def cover_pictures(db: Connection, collection_id: int, count: int) -> list[Entry]:
    """Return a few pictures from all over the collection. Hash order is as good as a shuffle."""
    present = (members.c.collection_id == collection_id, members.c.pictures > 0)
    hashes = db.scalars(select(members.c.hash).where(*present).order_by("hash").limit(count))
    return [entries[0] for _, entries in sorted(copies(db, collection_id, hashes).items())]
