"""A picture has the text that a method has read in it, which a collection may show to visitors."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("pictures", sa.Column("recognised", sa.Text))
    flags = {"collections": "public_text", "indexes": "transcribes", "rounds": "used_private_words"}
    for table, name in flags.items():
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
