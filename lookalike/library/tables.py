"""These tables hold the collections and their pictures. A change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
    func,
    literal_column,
    text,
    true,
)

from lookalike.storage.columns import HASH, NAME, flag, key, metadata, numbered, owned_by, required

collections = numbered(
    "collections",
    Column("name", NAME, unique=True),  # Null while the collection is being deleted.
    required("picture_count", Integer, default=0),
    required("content_count", Integer, default=0),
    # Counts every change to its pictures, except that of adding one under a new id.
    required("revision", BigInteger, server_default="0"),
    flag("public"),
    flag("public_text"),  # Visitors may search and see the text that was read in its pictures.
    flag("awaits_consent"),  # It was public before videos and documents were read.
    # The work of the pictures that had gone by this time has been passed on.
    required("settled_until", Double, server_default="0"),
)
sources = numbered(
    "sources",
    owned_by("collection_id", "collections.id"),
    required("kind", Text),
    required("location", Text),
    required("title", Text),
    required("is_wang", Boolean, default=False),
    required("offline", Boolean, default=False),
    Column("offline_folders", JSON(none_as_null=True)),  # While only a part of it is offline.
    # Offline folders whose files may just as well have been deleted. "" is the whole source.
    Column("withheld_folders", JSON(none_as_null=True)),
    flag("leaving"),
    # Of the decoders that have had their try at all its files.
    required("edition", Integer, server_default="0"),
    required("watched", Boolean, server_default=true()),
    UniqueConstraint("collection_id", "kind", "location"),
)
# Where each folder of a source was last seen, to tell an absent drive from deleted files.
folders = Table(
    "folders",
    metadata,
    owned_by("source_id", "sources.id", primary_key=True),
    key("path", NAME),
    required("inode", Text),
    required("mount", Text),
)


def _partial_index(name: str, condition: str) -> Index:
    where = text(f"{name} {condition}")
    return Index(None, name, sqlite_where=where, postgresql_where=where)


# A row keeps its id through edits, moves, removal and absence. The owner's work refers to that id.
pictures = numbered(
    "pictures",
    owned_by("collection_id", "collections.id"),
    # Null once its source has been removed. The row then stays only for the owner's work.
    Column("source_id", ForeignKey("sources.id", ondelete="SET NULL")),
    required("path", NAME),
    required("label", NAME),
    required("hash", HASH),
    required("size", BigInteger),
    required("modified", BigInteger),
    required("stored", Boolean),
    required("gone_at", Double, server_default="0"),  # When its file went; 0 while that is there.
    Column("removal_id", Integer),  # Its own removal, or that of a picture that it is a copy of.
    required("hidden", Boolean),  # It is gone or removed. `membership` keeps this in step.
    Column("target", Text),  # The file's real path, if it was reached through a link.
    # `annotations` makes the next five from its content, its sidecar and its record.
    required("taken", NAME, server_default=""),
    required("folded_path", NAME, server_default=""),  # For sidecars, whose case may differ.
    Column("details", JSON(none_as_null=True)),
    required("words", Text, server_default=""),
    Column("recognised", Text),  # What was read in it, with a form feed between frames or pages.
    UniqueConstraint("source_id", "path", "gone_at"),
    _partial_index("gone_at", "> 0"),
    _partial_index("removal_id", "IS NOT NULL"),
    Index(None, "hash", "collection_id", "hidden"),
    Index(None, "collection_id", "hidden", "path", "id"),
    Index(None, "collection_id", "hidden", "taken", "path", "id"),
    Index(None, "source_id", "folded_path"),
)
# With a literal, since SQLite uses a partial index only if it can see that the index applies.
IS_GONE = pictures.c.gone_at > literal_column("0")
HAS_FILE = pictures.c.gone_at == 0
# The contents that a picture had before its file was edited.
earlier_contents = Table(
    "earlier_contents",
    metadata,
    owned_by("picture_id", "pictures.id", primary_key=True),
    key("hash", HASH),
    Index(None, "hash"),
)
# A folder's sidecars, and its files that were left out, as they were when they were last read.
side_files = Table(
    "side_files",
    metadata,
    owned_by("source_id", "sources.id", primary_key=True),
    key("path", NAME),
    required("size", BigInteger),
    required("modified", BigInteger),
    Column("details", JSON(none_as_null=True)),
    Column("target", NAME),  # Of a sidecar: the folded name by which its pictures look it up.
    # Of a Live Photo's clip: the path, size and time of its still.
    Column("still", JSON(none_as_null=True)),
    Index(None, "source_id", "target"),
)
# Rows of attached spreadsheets.
records = Table(
    "records",
    metadata,
    key("picture_id", Integer),
    owned_by("collection_id", "collections.id", index=True),
    required("fields", JSON),
)
# The inverted index of the visible pictures. `filtering.terms` says what its terms are.
postings = Table(
    "postings",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    key("term", NAME),
    key("block", Integer),
    required("ids", LargeBinary),
)
# Each word's suffixes, by which its middle is found.
suffixes = Table(
    "suffixes",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    key("suffix", NAME),
    key("term", NAME),
    sqlite_with_rowid=False,
)
albums = numbered("albums", required("name", NAME, unique=True))
album_items = numbered(
    "album_items",
    owned_by("album_id", "albums.id"),
    required("picture_id", Integer, index=True),  # A row outlives its picture's collection.
    Column("stand_in_id", Integer, index=True),  # A copy to show while the picture is hidden.
    required("hash", HASH, index=True),  # The picture's latest content.
    Index(None, "album_id", "id"),
)
tags = numbered(
    "tags",
    required("name", NAME, unique=True),
    flag("public"),
    required("scope", JSON),
    required("method", Text),
    Column("estimate", JSON(none_as_null=True)),
    required("note", Text, server_default=""),
    # Its seed: a kept copy of its search, which no list shows. It has the query and its examples.
    required("search_id", String(32)),
    ForeignKeyConstraint(["search_id"], ["searches.id"], ondelete="CASCADE"),
    # It counts the changes that call for new guesses, and which of them the guesses have seen.
    required("version", Integer, server_default="0"),
    required("applied_version", Integer, server_default="0"),
    required("seen_until", Integer),  # Its guesses with later picture ids are new.
)
# The owner's yes or no.
tag_marks = Table(
    "tag_marks",
    metadata,
    owned_by("tag_id", "tags.id", primary_key=True),
    owned_by("picture_id", "pictures.id", primary_key=True, index=True),
    required("relevant", Boolean),
    required("marked_at", Double),
    # The part, frame or page that it teaches by, if that is known.
    Column("box", Text),
    Column("time", Double),
    Column("page", Integer),
)
removals = numbered(
    "removals",
    owned_by("collection_id", "collections.id"),
    owned_by("picture_id", "pictures.id", index=True),
    required("is_spare", Boolean),
    Column("removed_at", Double),
    required("retained", Boolean),
    Index(None, "collection_id", "id"),
    Index(None, "retained", "removed_at"),
)
# The pictures that the owner has chosen to keep among their copies.
keepers = Table(
    "keepers",
    metadata,
    owned_by("picture_id", "pictures.id", primary_key=True, autoincrement=False),
    flag("inherited"),  # From an identical file that has gone. That one wins if it comes back.
    # Its width and height when it was chosen, and those of the pictures that it was chosen over.
    Column("seen", JSON(none_as_null=True)),
)
# The owner has agreed that each of these pictures is a spare copy of its keeper.
acceptances = Table(
    "acceptances",
    metadata,
    owned_by("picture_id", "pictures.id", primary_key=True),
    owned_by("keeper_id", "pictures.id", primary_key=True, index=True),
)
# Pictures that share a key were dismissed together, and aren't grouped as duplicates.
dismissals = Table(
    "dismissals",
    metadata,
    owned_by("picture_id", "pictures.id", primary_key=True),
    key("key", HASH),
    flag("covers_identical"),  # The group showed identical files, so those were dismissed too.
    Index(None, "key"),
)
# Which contents a collection holds. A row without pictures keeps the features of a file that
# moved or changed, so that they cost nothing when it turns up again.
members = Table(
    "members",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    key("hash", HASH),
    required("pictures", Integer),
    Index(None, "hash"),
)
_UNSAMPLED = text("sampling IS NOT NULL")
contents = Table(
    "contents",
    metadata,
    key("hash", HASH),
    required("width", Integer),
    required("height", Integer),
    required("media_type", Text),
    required("decoder", Text, server_default="", index=True),
    required("perceptual_hash", LargeBinary),
    Column("details", JSON(none_as_null=True)),  # Its metadata; null until that has been read.
    required("metadata_version", Integer, server_default="0", index=True),
    required("kind", Text, server_default="picture"),
    Column("duration", Double),
    Column("pages", Integer),
    flag("has_sound"),
    Column("damage", Text),  # Why only a part of a video or a document could be read.
    Column("text", Text),  # A document's own, with a form feed after each page.
    # Where to read on for its frames or pages: {} for the start, and null once all are items.
    Column("sampling", JSON(none_as_null=True)),
    Index("ix_contents_unsampled", "hash", sqlite_where=_UNSAMPLED, postgresql_where=_UNSAMPLED),
    _partial_index("duration", "IS NOT NULL"),
)
IS_SEQUENCE = contents.c.kind != "picture"  # A video or a document.
IS_UNSAMPLED = contents.c.sampling.is_not(None)
# What methods describe. Each content has an item with its own hash, and may have parts.
items = Table(
    "items",
    metadata,
    key("hash", HASH),
    Column("thumbnail_checksum", BigInteger, index=True),  # Null if made before format 0002.
    Column("part_of", HASH),  # The hash of its content, unless it is the whole of that.
    Column("box", Text),  # Where a part lies in its picture.
    # Which frame or page it is. For the whole of a video or a document, which one stands for it.
    Column("time", Double),
    Column("page", Integer),
    _partial_index("part_of", "IS NOT NULL"),
)
ITEM_ID_DIGITS = 15
item_prefix = func.substr(items.c.hash, literal_column("1"), literal_column(str(ITEM_ID_DIGITS)))
Index("ix_items_prefix", item_prefix)
# Stored files that no picture refers to yet, but that somebody is about to import.
holds = Table(
    "holds",
    metadata,
    key("holder", Integer),
    key("name", NAME),
    required("hash", HASH, index=True),
)
features = Table(
    "features",
    metadata,
    owned_by("hash", "items.hash", primary_key=True),
    key("method_key", NAME),
    required("vector", LargeBinary),  # Empty where the method found nothing to describe.
)
indexes = numbered(
    "indexes",
    owned_by("collection_id", "collections.id"),
    required("method", Text),
    required("method_key", Text),
    required("length", Integer, default=0),
    required("retired", Integer, default=0),
    required("parts", Integer, server_default="0"),  # Its live rows that are no whole pictures.
    flag("damaged"),  # Vectors were discarded, and no job has been started to redo them.
    flag("transcribes"),  # Its features are the text in the pictures, and make no index.
    UniqueConstraint("collection_id", "method"),
)
index_rows = Table(
    "index_rows",
    metadata,
    owned_by("index_id", "indexes.id", primary_key=True),
    key("position", Integer),
    required("hash", HASH),
    required("lineage", BigInteger),
    Column("retired_at", Integer),
    # Unless it covers, SQLite walks the log instead.
    Index(None, "index_id", "hash", "retired_at"),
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
    owned_by("collection_id", "collections.id", primary_key=True),
    key("number", Integer),
    key("hash", HASH),
    required("kind", Text),
    required("place", Integer, server_default="0"),
    # The next four are as `duplicates.files.Member` says.
    Column("view", Double),
    required("density", Double, server_default="1"),
    required("framing", Integer, server_default="0"),
    required("look", Integer, server_default="0"),
    required("freed", BigInteger, server_default="0"),  # By the whole group, in its first row.
    Index(None, "kind", "hash"),
)
