"""These tables hold what was compared, and the results. A change here needs a migration."""

from sqlalchemy import JSON, Column, Double, Integer, Table, Text

from lookalike.storage.columns import flag, metadata, owned_by, required

compared = Table(
    "compared",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    owned_by("hash", "items.hash", primary_key=True, index=True),
    # Its row in the index. A content that returns has a new one, and so is compared again.
    required("position", Integer, server_default="0"),
)
relations = Table(
    "relations",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    owned_by("one", "items.hash", primary_key=True, index=True),
    owned_by("other", "items.hash", primary_key=True, index=True),
    required("kind", Text),
    # The rest describes `one` beside `other`, as `comparison.Relation` says.
    required("view", Double),
    required("density", Double, server_default="1"),
    flag("is_retouched"),
    Column("progress", JSON(none_as_null=True)),  # How far a pending comparison has got.
)
# What each content holds, as `media.traits.Traits` says. Only near copies have a row.
traits = Table(
    "traits",
    metadata,
    owned_by("hash", "items.hash", primary_key=True),
    required("traits", JSON),
)
plans = Table(
    "duplicate_plans",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True, autoincrement=False),
    required("preferred_folder", Text, server_default=""),
    Column("comparisons", Text),  # A summary of the comparisons that the groups were made from.
)
