"""A round keeps the boxes that the user has put around the object in marked pictures."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("rounds", sa.Column("regions", sa.JSON, nullable=False, server_default="{}"))
