"""These tables hold the queue. A change here needs a migration."""

import time

from sqlalchemy import (
    JSON,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
)

from lookalike.storage.columns import NAME, flag, key, metadata, numbered, owned_by, required

jobs = numbered(
    "jobs",
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE")),
    required("kind", Text),
    required("title", Text),
    required("params", JSON),
    Column("closing_step", Text),
    Column("requires", Text),  # Only a process that offers this may work on it.
    required("state", Text),
    required("priority", Integer),
    required("not_before", Double, default=0),
    flag("awaits_drive"),
    required("served_at", Double, default=0),
    required("total", Integer, default=0),
    required("done", Integer, default=0),
    required("tally", JSON, default=dict),
    required("note", Text, default=""),
    Column("note_share", Double),
    required("created_at", Double, default=time.time),
    Column("started_at", Double),
    required("done_at_start", Integer, default=0),
    Column("finished_at", Double),
    Index(None, "collection_id", "kind"),
    Index(None, "state"),
)
# A job is set off by another, and may come to serve several.
job_parents = Table(
    "job_parents",
    metadata,
    owned_by("parent_id", "jobs.id", primary_key=True),
    owned_by("job_id", "jobs.id", primary_key=True, index=True),
)
batches = numbered(
    "batches",
    owned_by("job_id", "jobs.id"),
    required("step", Text),
    required("payload", JSON),
    required("weight", Integer),
    required("published_at", Double, default=0),
    required("crashes", Integer, default=0),
    flag("deferred"),  # Until the step that planned it has finished.
    Column("holder", Text),
    Column("lease_until", Double, index=True),
    Index(None, "job_id", "id"),
)
workers = Table(
    "workers",
    metadata,
    key("name", Text),
    required("processes", Integer),
    required("seen_at", Double),
)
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
