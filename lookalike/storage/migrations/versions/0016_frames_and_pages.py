"""Videos and documents are contents, and their frames and pages are items."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    for column in (
        sa.Column("kind", sa.Text, nullable=False, server_default="picture"),
        sa.Column("duration", sa.Double),
        sa.Column("pages", sa.Integer),
        sa.Column("has_sound", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("damage", sa.Text),
        sa.Column("text", sa.Text),
        sa.Column("sampling", sa.JSON(none_as_null=True)),
    ):
        op.add_column("contents", column)
    where = sa.text("sampling IS NOT NULL")
    op.create_index(
        "ix_contents_unsampled", "contents", ["hash"], sqlite_where=where, postgresql_where=where
    )
    op.add_column("relations", sa.Column("progress", sa.JSON(none_as_null=True)))
    where = sa.text("duration IS NOT NULL")
    op.create_index(
        "ix_contents_duration", "contents", ["duration"], sqlite_where=where, postgresql_where=where
    )
    op.add_column("side_files", sa.Column("still", sa.JSON(none_as_null=True)))
    op.add_column("items", sa.Column("time", sa.Double))
    op.add_column("items", sa.Column("page", sa.Integer))
    op.add_column("rounds", sa.Column("positions", sa.JSON, nullable=False, server_default="{}"))
    op.add_column(
        "collections",
        sa.Column("awaits_consent", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.execute("UPDATE collections SET awaits_consent = public")
    # Any of these may be an animation, or have further pages.
    op.execute(
        "UPDATE contents SET sampling = '{}' WHERE media_type IN"
        " ('image/gif', 'image/png', 'image/apng', 'image/webp', 'image/avif', 'image/tiff')"
        " AND decoder NOT LIKE 'raw:%'"
    )
