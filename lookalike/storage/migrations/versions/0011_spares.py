"""A group of copies stores what its plan is made from, in place of one keeper and a reason."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_HASH = sa.String(64).with_variant(sa.String(64, collation="C"), "postgresql")


def upgrade() -> None:
    op.drop_column("compared", "has_camera_data")
    op.drop_column("duplicates", "reason")
    op.add_column("duplicates", sa.Column("view", sa.Double))
    for name, kind, default in (
        ("density", sa.Double(), "1"),
        ("framing", sa.Integer(), "0"),
        ("look", sa.Integer(), "0"),
        ("freed", sa.BigInteger(), "0"),
    ):
        op.add_column("duplicates", sa.Column(name, kind, nullable=False, server_default=default))
    op.create_table(
        "traits",
        sa.Column(
            "hash", _HASH, sa.ForeignKey("contents.hash", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("traits", sa.JSON, nullable=False),
    )
    op.create_table(
        "duplicate_plans",
        sa.Column(
            "collection_id",
            sa.Integer,
            sa.ForeignKey("collections.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("preferred_folder", sa.Text, nullable=False, server_default=""),
        sa.Column("comparisons", sa.Text),
    )
    _mark_dismissals_of_identical_files()
    _record_what_was_seen()


def _mark_dismissals_of_identical_files() -> None:
    """A dismissal with several contents may have been of similar shots, which show no backups."""
    op.add_column(
        "dismissals",
        sa.Column("covers_identical", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.execute(
        "UPDATE dismissals SET covers_identical = TRUE WHERE key IN ("
        "SELECT key FROM dismissals JOIN pictures ON pictures.id = picture_id"
        " GROUP BY key HAVING count(DISTINCT hash) = 1)"
    )


def _record_what_was_seen() -> None:
    """A keeper is known to have been chosen over the pictures that were accepted as its spares."""
    op.add_column("keepers", sa.Column("seen", sa.JSON))
    db, seen = op.get_bind(), defaultdict[int, dict[str, list[int]]](dict)
    for keeper, picture, width, height in db.execute(
        sa.text(
            "SELECT keeper_id, id, width, height FROM ("
            "SELECT keeper_id, picture_id FROM acceptances"
            " WHERE keeper_id IN (SELECT picture_id FROM keepers)"
            " UNION SELECT picture_id, picture_id FROM keepers) AS pairs"
            " JOIN pictures ON id = picture_id JOIN contents ON contents.hash = pictures.hash"
        )
    ):
        seen[keeper]["keeper" if picture == keeper else str(picture)] = [width, height]
    table = sa.table("keepers", sa.column("picture_id"), sa.column("seen", sa.JSON))
    for keeper, sizes in seen.items():
        if "keeper" in sizes:
            db.execute(table.update().where(table.c.picture_id == keeper).values(seen=sizes))
