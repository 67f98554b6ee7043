"""A job's account of its files. Those that a scan finds unchanged are only counted."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, func, select

from lookalike.jobs import queue
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.tables import job_files, jobs
from lookalike.storage.database import in_chunks, upsert


def record(db: Connection, job_id: int, outcomes: Sequence[FileOutcome]) -> None:
    if not outcomes:
        return
    statement = upsert(db, job_files)
    changing = {name: statement.excluded[name] for name in ("outcome", "detail")}
    db.execute(
        statement.on_conflict_do_update(index_elements=["job_id", "path"], set_=changing),
        [{"job_id": job_id, **vars(each)} for each in outcomes],
    )
    add_to_tally(db, job_id, Counter(each.outcome.value for each in outcomes))


def withdraw(db: Connection, job_id: int, outcome: Outcome, paths: Iterable[str]) -> list[str]:
    """Strike out those of the paths that had this outcome, and return them."""
    own = delete(job_files).where(job_files.c.job_id == job_id, job_files.c.outcome == outcome)
    struck = [
        path
        for chunk in in_chunks(paths)
        for path in db.scalars(own.where(job_files.c.path.in_(chunk)).returning(job_files.c.path))
    ]
    if struck:
        add_to_tally(db, job_id, Counter({outcome.value: -len(struck)}))
    return struck


def count_rest_as_unchanged(db: Connection, job_id: int, offered: int) -> None:
    own = job_files.c.job_id == job_id, job_files.c.outcome.is_distinct_from(Outcome.GONE)
    listed = db.scalar(select(func.count()).where(*own)) or 0
    if (rest := offered - listed) > 0:
        add_to_tally(db, job_id, Counter({Outcome.UNCHANGED.value: rest}))
        settle(db, job_id, rest)


def add_to_tally(db: Connection, job_id: int, counts: Counter[str]) -> None:
    tally = db.scalar(select(jobs.c.tally).where(jobs.c.id == job_id))
    queue.change(db, job_id, tally=dict(Counter(tally) + counts))


def paths_among(db: Connection, job_id: int, paths: Sequence[str]) -> set[str]:
    own = select(job_files.c.path).where(job_files.c.job_id == job_id)
    return set(db.scalars(own.where(job_files.c.path.in_(paths))))


def unsettled(db: Connection, job_id: int) -> set[str]:
    """Return the paths of the queued files that have no outcome yet."""
    own = job_files.c.job_id == job_id, job_files.c.outcome.is_(None)
    return set(db.scalars(select(job_files.c.path).where(*own)))


def outcomes(
    db: Connection, job_id: int, outcome: Outcome, limit: int, after: str = ""
) -> list[FileOutcome]:
    query = select(job_files.c.path, job_files.c.detail).where(
        job_files.c.job_id == job_id, job_files.c.outcome == outcome, job_files.c.path > after
    )
    rows = db.execute(query.order_by(job_files.c.path).limit(limit))
    return [FileOutcome(path, outcome, detail) for path, detail in rows]


def settle(db: Connection, job_id: int, count: int) -> None:
    """For files that took no work, and so must not flatter the rate."""
    counters = {name: jobs.c[name] + count for name in ("total", "done", "done_at_start")}
    queue.change(db, job_id, **counters)
