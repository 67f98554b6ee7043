"""A collection that was public only through LOOKALIKE_PUBLIC_SEARCH becomes private."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute("UPDATE collections SET public = false WHERE follows_setting")
    op.drop_column("collections", "follows_setting")
