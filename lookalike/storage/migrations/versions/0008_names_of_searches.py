"""A kept search can have a name, and the sample collection gets the method `keypoints`."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("searches", sa.Column("name", sa.Text, nullable=False, server_default=""))
    # An index that is marked as damaged gets a job at the next start.
    op.execute(
        "INSERT INTO indexes (collection_id, method, method_key, length, retired, damaged)"
        " SELECT id, 'keypoints', 'keypoints:1:1', 0, 0, true FROM collections"
        " WHERE name = 'Samples'"
        " AND id IN (SELECT collection_id FROM pictures WHERE path = 'colour/dunes/dunes-1.jpg')"
        " AND id NOT IN (SELECT collection_id FROM indexes WHERE method = 'keypoints')"
    )
