"""These tables hold themes and maps, which can be made again. A change here needs a migration."""

from sqlalchemy import JSON, BigInteger, Column, Integer, LargeBinary, Table, Text

from lookalike.storage.columns import key, metadata, numbered, owned_by, required

overviews = Table(
    "overviews",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True, autoincrement=False),
    required("edition", Integer),  # Counts the updates, so that of two at once, one gives way.
    required("method", Text),
    required("method_key", Text),
    required("words_key", Text),  # Of the method that has described the themes, if one has.
    required("learnt", Integer),  # How many pictures there were when the themes were found.
    required("added", Integer),  # How many have been placed since.
    # The collection's counters, as they were at the last update.
    required("counters", JSON),
    required("revision", BigInteger),
    required("projection", LargeBinary),
    Column("layout", LargeBinary),  # Null until the map has been laid out.
)
# A theme's pictures are in the inverted index, under its id.
themes = numbered(
    "themes",
    owned_by("collection_id", "collections.id", index=True),
    Column("parent_id", Integer),
    required("centre", LargeBinary),
    required("name", Text),
    required("description", Text),
    required("typical", JSON),
)
# Each picture's themes and its cell on the map, as `store.PLACEMENT`, in blocks of pictures' ids.
placements = Table(
    "placements",
    metadata,
    owned_by("collection_id", "collections.id", primary_key=True),
    key("block", Integer),
    required("data", LargeBinary),
)
