"""These tables hold evaluations' snapshots and reports. A change here needs a migration."""

from sqlalchemy import JSON, Column, LargeBinary, Table

from lookalike.storage.columns import metadata, owned_by, required

reports = Table(
    "reports",
    metadata,
    owned_by("job_id", "jobs.id", primary_key=True),
    required("report", JSON),
    Column("classes", JSON(none_as_null=True)),  # Each class's picture ids, for TREC's qrels.
    Column("scores", JSON(none_as_null=True)),  # By figure, then by query, for paired tests.
)
snapshots = Table(
    "snapshots",
    metadata,
    owned_by("job_id", "jobs.id", primary_key=True),
    required("pictures", LargeBinary),
    required("labels", JSON),
    required("queries", JSON),
)
