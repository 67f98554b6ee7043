"""Features belong to items, one kind of job derives all data, and a job knows its parents."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")
_FIRST_NEURAL = "neural:dinov2-small-ed25f3a31f01-1:1"
_JOBS_CHILDREN = ("batches", "job_files", "job_outputs", "reports", "snapshots")


def upgrade() -> None:
    _split_contents()
    op.add_column("indexes", sa.Column("parts", sa.Integer, nullable=False, server_default="0"))
    _alter_jobs()
    _merge_kinds_of_job()
    # Such an index is rebuilt, as after any change of version.
    op.execute(
        sa.text("DELETE FROM features WHERE method_key = :key").bindparams(key=_FIRST_NEURAL)
    )
    # These were grouped by a perceptual hash alone, so only identical files are surely copies.
    op.execute(
        "UPDATE duplicates SET kind = CASE WHEN (collection_id, number) IN ("
        "SELECT collection_id, number FROM duplicates GROUP BY collection_id, number"
        " HAVING count(*) = 1) THEN 'copies' ELSE 'similar' END WHERE kind = 'unchecked'"
    )


def _is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def _split_contents() -> None:
    """Rename `contents` to `items`, so that the features, which are large, needn't be copied."""
    for name in ("prefix", "unread", "decoder", "thumbnail_checksum"):
        op.drop_index(f"ix_contents_{name}", "contents")
    op.rename_table("contents", "items")
    if not _is_sqlite():
        op.execute("ALTER TABLE items RENAME CONSTRAINT pk_contents TO pk_items")
    contents = op.create_table(
        "contents",
        sa.Column("hash", _HASH),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("decoder", sa.Text, nullable=False, server_default=""),
        sa.Column("perceptual_hash", sa.LargeBinary, nullable=False),
        sa.Column("details", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("hash", name="pk_contents"),
    )
    names = contents.c.keys()
    old = sa.select(sa.table("items", *map(sa.column, names)))
    op.execute(sa.insert(contents).from_select(names, old))
    for name in names[1:]:
        op.drop_column("items", name)
    op.add_column("items", sa.Column("part_of", _HASH))
    op.add_column("items", sa.Column("box", sa.Text))
    op.create_index("ix_contents_decoder", "contents", ["decoder"])
    op.create_index("ix_items_thumbnail_checksum", "items", ["thumbnail_checksum"])
    op.create_index("ix_items_prefix", "items", [sa.text("substr(hash, 1, 15)")])
    for name, table, column, condition in (
        ("ix_contents_unread", "contents", "hash", "details IS NULL"),
        ("ix_items_part_of", "items", "part_of", "part_of IS NOT NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, table, [column], sqlite_where=where, postgresql_where=where)
    # Version 0 of a decoder is outdated, so each long picture is read again, and gets its tiles.
    op.execute(
        "UPDATE contents SET decoder = rtrim(decoder, '0123456789') || '0'"
        " WHERE (width >= 4 * height AND width > 896) OR (height >= 4 * width AND height > 896)"
    )


def _alter_jobs() -> None:
    op.add_column(
        "jobs", sa.Column("awaits_drive", sa.Boolean, nullable=False, server_default=sa.false())
    )
    # SQLite rebuilds the table, and dropping the old one deletes every row that refers to it.
    saved = (*_JOBS_CHILDREN, "sqlite_sequence") if _is_sqlite() else ()
    for table in saved:
        op.execute(f"CREATE TABLE saved_{table} AS SELECT * FROM {table}")  # noqa: S608
    with op.batch_alter_table("jobs", table_kwargs={"sqlite_autoincrement": True}) as jobs:
        jobs.alter_column("collection_id", existing_type=sa.Integer, nullable=True)
    for table in saved:
        op.execute(f"DELETE FROM {table}")  # noqa: S608
        op.execute(f"INSERT INTO {table} SELECT * FROM saved_{table}")  # noqa: S608
        op.drop_table(f"saved_{table}")
    op.create_table(
        "job_parents",
        *(
            sa.Column(
                name, sa.Integer, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True
            )
            for name in ("parent_id", "job_id")
        ),
    )
    op.create_index("ix_job_parents_job_id", "job_parents", ["job_id"])


def _merge_kinds_of_job() -> None:
    """Unfinished jobs of the kinds that have gone are deleted. A server starts them anew."""
    op.execute(
        "DELETE FROM jobs WHERE kind IN ('upgrade', 'mending', 'metadata') AND state != 'done'"
    )
    op.execute("UPDATE jobs SET kind = 'index' WHERE kind IN ('upgrade', 'mending', 'metadata')")
    op.execute("UPDATE batches SET step = 'produce' WHERE step = 'describe'")
    jobs = sa.table(
        "jobs", *map(sa.column, ("id", "kind", "collection_id")), sa.column("params", sa.JSON)
    )
    for id, kind, params in op.get_bind().execute(sa.select(*jobs.c["id", "kind", "params"])).all():
        change = sa.update(jobs).where(jobs.c.id == id)
        if kind == "index" and "method" in params:
            op.get_bind().execute(change.values(params={"producer": params["method"]}))
        elif kind == "matching" and params.get("collections", 1) > 1:
            op.get_bind().execute(change.values(collection_id=None))
