"""These functions delete jobs that have ended, by age or at the owner's request."""

from collections import defaultdict

from sqlalchemy import Connection, delete

from lookalike.errors import ConflictError
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import LEFT_OUT
from lookalike.jobs.queue import Job, State
from lookalike.jobs.tables import job_files, jobs
from lookalike.library import holds, sources
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

JOBS_KEPT = 50
SKIPPED_LISTS_KEPT = 3
_HOLDS_AT_ONCE = 1000
_ROUTINE = [kind for kind in Kind if kind not in {Kind.AUDIT, Kind.EVALUATION, Kind.MATCHING}]


def prune(db: Connection, collection_id: int) -> None:
    """Delete a collection's old jobs, except those with results and any that hold uploads."""
    is_routine = jobs.c.collection_id == collection_id, jobs.c.kind.in_(_ROUTINE)
    latest = queue.newest(db, *is_routine)
    old = [
        job.id for job in latest[JOBS_KEPT:] if not job.is_running and not _holds_uploads(db, job)
    ]
    # Each scan lists the same sidecars and videos again.
    scans = defaultdict(list)
    for job in latest[:JOBS_KEPT]:
        if job.kind == Kind.IMPORT and any(map(job.tally.get, LEFT_OUT)):
            scans[job.params["source"]].append(job)
    superseded = [
        job.id
        for source in sources.of_collection(db, collection_id)
        for job in scans[source.id][SKIPPED_LISTS_KEPT:]
        if source.can_rescan and job.state == State.DONE
    ]
    is_skipped = job_files.c.outcome.in_(LEFT_OUT)
    db.execute(delete(job_files).where(job_files.c.job_id.in_(superseded), is_skipped))
    for ids in in_chunks(old):
        db.execute(delete(jobs).where(jobs.c.id.in_(ids)))


def discard(backend: Backend, job_id: int) -> None:
    with backend.writing() as db:
        job = queue.get(db, job_id)
        if job.is_running or (job.kind == Kind.DELETION and job.state != State.DONE):
            raise ConflictError("Only a job that has ended can be discarded.")
        delete_job(backend, db, job)


def delete_job(backend: Backend, db: Connection, job: Job) -> None:
    """Delete a job, with the uploads that it has yet to read."""
    while names := holds.names(db, job.id, _HOLDS_AT_ONCE):
        holds.release(backend, db, job.id, names)
    db.execute(delete(jobs).where(jobs.c.id == job.id))
    if archive := job.params.get("archive"):
        (backend.incoming / archive).unlink(missing_ok=True)


def _holds_uploads(db: Connection, job: Job) -> bool:
    if job.state == State.DONE:
        return False
    return "archive" in job.params or bool(holds.names(db, job.id, 1))
