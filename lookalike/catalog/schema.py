"""The SQL tables. A change here needs a migration in `migrations/`."""

import time
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)

REVISION = "0002"

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
# Sorted by code point in both databases, so that both list pictures in the same order.
_Name = Text().with_variant(Text(collation="C"), "postgresql")
_Hash = String(64).with_variant(String(64, collation="C"), "postgresql")


def is_id(number: int) -> bool:
    """Whether both databases can take it for an id."""
    return 0 < number < 2**31


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _flag(name: str) -> Column[Any]:
    return _required(name, Boolean, server_default=false())


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _owner(name: str, target: str, **options: Any) -> Column[Any]:
    return _required(name, ForeignKey(target, ondelete="CASCADE"), **options)


def _numbered(name: str, *parts: Any) -> Table:
    """A table whose ids are never reused, since they stand in URLs and file names."""
    number = Column("id", Integer, primary_key=True)
    return Table(name, metadata, number, *parts, sqlite_autoincrement=True)


collections = _numbered(
    "collections",
    Column("name", _Name, unique=True),  # Null while the collection is being deleted.
    _required("picture_count", Integer, default=0),
    _required("content_count", Integer, default=0),
)
sources = _numbered(
    "sources",
    _owner("collection_id", "collections.id"),
    _required("kind", Text),
    _required("location", Text),
    _required("title", Text),
    _required("is_wang", Boolean, default=False),
    _required("offline", Boolean, default=False),
    Column("offline_folders", JSON(none_as_null=True)),  # While only a part of it is offline.
    _flag("leaving"),
    UniqueConstraint("collection_id", "kind", "location"),
)
# Where each folder of a source was last seen, to tell an absent drive from deleted files.
folders = Table(
    "folders",
    metadata,
    _owner("source_id", "sources.id", primary_key=True),
    _key("path", _Name),
    _required("inode", Text),
    _required("mount", Text),
)
pictures = _numbered(
    "pictures",
    _owner("collection_id", "collections.id"),
    _owner("source_id", "sources.id"),
    _required("path", _Name),
    _required("label", _Name),
    _required("hash", _Hash),
    _required("size", BigInteger),
    _required("modified", BigInteger),
    _required("stored", Boolean),
    _required("missing", Boolean),
    Column("target", Text),  # The file's real path, if it was reached through a link.
    UniqueConstraint("source_id", "path"),
    Index(None, "hash", "collection_id", "missing"),
    Index(None, "collection_id", "missing", "path", "id"),
    Index(None, "collection_id", "label", "missing", "path", "id"),
)
removals = _numbered(
    "removals",
    _owner("collection_id", "collections.id"),
    _owner("source_id", "sources.id"),
    Column("picture_id", Integer, index=True),
    _required("path", _Name),
    _required("label", _Name),
    Column("hash", _Hash, index=True),  # Null if format 0001 noted only the path.
    _required("size", BigInteger),
    _required("modified", BigInteger),
    _required("stored", Boolean),
    _required("is_spare", Boolean),
    Column("removed_at", Double),
    _required("retained", Boolean),
    Index(None, "collection_id", "id"),
    Index(None, "source_id", "path"),
    Index(None, "retained", "removed_at"),
)
labels = Table(
    "labels",
    metadata,
    _owner("collection_id", "collections.id", primary_key=True),
    _key("label", _Name),
    _required("pictures", Integer),
)
# Which contents a collection holds. A row without pictures keeps the features of a file that
# moved or changed, so that they cost nothing when it turns up again.
members = Table(
    "members",
    metadata,
    _owner("collection_id", "collections.id", primary_key=True),
    _key("hash", _Hash),
    _required("pictures", Integer),
    Index(None, "hash"),
)
contents = Table(
    "contents",
    metadata,
    _key("hash", _Hash),
    _required("width", Integer),
    _required("height", Integer),
    _required("media_type", Text),
    _required("signature", LargeBinary),
    Column("thumbnail_checksum", BigInteger),  # Null for one that was made before format 0002.
)
features = Table(
    "features",
    metadata,
    _owner("hash", "contents.hash", primary_key=True),
    _key("method_key", _Name),
    _required("vector", LargeBinary),  # Empty where the method found nothing to describe.
)
indexes = _numbered(
    "indexes",
    _owner("collection_id", "collections.id"),
    _required("method", Text),
    _required("method_key", Text),
    _required("length", Integer, default=0),
    _required("retired", Integer, default=0),
    _flag("damaged"),  # Vectors were discarded, and no job has been started to redo them.
    UniqueConstraint("collection_id", "method"),
)
index_rows = Table(
    "index_rows",
    metadata,
    _owner("index_id", "indexes.id", primary_key=True),
    _key("position", Integer),
    _required("hash", _Hash),
    _required("stamp", BigInteger),
    Column("retired_at", Integer),
    Index(
        None, "index_id", "hash", "retired_at"
    ),  # Unless it covers, SQLite walks the log instead.
    Index(
        None,
        "index_id",
        "retired_at",
        sqlite_where=text("retired_at IS NOT NULL"),
        postgresql_where=text("retired_at IS NOT NULL"),
    ),
    sqlite_with_rowid=False,
)
duplicates = Table(
    "duplicates",
    metadata,
    _owner("collection_id", "collections.id", primary_key=True),
    _key("number", Integer),
    _key("hash", _Hash),
)

