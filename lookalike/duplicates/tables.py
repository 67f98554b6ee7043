"""What was compared, and what came of it. A change here needs a migration."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text

from lookalike.catalog.columns import flag, metadata, owned_by, required

compared = Table(
    "compared",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    owned_by("hash", "contents.hash", primary_key=True, index=True),
    # Its row in the index. A content that returns has a new one, and so is compared again.
    required("position", Integer, server_default="0"),
    Column("has_camera_data", Boolean),  # Null until a group needs to know.
)
relations = Table(
    "relations",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    owned_by("one", "contents.hash", primary_key=True, index=True),
    owned_by("other", "contents.hash", primary_key=True, index=True),
    required("kind", Text),
    # The rest describes `one` beside `other`, as `comparison.Relation` says.
    required("view", Double),
    required("density", Double, server_default="1"),
    flag("is_retouched"),
)
