"""These functions record what a job did with each file. Unchanged files are only counted."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, func, select

from lookalike.jobs import queue
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.tables import job_files, jobs
from lookalike.storage.database import in_chunks, insert_or_update


def record(db: Connection, job_id: int, outcomes: Sequence[FileOutcome]) -> None:
    if outcomes:
        insert_or_update(db, job_files, [{"job_id": job_id, **vars(each)} for each in outcomes])
        add_to_tally(db, job_id, Counter(each.outcome.value for each in outcomes))


def withdraw(db: Connection, job_id: int, outcome: Outcome, paths: Iterable[str]) -> list[str]:
    """Delete the entries of those paths that had this outcome, and return the paths."""
    deletion = delete(job_files).where(job_files.c.job_id == job_id, job_files.c.outcome == outcome)
    chunks = (deletion.where(job_files.c.path.in_(chunk)) for chunk in in_chunks(paths))
    deleted = [path for each in chunks for path in db.scalars(each.returning(job_files.c.path))]
    if deleted:
        add_to_tally(db, job_id, Counter({outcome.value: -len(deleted)}))
    return deleted


def count_rest_as_unchanged(db: Connection, job_id: int, offered: int) -> None:
    is_offered = job_files.c.job_id == job_id, job_files.c.outcome.is_distinct_from(Outcome.GONE)
    listed = db.scalar(select(func.count()).where(*is_offered)) or 0
    if (rest := offered - listed) > 0:
        add_to_tally(db, job_id, Counter({Outcome.UNCHANGED.value: rest}))
        count_as_done(db, job_id, rest)


def add_to_tally(db: Connection, job_id: int, counts: Counter[str]) -> None:
    tally = db.scalar(select(jobs.c.tally).where(jobs.c.id == job_id))
    queue.change(db, job_id, tally=dict(Counter(tally) + counts))


def paths_among(db: Connection, job_id: int, paths: Sequence[str]) -> set[str]:
    query = select(job_files.c.path).where(job_files.c.job_id == job_id)
    return set(db.scalars(query.where(job_files.c.path.in_(paths))))


def pending_paths(db: Connection, job_id: int) -> set[str]:
    """Return the paths of the queued files that have no outcome yet."""
    is_pending = job_files.c.job_id == job_id, job_files.c.outcome.is_(None)
    return set(db.scalars(select(job_files.c.path).where(*is_pending)))


def outcomes(
    db: Connection, job_id: int, outcome: Outcome, limit: int, after: str = ""
) -> list[FileOutcome]:
    query = select(job_files.c.path, job_files.c.detail).where(
        job_files.c.job_id == job_id, job_files.c.outcome == outcome, job_files.c.path > after
    )
    rows = db.execute(query.order_by(job_files.c.path).limit(limit))
    return [FileOutcome(path, outcome, detail) for path, detail in rows]


def count_as_done(db: Connection, job_id: int, count: int) -> None:
    """Count files that took no work as done, without raising the job's rate."""
    counters = {name: jobs.c[name] + count for name in ("total", "done", "done_at_start")}
    queue.change(db, job_id, **counters)
