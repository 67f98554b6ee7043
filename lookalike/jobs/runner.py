"""The kinds of job, joined to the queue."""

import time

from sqlalchemy import Connection

from lookalike.catalog import Catalog
from lookalike.errors import ConflictError
from lookalike.jobs import (
    deletion,
    duplicates,
    evaluations,
    indexing,
    matching,
    mending,
    metadata,
    upgrading,
)
from lookalike.jobs.imports import ingest, scanning, source_removal
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import execution, records
from lookalike.jobs.queue.records import Job, State
from lookalike.jobs.queue.tables import jobs

_MODULES = (
    scanning,
    ingest,
    source_removal,
    indexing,
    upgrading,
    mending,
    metadata,
    duplicates,
    matching,
    evaluations,
    deletion,
)
STEPS = {name: step for module in _MODULES for name, step in module.STEPS.items()}
_POLL_SECONDS = 0.1


def run_batch(catalog: Catalog, batch_id: int | None = None) -> bool:
    """A job that needs a method is left to processes that have it."""
    return execution.run_batch(catalog, STEPS, catalog.methods.names, batch_id)


def drain(catalog: Catalog, job_id: int | None = None) -> None:
    """Work in this process until that job and its followers have ended; by default, every job."""
    indexing.redo_damaged(catalog)
    while True:
        with catalog.reading() as db:
            awaited = with_followers(catalog, db, job_id) if job_id else records.running(db)
        if not any(job.is_running and _is_possible(catalog, job) for job in awaited):
            return
        if not run_batch(catalog):
            execution.recover_expired(catalog)
            time.sleep(_POLL_SECONDS)


def with_followers(catalog: Catalog, db: Connection, job_id: int) -> list[Job]:
    """The job, then those that it has set off."""
    job = records.get(db, job_id)
    if job.kind not in {Kind.IMPORT, Kind.INDEX}:
        return [job]
    kinds = [
        Kind.DUPLICATES,
        *([Kind.INDEX, Kind.MENDING, Kind.METADATA] if job.kind == Kind.IMPORT else []),
    ]
    own = jobs.c.collection_id == job.collection_id, jobs.c.kind.in_(kinds)
    later = records.newest(db, *own, jobs.c.id > job.id)
    return [job, *(each for each in reversed(later) if _is_possible(catalog, each))]


def cancel(db: Connection, job_id: int) -> None:
    """What is done stays; the rest waits for a retry."""
    job = records.get(db, job_id)
    if not job.is_running or job.kind == Kind.DELETION:
        raise ConflictError("Only a running job can be cancelled, and never a deletion.")
    records.stop(db, job_id, State.CANCELLED)


def _is_possible(catalog: Catalog, job: Job) -> bool:
    return job.requires is None or job.requires in catalog.methods
