"""Pairs of contents are compared again, by a stricter test that records more of how they differ."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("DELETE FROM relations")
    op.execute("DELETE FROM compared")
    op.add_column("compared", sa.Column("position", sa.Integer, nullable=False, server_default="0"))
    op.add_column("relations", sa.Column("density", sa.Double, nullable=False, server_default="1"))
    op.add_column(
        "relations",
        sa.Column("is_retouched", sa.Boolean, nullable=False, server_default=sa.false()),
    )
