"""A source is where a collection's pictures come from: a folder, an archive or uploads."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, false, select, update

from lookalike.errors import ConflictError, NotFoundError
from lookalike.library.tables import collections, sources
from lookalike.media.decoders import EDITION
from lookalike.storage.columns import is_id
from lookalike.storage.database import upsert
from lookalike.storage.names import to_file_name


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
    offline_folders: list[str] | None
    """Subfolders whose drive is away, while the rest is there. Each ends in a slash."""
    withheld_folders: list[str] | None
    """Offline folders that visitors don't see, since their files may have been deleted."""
    watched: bool
    """Whether a server looks out for changes, if it is a folder."""

    @property
    def can_rescan(self) -> bool:
        return self.kind in {SourceKind.FOLDER, SourceKind.ARCHIVE}

    @property
    def offline_parts(self) -> list[str]:
        """Return the offline folders, with "" for the whole source."""
        return [""] if self.offline else self.offline_folders or []

    @property
    def root(self) -> Path:
        return Path(to_file_name(self.location))


_LIVE = (
    select(*(sources.c[field.name] for field in fields(Source)))
    .join_from(sources, collections)
    .where(sources.c.leaving == false(), collections.c.name.is_not(None))
    .order_by(sources.c.id)
)


def ensure(
    db: Connection, collection_id: int, kind: SourceKind, location: str, title: str
) -> Source:
    identity = {"collection_id": collection_id, "kind": kind.value, "location": location}
    statement = upsert(db, sources).values(**identity, title=title, edition=EDITION)
    statement = statement.on_conflict_do_update(index_elements=identity, set_={"title": title})
    source_id, is_leaving = db.execute(statement.returning(*sources.c["id", "leaving"])).one()
    if is_leaving:
        raise ConflictError(f"{title} is still being removed. Try again when that job is done.")
    return get(db, source_id)


def get(db: Connection, source_id: int) -> Source:
    if is_id(source_id) and (found := _where(db, sources.c.id == source_id)):
        return found[0]
    raise NotFoundError("That source has been removed, or has become part of another.")


def of_collection(db: Connection, collection_id: int) -> list[Source]:
    return _where(db, sources.c.collection_id == collection_id)


def with_older_edition(db: Connection) -> list[Source]:
    """Return the sources whose files today's decoders haven't all seen."""
    return _where(db, sources.c.edition < EDITION)


def watched(db: Connection) -> list[Source]:
    return _where(db, sources.c.watched & (sources.c.kind == SourceKind.FOLDER.value))


def at_location(db: Connection, location: str) -> list[Source]:
    """Return the sources at this location, in any collection."""
    return _where(db, sources.c.location == location)


def change(db: Connection, source_id: int, **values: Any) -> None:
    db.execute(update(sources).where(sources.c.id == source_id).values(**values))


def withhold(db: Connection, source: Source, folders: Collection[str]) -> None:
    """Set the folders whose pictures visitors don't see."""
    if set(folders) != set(source.withheld_folders or ()):
        change(db, source.id, withheld_folders=sorted(folders) or None)
        statement = update(collections).where(collections.c.id == source.collection_id)
        db.execute(statement.values(revision=collections.c.revision + 1))


def _where(db: Connection, condition: ColumnElement[bool]) -> list[Source]:
    return [Source(*row) for row in db.execute(_LIVE.where(condition))]
