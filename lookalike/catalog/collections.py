"""Collections and their sources."""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, select, update

from lookalike.catalog.database import insert_new, upsert
from lookalike.catalog.schema import collections, labels, sources
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class Collection:
    id: int
    name: str
    picture_count: int
    content_count: int
    """The pictures, with identical files counted once."""


class SourceKind(StrEnum):
    FOLDER = "folder"
    ARCHIVE = "archive"
    DOWNLOAD = "download"
    UPLOADED_ARCHIVE = "uploaded archive"
    UPLOADS = "uploads"


@dataclass(frozen=True)
class Source:
    id: int
    collection_id: int
    kind: str
    location: str
    """What makes it the same source again: a path, an address, or an uploaded archive's hash."""
    title: str
    is_wang: bool
    offline: bool

    @property
    def can_rescan(self) -> bool:
        return self.kind in {SourceKind.FOLDER, SourceKind.ARCHIVE}


_EVERY = select(collections).where(collections.c.name.is_not(None)).order_by(collections.c.name)
_NAMED = select(collections).where(collections.c.name == bindparam("name"))
_BY_ID = _EVERY.where(collections.c.id == bindparam("id"))


def _is_valid(name: str) -> bool:
    return (
        0 < len(name) <= MAX_NAME_LENGTH
        and name not in {".", ".."}
        and not any(char in "/\\" or unicodedata.category(char) in {"Cc", "Cs"} for char in name)
    )


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def checked_name(name: str) -> str:
    if not _is_valid(name := _tidy(name)):
        raise InvalidInputError(
            f"A collection's name has 1 to {MAX_NAME_LENGTH} characters, and no slashes."
        )
    return name


def every(db: Connection) -> list[Collection]:
    return [Collection(*row) for row in db.execute(_EVERY)]


def named(db: Connection, name: str) -> Collection:
    if _is_valid(name := _tidy(name)) and (row := db.execute(_NAMED, {"name": name}).first()):
        return Collection(*row)
    raise NotFoundError(f"There is no collection named {name!r}.")


def by_id(db: Connection, collection_id: int) -> Collection:
    if row := db.execute(_BY_ID, {"id": collection_id}).first():
        return Collection(*row)
    raise NotFoundError("That collection has been deleted.")


def ensure(db: Connection, name: str) -> Collection:
    insert_new(db, collections, [{"name": checked_name(name)}])
    return named(db, name)


def rename(db: Connection, collection: Collection, name: str | None) -> None:
    """Without a name, the collection is hidden for deletion and its old name is free."""
    if name is not None:
        name = checked_name(name)
        others = select(collections.c.id).where(collections.c.id != collection.id)
        if db.scalar(others.where(collections.c.name == name)):
            raise ConflictError(f"There is already a collection named {name!r}.")
    db.execute(update(collections).where(collections.c.id == collection.id).values(name=name))


def label_counts(db: Connection, collection_id: int, limit: int | None = None) -> dict[str, int]:
    query = select(labels.c.label, labels.c.pictures).where(
        labels.c.collection_id == collection_id, labels.c.pictures > 0, labels.c.label != ""
    )
    return dict(db.execute(query.order_by("label").limit(limit)).all())


def ensure_source(
    db: Connection, collection_id: int, kind: SourceKind, location: str, title: str
) -> Source:
    identity = {"collection_id": collection_id, "kind": kind.value, "location": location}
    statement = upsert(db, sources).values(**identity, title=title)
    statement = statement.on_conflict_do_update(index_elements=identity, set_={"title": title})
    return Source(**db.execute(statement.returning(sources)).mappings().one())


def source(db: Connection, source_id: int) -> Source:
    return Source(*db.execute(select(sources).where(sources.c.id == source_id)).one())


def sources_of(db: Connection, collection_id: int) -> list[Source]:
    query = select(sources).where(sources.c.collection_id == collection_id).order_by(sources.c.id)
    return [Source(*row) for row in db.execute(query)]


def flag_source(db: Connection, source_id: int, **flags: bool) -> None:
    db.execute(update(sources).where(sources.c.id == source_id).values(**flags))