searches = Table(
    "searches",
    metadata,
    _key("id", String(32)),
    _owner("collection_id", "collections.id", index=True),
    _required("method", Text),
    _required("query", JSON),
    _required("current_round", Integer, default=0),
    _required("kept", Boolean, default=False),
    _required("used_at", Double, default=time.time),
    _required("size", BigInteger),
    _required("method_key", Text),
    _required("vectors", LargeBinary),
    _flag("by_visitor"),
    Index(None, "kept", "used_at", "size"),
)
search_files = Table(
    "search_files",
    metadata,
    _owner("search_id", "searches.id", primary_key=True),
    _key("hash", _Hash),
    Index(None, "hash"),
)
rounds = Table(
    "rounds",
    metadata,
    _owner("search_id", "searches.id", primary_key=True),
    _key("number", Integer),
    Column("parent", Integer),
    _required("depth", Integer),
    _required("marks", JSON),
    _required("draft", JSON, default=dict),
    _required("index_id", Integer),
    _required("horizon", Integer),
    _required("total", Integer),
    Column("most_similar", Integer),
    _required("ranking", LargeBinary),
)

jobs = _numbered(
    "jobs",
    _owner("collection_id", "collections.id"),
    _required("kind", Text),
    _required("title", Text),
    _required("params", JSON),
    Column("closing_step", Text),
    _required("state", Text),
    _required("priority", Integer),
    _required("not_before", Double, default=0),
    _required("served_at", Double, default=0),
    _required("total", Integer, default=0),
    _required("done", Integer, default=0),
    _required("tally", JSON, default=dict),
    _required("note", Text, default=""),
    Column("note_share", Double),
    _required("created_at", Double, default=time.time),
    Column("started_at", Double),
    _required("done_at_start", Integer, default=0),
    Column("finished_at", Double),
    Index(None, "collection_id", "kind"),
    Index(None, "state"),
)
batches = _numbered(
    "batches",
    _owner("job_id", "jobs.id"),
    _required("step", Text),
    _required("payload", JSON),
    _required("weight", Integer),
    _required("published_at", Double, default=0),
    _required("crashes", Integer, default=0),
    _flag("deferred"),  # Until the step that planned it has finished.
    Column("holder", Text),
    Column("lease_until", Double, index=True),
    Index(None, "job_id", "id"),
)
job_files = Table(
    "job_files",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    _key("path", _Name),
    Column("stored_hash", _Hash, index=True),  # Keeps an upload alive until it has been read.
    Column("outcome", Text),
    _required("detail", Text, default=""),
    Index(None, "job_id", "outcome", "path"),
)
job_outputs = Table(
    "job_outputs",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    _key("number", Integer),
    _required("data", JSON),
)
workers = Table(
    "workers",
    metadata,
    _key("name", Text),
    _required("processes", Integer),
    _required("seen_at", Double),
)
