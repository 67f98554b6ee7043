"""What was compared, what came of it, and the owner's decisions. A change needs a migration."""

from sqlalchemy import Boolean, Column, Double, Table, Text

from lookalike.catalog.columns import HASH, key, metadata, owned_by, required

compared = Table(
    "compared",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    owned_by("hash", "contents.hash", primary_key=True, index=True),
    Column("has_camera_data", Boolean),  # Null until a group needs to know.
)
relations = Table(
    "relations",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    owned_by("one", "contents.hash", primary_key=True, index=True),
    owned_by("other", "contents.hash", primary_key=True, index=True),
    required("kind", Text),
    required("view", Double),  # How much of the scene `one` shows, if `other` shows 1.
)
# Contents that share a key were dismissed together, and are never grouped again.
dismissals = Table(
    "dismissals",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    key("key", HASH),
    key("hash", HASH),
)
acceptances = Table(
    "acceptances",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    key("key", HASH),
)
keepers = Table(
    "keepers",
    metadata,
    owned_by("picture_id", "pictures.id", primary_key=True, autoincrement=False),
)
