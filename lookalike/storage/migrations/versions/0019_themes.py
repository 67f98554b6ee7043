"""A collection has themes, and a map."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "overviews",
        _collection(primary_key=True),
        sa.Column("edition", sa.Integer, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("method_key", sa.Text, nullable=False),
        sa.Column("words_key", sa.Text, nullable=False),
        sa.Column("learnt", sa.Integer, nullable=False),
        sa.Column("added", sa.Integer, nullable=False),
        sa.Column("counters", sa.JSON, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("projection", sa.LargeBinary, nullable=False),
        sa.Column("layout", sa.LargeBinary),
    )
    op.create_table(
        "themes",
        sa.Column("id", sa.Integer, primary_key=True),
        _collection(),
        sa.Column("parent_id", sa.Integer),
        sa.Column("centre", sa.LargeBinary, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("typical", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_themes_collection_id", "themes", ["collection_id"])
    op.create_table(
        "placements",
        _collection(primary_key=True),
        sa.Column("block", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )


def _collection(primary_key: bool = False) -> sa.Column[int]:
    owner = sa.ForeignKey("collections.id", ondelete="CASCADE")
    return sa.Column(
        "collection_id",
        sa.Integer,
        owner,
        nullable=False,
        primary_key=primary_key,
        autoincrement=False,
    )
