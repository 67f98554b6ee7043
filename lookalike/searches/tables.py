"""These tables hold the stored searches. A change here needs a migration."""

import time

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
    String,
    Table,
    Text,
)

from lookalike.storage.columns import HASH, flag, key, metadata, owned_by, required

searches = Table(
    "searches",
    metadata,
    key("id", String(32)),
    # Set if the scope is one collection, so that the search goes when that does.
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), index=True),
    required("scope", JSON),
    required("method", Text),
    required("query", JSON),
    required("current_round", Integer, default=0),
    required("kept", Boolean, default=False),
    required("used_at", Double, default=time.time),
    required("size", BigInteger),
    required("method_key", Text),
    required("features", LargeBinary),
    required("feature_sizes", JSON),
    flag("by_visitor"),
    required("name", Text, server_default=""),
    Index(None, "kept", "used_at", "size"),
)
search_files = Table(
    "search_files",
    metadata,
    owned_by("search_id", "searches.id", primary_key=True),
    key("hash", HASH),
    Index(None, "hash"),
)
rounds = Table(
    "rounds",
    metadata,
    owned_by("search_id", "searches.id", primary_key=True),
    key("number", Integer),
    Column("parent", Integer),
    required("step", Integer),
    required("marks", JSON),
    required("draft", JSON, default=dict),
    required("regions", JSON, server_default="{}"),
    required("positions", JSON, server_default="{}"),
    required("snapshot", JSON),
    required("total", Integer),
    required("tiers", JSON),
    required("ranking", LargeBinary),
    Column("findings", JSON(none_as_null=True)),
    flag("used_private_words"),
    # The latest picture when the round was saved. No mark was meant for a later one.
    required("last_picture_id", Integer, server_default="0"),
)
