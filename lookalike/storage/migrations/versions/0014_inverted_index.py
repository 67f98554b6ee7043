"""One inverted index serves every filter and count, and all metadata is read again."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa
from alembic import op

from lookalike.library import sidecar_names
from lookalike.library.filtering import postings, terms
from lookalike.media.metadata.places import located

revision = "0014"
down_revision = "0013"

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_AT_ONCE = 20_000
_PICTURES = sa.table(
    "pictures",
    *map(sa.column, ("id", "collection_id", "source_id", "path", "label", "words", "folded_path")),
    sa.column("hidden", sa.Boolean),
    sa.column("details", sa.JSON),
)
_RECORDS = sa.table("records", sa.column("picture_id"), sa.column("fields", sa.JSON))
_SIDE_FILES = sa.table(
    "side_files",
    *map(sa.column, ("source_id", "path", "target", "modified")),
    sa.column("details", sa.JSON),
)


def upgrade() -> None:
    _drop_old_indexes()
    op.add_column("pictures", sa.Column("folded_path", _NAME, nullable=False, server_default=""))
    op.add_column("side_files", sa.Column("target", _NAME))
    op.add_column(
        "contents", sa.Column("metadata_version", sa.Integer, nullable=False, server_default="0")
    )
    _create(
        "postings",
        {"term": _NAME, "block": sa.Integer},
        sa.Column("ids", sa.LargeBinary, nullable=False),
    )
    _create("suffixes", {"suffix": _NAME, "term": _NAME}, sqlite_with_rowid=False)
    _index_pictures()
    _name_sidecars()
    _split_places()
    for table, *names in [
        ("pictures", "source_id", "folded_path"),
        ("side_files", "source_id", "target"),
        ("contents", "metadata_version"),
    ]:
        op.create_index("_".join(["ix", table, *names]), table, names)
    # Each source is scanned again, and its sidecars then seem to have changed.
    op.execute("UPDATE sources SET edition = 0")
    op.execute("UPDATE side_files SET modified = -1")


def _drop_old_indexes() -> None:
    db = op.get_bind()
    if db.dialect.name == "sqlite":
        for trigger in ("added", "removed", "changed"):
            op.execute(f"DROP TRIGGER words_{trigger}")
        op.drop_table("words")
    else:
        op.drop_index("words", "pictures")
    op.drop_index("ix_contents_unread", "contents")
    for index in sa.inspect(db).get_indexes("pictures"):
        if {"label", "camera"} & set(index["column_names"]):
            op.drop_index(str(index["name"]), "pictures")
    op.drop_column("pictures", "camera")
    op.drop_table("facets")
    op.drop_table("labels")


def _create(table: str, keys: dict[str, Any], *columns: sa.Column[Any], **options: Any) -> None:
    owner = sa.ForeignKey("collections.id", name=f"fk_{table}_collection_id", ondelete="CASCADE")
    op.create_table(
        table,
        sa.Column("collection_id", sa.Integer, owner, nullable=False),
        *(sa.Column(name, kind, nullable=False) for name, kind in keys.items()),
        *columns,
        sa.PrimaryKeyConstraint("collection_id", *keys, name=f"pk_{table}"),
        **options,
    )


def _index_pictures() -> None:
    """Index the facts that are known. They serve until the files have been read again."""
    db = op.get_bind()
    change = sa.update(_PICTURES).where(_PICTURES.c.id == sa.bindparam("picture"))
    for rows in _pages_of_pictures():
        for row in rows:
            row.words = terms.words_of(row.path, row.label, row.details, row.fields)
        values = [
            {"picture": row.id, "words": row.words, "folded_path": sidecar_names.folded(row.path)}
            for row in rows
        ]
        db.execute(change, values)
        for collection_id in {row.collection_id for row in rows}:
            came = (row for row in rows if row.collection_id == collection_id)
            postings.update(db, collection_id, came, [])


def _pages_of_pictures() -> Iterator[list[Any]]:
    query = (
        sa.select(_PICTURES, _RECORDS.c.fields)
        .outerjoin(_RECORDS, _RECORDS.c.picture_id == _PICTURES.c.id)
        .where(~_PICTURES.c.hidden, _PICTURES.c.id > sa.bindparam("after", type_=sa.Integer))
        .order_by(_PICTURES.c.id)
        .limit(_AT_ONCE)
    )
    after = 0
    while rows := op.get_bind().execute(query, {"after": after}).all():
        yield [SimpleNamespace(**row._asdict()) for row in rows]
        after = rows[-1].id


def _name_sidecars() -> None:
    """Give sidecars their targets and places. One that was uploaded can't be read again."""
    db, files = op.get_bind(), _SIDE_FILES
    query = sa.select(*files.c["source_id", "path", "details"]).where(files.c.details.is_not(None))
    for source_id, path, old in db.execute(query).all():
        details = _with_area(old) | located(*old.get("position", (0, 0)))
        change = sa.update(files).where(files.c.source_id == source_id, files.c.path == path)
        db.execute(change.values(details=details, target=sidecar_names.target_of(path)))


def _split_places() -> None:
    """Keep the stated places of files that can't be read again just now."""
    db, contents = (
        op.get_bind(),
        sa.table("contents", sa.column("hash"), sa.column("details", sa.JSON)),
    )
    query = sa.select(contents).where(contents.c.details["place"].as_string().is_not(None))
    if rows := [{"content": hash, "details": _with_area(old)} for hash, old in db.execute(query)]:
        db.execute(sa.update(contents).where(contents.c.hash == sa.bindparam("content")), rows)


def _with_area(details: dict[str, Any]) -> dict[str, Any]:
    if "place" not in details:
        return details
    parts = [each[:150] for each in details.pop("place").split(", ")]
    return details | {"area": parts[:-4:-1], "sublocation": ", ".join(parts[:-3])}
