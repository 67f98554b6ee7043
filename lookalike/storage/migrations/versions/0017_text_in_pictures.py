"""A picture has the text that a method has read in it, which a collection may show to visitors."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("pictures", sa.Column("recognised", sa.Text))
    for table, name in (("collections", "public_text"), ("indexes", "transcribes")):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
