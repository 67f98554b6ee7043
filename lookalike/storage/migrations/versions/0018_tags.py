"""Tags, and the owner's marks for them."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "tags",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("public", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("scope", sa.JSON, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("estimate", sa.JSON(none_as_null=True)),
        sa.Column("note", sa.Text, nullable=False, server_default=""),
        sa.Column("search_id", sa.String(32), nullable=False),
        sa.Column("version", sa.Integer, nullable=False, server_default="0"),
        sa.Column("applied_version", sa.Integer, nullable=False, server_default="0"),
        sa.Column("seen_until", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tags"),
        sa.UniqueConstraint("name", name="uq_tags_name"),
        _owner("tags", "search_id", "searches.id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tag_marks",
        sa.Column("tag_id", sa.Integer, nullable=False),
        sa.Column("picture_id", sa.Integer, nullable=False),
        sa.Column("relevant", sa.Boolean, nullable=False),
        sa.Column("marked_at", sa.Double, nullable=False),
        sa.Column("box", sa.Text),
        sa.Column("time", sa.Double),
        sa.Column("page", sa.Integer),
        sa.PrimaryKeyConstraint("tag_id", "picture_id", name="pk_tag_marks"),
        _owner("tag_marks", "tag_id", "tags.id"),
        _owner("tag_marks", "picture_id", "pictures.id"),
    )
    op.create_index("ix_tag_marks_picture_id", "tag_marks", ["picture_id"])


def _owner(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete="CASCADE")
