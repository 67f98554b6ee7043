"""What imports and evaluations leave behind. A change here needs a migration."""

from sqlalchemy import JSON, Column, Index, Integer, LargeBinary, Table, Text

from lookalike.catalog.columns import NAME, key, metadata, owned_by, required

job_files = Table(
    "job_files",
    metadata,
    owned_by("job_id", "jobs.id", primary_key=True),
    key("path", NAME),
    Column("outcome", Text),
    required("detail", Text, default=""),
    Index(None, "job_id", "outcome", "path"),
)
job_outputs = Table(
    "job_outputs",
    metadata,
    owned_by("job_id", "jobs.id", primary_key=True),
    key("number", Integer),
    required("data", JSON),
)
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
