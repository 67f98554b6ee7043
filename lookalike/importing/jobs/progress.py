"""These functions tell the rest of Lookalike how far imports have got."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, func, select

from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, State
from lookalike.jobs.tables import jobs
from lookalike.library.sources import Source

PATIENCE_SECONDS = 120
"""How long an upload waits for its next files."""

_UNREAD = (
    select(jobs.c.collection_id, func.sum(jobs.c.total - jobs.c.done))
    .where(jobs.c.state == State.RUNNING, jobs.c.kind == Kind.IMPORT)
    .group_by(jobs.c.collection_id)
)


def unread(db: Connection) -> dict[int, int]:
    """Return, by collection id, the number of files that running imports have yet to read."""
    return dict(db.execute(_UNREAD).all())


def indexing_jobs(db: Connection, collection_ids: Collection[int], method: str | None) -> list[Job]:
    """Return the running jobs that will add pictures to the method's index of these collections."""
    return [
        job
        for job in queue.running(db)
        if job.collection_id in collection_ids
        and (job.kind == Kind.IMPORT or (job.kind, job.requires) == (Kind.INDEX, method))
    ]


def expects_more_files(job: Job) -> bool:
    """Tell whether the job is an unfinished upload whose client may still be sending."""
    return lacks_files(job) and time.time() < job.params["arrived_at"] + PATIENCE_SECONDS


def lacks_files(job: Job) -> bool:
    """Tell whether the job is an upload that has had fewer files than its client announced."""
    return bool(job.params.get("arrived", 0) < job.params.get("expected", 0))


def of_source(db: Connection, source: Source) -> list[Job]:
    imports = queue.of_kind(db, Kind.IMPORT, source.collection_id)
    return [job for job in imports if job.params["source"] == source.id]
