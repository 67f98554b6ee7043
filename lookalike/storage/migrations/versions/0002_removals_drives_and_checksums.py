"""Removals that can be restored, where folders were seen, checksums, and who made a search."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")


def upgrade() -> None:
    flags = {
        "sources": "leaving",
        "indexes": "damaged",
        "searches": "by_visitor",
        "batches": "deferred",
    }
    for table, name in flags.items():
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sources", sa.Column("offline_folders", sa.JSON(none_as_null=True)))
    op.add_column("pictures", sa.Column("target", sa.Text))
    op.add_column("contents", sa.Column("thumbnail_checksum", sa.BigInteger))
    op.create_table(
        "folders",
        sa.Column("source_id", sa.Integer, nullable=False),
        sa.Column("path", _NAME, nullable=False),
        sa.Column("inode", sa.Text, nullable=False),
        sa.Column("mount", sa.Text, nullable=False),
        _owned_by("folders", "source"),
        sa.PrimaryKeyConstraint("source_id", "path", name="pk_folders"),
    )
    _rebuild_removals()


def _owned_by(table: str, owner: str, ondelete: str = "CASCADE") -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{owner}_id"
    return sa.ForeignKeyConstraint([f"{owner}_id"], [f"{owner}s.id"], name=name, ondelete=ondelete)


def _rebuild_removals() -> None:
    old = sa.text(
        "SELECT collection_id, source_id, path, hash, kind "
        "FROM removals JOIN sources ON sources.id = source_id ORDER BY source_id, path"
    )
    rows = [
        {
            "collection_id": collection_id,
            "source_id": source_id,
            "path": path,
            "label": path.rpartition("/")[0],
            "hash": hash or None,
            "size": 0,
            "modified": 0,
            "stored": kind != "folder",
            "is_spare": not hash,
            "retained": False,
        }
        for collection_id, source_id, path, hash, kind in op.get_bind().execute(old)
    ]
    op.drop_table("removals")
    removals = op.create_table(
        "removals",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("collection_id", sa.Integer, nullable=False),
        sa.Column("source_id", sa.Integer),
        sa.Column("picture_id", sa.Integer),
        sa.Column("path", _NAME, nullable=False),
        sa.Column("label", _NAME, nullable=False),
        sa.Column("hash", _HASH),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("modified", sa.BigInteger, nullable=False),
        sa.Column("stored", sa.Boolean, nullable=False),
        sa.Column("is_spare", sa.Boolean, nullable=False),
        sa.Column("removed_at", sa.Double),
        sa.Column("retained", sa.Boolean, nullable=False),
        _owned_by("removals", "collection"),
        _owned_by("removals", "source", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_removals"),
        sqlite_autoincrement=True,
    )
    for columns in (
        ["picture_id"],
        ["hash"],
        ["collection_id", "id"],
        ["source_id", "path"],
        ["retained", "removed_at"],
    ):
        op.create_index(f"ix_removals_{'_'.join(columns)}", "removals", columns)
    op.bulk_insert(removals, rows)
