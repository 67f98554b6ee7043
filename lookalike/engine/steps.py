"""This module joins every kind of job to the queue. A new kind's steps go in `_MODULES`."""

import time
from dataclasses import replace

from sqlalchemy import Connection

from lookalike.derived import collection_methods, indexing
from lookalike.duplicates import detection
from lookalike.errors import ConflictError
from lookalike.evaluation import runs
from lookalike.importing.jobs import ingest, scanning, source_removal
from lookalike.jobs import execution, queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, State
from lookalike.maintenance import deletion
from lookalike.originals import matching
from lookalike.overview import audit
from lookalike.overview import jobs as overview
from lookalike.storage.backend import Backend
from lookalike.tags import applying

_MODULES = (
    scanning,
    ingest,
    source_removal,
    indexing,
    detection,
    applying,
    matching,
    audit,
    overview,
    runs,
    deletion,
)
STEPS = {name: step for module in _MODULES for name, step in module.STEPS.items()}
_FOLLOW_UPS = {
    "close import": (detection.after_import, applying.after_import, overview.after_indexing),
    "close index": (detection.after_indexing, applying.after_indexing, overview.after_indexing),
}
"""With these, features start their own jobs when an import or indexing ends."""
STEPS |= {name: replace(STEPS[name], then=hooks) for name, hooks in _FOLLOW_UPS.items()}
_POLL_SECONDS = 0.1


def run_batch(backend: Backend, batch_id: int | None = None) -> bool:
    """Run one batch. A job that needs a method is left to the processes that have it."""
    return execution.run_batch(backend, STEPS, backend.methods.names, batch_id)


def drain(backend: Backend, job_id: int | None = None) -> None:
    """Work in this process until that job and its followers have ended; by default, every job."""
    collection_methods.redo_damaged(backend)
    while True:
        with backend.reading() as db:
            every = with_followers(backend, db, job_id) if job_id else queue.running(db)
        if not any(is_awaited(job, job_id) and _is_possible(backend, job) for job in every):
            return
        if not run_batch(backend):
            execution.recover_expired(backend)
            time.sleep(_POLL_SECONDS)


def with_followers(backend: Backend, db: Connection, job_id: int) -> list[Job]:
    """Return a job, and then those that it has set off and that this process can run."""
    job = queue.get(db, job_id)
    return [job, *(each for each in queue.descendants(db, job.id) if _is_possible(backend, each))]


def is_awaited(job: Job, root_id: int | None) -> bool:
    """Tell whether to wait for a job.

    One that waits for a drive is left to itself, unless the user asked for that very job.
    """
    is_asked_for = root_id in {None, job.id} and not indexing.reads_facts(job)
    return job.is_running and (is_asked_for or not job.awaits_drive)


def cancel(db: Connection, job_id: int) -> None:
    """Stop a job. What is done stays, and the rest waits for a retry."""
    job = queue.get(db, job_id)
    if not job.is_running or job.kind == Kind.DELETION:
        raise ConflictError("Only a running job can be cancelled, and never a deletion.")
    queue.stop(db, job_id, State.CANCELLED)


def _is_possible(backend: Backend, job: Job) -> bool:
    return job.requires is None or job.requires in backend.methods
