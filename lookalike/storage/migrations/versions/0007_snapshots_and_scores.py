"""What an evaluation measures, each query's scores, and a camera's pictures by name."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("reports", sa.Column("scores", sa.JSON(none_as_null=True)))
    op.create_table(
        "snapshots",
        sa.Column("job_id", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("pictures", sa.LargeBinary, nullable=False),
        sa.Column("labels", sa.JSON, nullable=False),
        sa.Column("queries", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("job_id", name="pk_snapshots"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_snapshots_job_id", ondelete="CASCADE"
        ),
    )
    by_camera = ["collection_id", "camera", "missing", "path", "id"]
    op.create_index("_".join(["ix_pictures", *by_camera]), "pictures", by_camera)
