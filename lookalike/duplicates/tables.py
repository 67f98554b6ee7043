"""What was compared, and what came of it. A change here needs a migration."""

from sqlalchemy import Boolean, Column, Double, Table, Text

from lookalike.catalog.columns import metadata, owned_by, required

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
