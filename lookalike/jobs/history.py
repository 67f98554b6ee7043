"""Jobs that have ended: how long they stay, and discarding them."""

from collections import defaultdict

from sqlalchemy import Connection, Select, delete, select

from lookalike.catalog import Catalog, membership, sources
from lookalike.catalog.database import in_chunks
from lookalike.catalog.schema import job_files, jobs
from lookalike.errors import ConflictError
from lookalike.importing.found import Outcome
from lookalike.jobs import records
from lookalike.jobs.records import Job, Kind, State

JOBS_KEPT = 50
SKIPPED_LISTS_KEPT = 3
_ROUTINE = (Kind.IMPORT, Kind.INDEX, Kind.DELETION)


def prune(db: Connection, collection_id: int) -> None:
    """Evaluations stay, and so does any job that still holds uploads."""
    own = jobs.c.collection_id == collection_id, jobs.c.kind.in_(_ROUTINE)
    every = records.newest(db, *own)
    old = [
        job.id for job in every[JOBS_KEPT:] if not job.is_running and not _holds_uploads(db, job)
    ]
    # Each scan lists the same sidecars and videos again.
    scans = defaultdict(list)
    for job in every[:JOBS_KEPT]:
        if job.kind == Kind.IMPORT and job.tally.get(Outcome.SKIPPED):
            scans[job.params["source"]].append(job)
    superseded = [
        job.id
        for source in sources.of_collection(db, collection_id)
        for job in scans[source.id][SKIPPED_LISTS_KEPT:]
        if source.can_rescan and job.state == State.DONE
    ]
    is_skipped = job_files.c.outcome == Outcome.SKIPPED
    db.execute(delete(job_files).where(job_files.c.job_id.in_(superseded), is_skipped))
    for ids in in_chunks(old):
        db.execute(delete(jobs).where(jobs.c.id.in_(ids)))


def discard(catalog: Catalog, job_id: int) -> None:
    with catalog.writing() as db:
        job = records.get(db, job_id)
        if job.is_running or (job.kind == Kind.DELETION and job.state != State.DONE):
            raise ConflictError("Only a job that has ended can be discarded.")
        delete_job(catalog, db, job)


def delete_job(catalog: Catalog, db: Connection, job: Job) -> None:
    """With the uploads that it has yet to read."""
    waiting = db.scalars(_waiting_uploads(job)).all()
    db.execute(delete(jobs).where(jobs.c.id == job.id))
    for hashes in in_chunks(filter(None, waiting)):
        membership.free_originals(catalog, db, hashes)
    if archive := job.params.get("archive"):
        (catalog.incoming / archive).unlink(missing_ok=True)


def _holds_uploads(db: Connection, job: Job) -> bool:
    if job.state == State.DONE:
        return False
    return "archive" in job.params or db.scalar(_waiting_uploads(job).limit(1)) is not None


def _waiting_uploads(job: Job) -> Select[str]:
    own = job_files.c.job_id == job.id, job_files.c.stored_hash.is_not(None)
    return select(job_files.c.stored_hash).where(*own)
