"""These functions start, list, stop and retry jobs."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, column, insert, select, table, update

from lookalike.errors import ConflictError, NotFoundError
from lookalike.jobs.tables import batches, job_parents, jobs
from lookalike.storage.columns import is_id
from lookalike.storage.database import insert_new
from lookalike.storage.locks import unless_locked

SILENCE_SECONDS = 6
"""A job that no process has attended to for this long is not being worked on."""


class State(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Priority(IntEnum):
    """A lower priority goes first, and jobs of one priority take turns."""

    NORMAL = 0
    SLOW = 1
    LAST = 2


@dataclass(frozen=True)
class Job:
    id: int
    collection_id: int | None
    """The collection that it is deleted with. None if it serves several."""
    kind: str
    title: str
    params: dict[str, Any]
    requires: str | None
    state: str
    total: int
    done: int
    tally: dict[str, int]
    note: str
    """What it is doing or waiting for, why it failed, or a closing remark."""
    note_share: float | None
    not_before: float
    awaits_drive: bool
    """Whether it is held up by files that are offline, which may last for good."""
    served_at: float
    created_at: float
    started_at: float | None
    done_at_start: int
    finished_at: float | None
    collection: str | None

    @property
    def is_running(self) -> bool:
        return self.state == State.RUNNING

    @property
    def is_held_up(self) -> bool:
        """Tell whether it waits for something, such as a drive or disk space; `note` says what."""
        return self.is_running and self.not_before > 0 and bool(self.note)

    @property
    def waiting(self) -> bool:
        """Tell whether it is unfinished but idle: held up, queued, or without a worker."""
        is_unattended = self.started_at is None or self.served_at < time.time() - SILENCE_SECONDS
        return self.is_running and (self.is_held_up or is_unattended)

    @property
    def rate(self) -> float | None:
        """Return how many inputs it has done a second, since it last started or resumed."""
        if self.waiting or self.started_at is None or self.done <= self.done_at_start:
            return None
        seconds = (self.finished_at or time.time()) - self.started_at
        return (self.done - self.done_at_start) / max(seconds, 0.001)

    @property
    def seconds_left(self) -> float | None:
        rate = self.rate
        return max(self.total - self.done, 0) / rate if rate and self.is_running else None


_collections = table("collections", column("id"), column("name"))
_JOBS = select(
    *(jobs.c[field.name] for field in fields(Job)[:-1]), _collections.c.name.label("collection")
).select_from(jobs.outerjoin(_collections, _collections.c.id == jobs.c.collection_id))


def start(
    db: Connection,
    collection_id: int | None,
    kind: str,
    title: str,
    params: dict[str, Any],
    *,
    first_step: str | None = None,
    closing_step: str | None = None,
    priority: Priority = Priority.NORMAL,
    requires: str | None = None,
) -> int:
    """Start a job, and return its id. `closing_step` runs once all other batches are done.

    Only a process that offers what the job `requires` will work on it.
    """
    row = {"collection_id": collection_id, "kind": kind, "title": title, "params": params}
    row |= {
        "closing_step": closing_step,
        "state": State.RUNNING,
        "priority": priority,
        "requires": requires,
    }
    job_id: int = db.execute(insert(jobs).values(row).returning(jobs.c.id)).scalar_one()
    if first_step:
        db.execute(insert(batches).values(job_id=job_id, step=first_step, payload={}, weight=0))
    return job_id


def get(db: Connection, job_id: int) -> Job:
    if is_id(job_id) and (found := newest(db, jobs.c.id == job_id)):
        return found[0]
    raise NotFoundError(f"There is no job {job_id}.")


def newest(db: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Job]:
    query = _JOBS.where(*conditions).order_by(jobs.c.id.desc()).limit(limit)
    return [Job(**row) for row in db.execute(query).mappings()]


def of_kind(
    db: Connection, kind: str, collection_id: int | None = None, limit: int | None = None
) -> list[Job]:
    is_alive = jobs.c.collection_id.is_(None) | _collections.c.name.is_not(None)
    return newest(db, jobs.c.kind == kind, *(_of(collection_id) or [is_alive]), limit=limit)


def latest(db: Connection, kind: str, collection_id: int) -> Job | None:
    return next(iter(of_kind(db, kind, collection_id, limit=1)), None)


def running(db: Connection, collection_id: int | None = None) -> list[Job]:
    return newest(db, jobs.c.state == State.RUNNING, *_of(collection_id))


def recent(
    db: Connection, collection_id: int | None = None, limit: int = 20, before: int | None = None
) -> list[Job]:
    """Return the running jobs, then the latest others; with `before`, only earlier others."""
    ended = [jobs.c.state != State.RUNNING, *_of(collection_id)]
    if before is None:
        return running(db, collection_id) + newest(db, *ended, limit=limit)
    return newest(db, *ended, jobs.c.id < before, limit=limit) if is_id(before) else []


def _of(collection_id: int | None) -> list[ColumnElement[bool]]:
    return [jobs.c.collection_id == collection_id] if collection_id else []


def add_children(db: Connection, parent: Job | None, ids: Iterable[int]) -> None:
    """Record that a job has set these others off, so that whoever waits for it waits for them."""
    insert_new(
        db, job_parents, [{"parent_id": parent.id, "job_id": id} for id in ids] if parent else []
    )


def descendants(db: Connection, job_id: int) -> list[Job]:
    """Return the jobs that this one has set off, and that those have, in the order of their ids."""
    children = select(job_parents.c.job_id)
    found = children.where(job_parents.c.parent_id == job_id).cte(recursive=True)
    found = found.union(children.join(found, job_parents.c.parent_id == found.c.job_id))
    return newest(db, jobs.c.id.in_(select(found)))[::-1]


def change(db: Connection, job_id: int, **values: Any) -> None:
    db.execute(update(jobs).where(jobs.c.id == job_id).values(**values))


def note_served(db: Connection, job_id: int, *, is_claim: bool = False) -> None:
    now, update_job = time.time(), update(jobs).where(unless_locked(jobs, jobs.c.id == job_id))
    if is_claim:  # A pause is no part of the rate.
        is_starting = jobs.c.started_at.is_(None) | (jobs.c.served_at < now - SILENCE_SECONDS)
        db.execute(update_job.where(is_starting).values(started_at=now, done_at_start=jobs.c.done))
    db.execute(update_job.values(served_at=now))


def end(db: Connection, job_id: int, state: State, note: str = "") -> None:
    """Give a job its final state and note."""
    change(
        db,
        job_id,
        state=state,
        note=note,
        note_share=None,
        finished_at=time.time(),
        awaits_drive=False,
    )


def stop(db: Connection, job_id: int, state: State, note: str = "") -> None:
    end(db, job_id, state, note)
    held = update(batches).where(batches.c.job_id == job_id, batches.c.holder.is_not(None))
    db.execute(held.values(holder=None, lease_until=None, crashes=0, published_at=0))


def retry(db: Connection, job_id: int) -> None:
    if get(db, job_id).state not in {State.FAILED, State.CANCELLED}:
        raise ConflictError("Only a job that failed or was cancelled can be retried.")
    afresh = {"note": "", "not_before": 0, "started_at": None, "finished_at": None}
    change(db, job_id, state=State.RUNNING, **afresh)
