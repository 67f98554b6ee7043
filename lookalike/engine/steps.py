"""The kinds of job, joined to the queue."""

import time

from sqlalchemy import Connection

from lookalike.derived import indexing, mending, metadata, upgrading
from lookalike.duplicates import duplicates_job
from lookalike.errors import ConflictError
from lookalike.evaluation import runs
from lookalike.importing.jobs import ingest, scanning, source_removal
from lookalike.jobs import execution, queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, State
from lookalike.jobs.tables import jobs
from lookalike.maintenance import deletion
from lookalike.originals import matching
from lookalike.storage.backend import Backend

_MODULES = (
    scanning,
    ingest,
    source_removal,
    indexing,
    upgrading,
    mending,
    metadata,
    duplicates_job,
    matching,
    runs,
    deletion,
)
STEPS = {name: step for module in _MODULES for name, step in module.STEPS.items()}
_POLL_SECONDS = 0.1


def run_batch(backend: Backend, batch_id: int | None = None) -> bool:
    """A job that needs a method is left to processes that have it."""
    return execution.run_batch(backend, STEPS, backend.methods.names, batch_id)


def drain(backend: Backend, job_id: int | None = None) -> None:
    """Work in this process until that job and its followers have ended; by default, every job."""
    indexing.redo_damaged(backend)
    while True:
        with backend.reading() as db:
            awaited = with_followers(backend, db, job_id) if job_id else queue.running(db)
        if not any(job.is_running and _is_possible(backend, job) for job in awaited):
            return
        if not run_batch(backend):
            execution.recover_expired(backend)
            time.sleep(_POLL_SECONDS)


def with_followers(backend: Backend, db: Connection, job_id: int) -> list[Job]:
    """The job, then those that it has set off."""
    job = queue.get(db, job_id)
    if job.kind not in {Kind.IMPORT, Kind.INDEX}:
        return [job]
    kinds = [
        Kind.DUPLICATES,
        *([Kind.INDEX, Kind.MENDING, Kind.METADATA] if job.kind == Kind.IMPORT else []),
    ]
    own = jobs.c.collection_id == job.collection_id, jobs.c.kind.in_(kinds)
    later = queue.newest(db, *own, jobs.c.id > job.id)
    return [job, *(each for each in reversed(later) if _is_possible(backend, each))]


def cancel(db: Connection, job_id: int) -> None:
    """What is done stays; the rest waits for a retry."""
    job = queue.get(db, job_id)
    if not job.is_running or job.kind == Kind.DELETION:
        raise ConflictError("Only a running job can be cancelled, and never a deletion.")
    queue.stop(db, job_id, State.CANCELLED)


def _is_possible(backend: Backend, job: Job) -> bool:
    return job.requires is None or job.requires in backend.methods
