"""These functions manage batches: short, repeatable pieces of a job, claimed under a lease."""

import itertools
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from lookalike.jobs import queue
from lookalike.jobs.queue import State
from lookalike.jobs.tables import batches, job_files, jobs
from lookalike.storage.locks import unless_locked

_RESUMED = {"note": "", "note_share": None, "not_before": 0, "awaits_drive": False}
_CRASH_REASON = "blame"  # Its key in stored payloads.
_FREE = {"holder": None, "lease_until": None, "published_at": 0}


class LeaseLostError(Exception):
    """The batch was cancelled or given to another worker, so its results are dropped."""


@dataclass(frozen=True)
class Batch:
    id: int
    job_id: int
    step: str
    payload: dict[str, Any]
    weight: int
    crashes: int
    holder: str

    @property
    def crash_reason(self) -> str | None:
        """Return the reason that an earlier attempt recorded in case its process died."""
        return self.payload.get(_CRASH_REASON)


_BATCH = batches.c["id", "job_id", "step", "payload", "weight", "crashes", "holder"]


def add(
    db: Connection,
    job_id: int,
    step: str,
    groups: Iterable[Sequence[Any]],
    *,
    deferred: bool = False,
) -> None:
    """Add a batch for each group of inputs. The job's total grows by the number of inputs.

    Deferred batches wait for `release`.
    """
    shared = {"job_id": job_id, "step": step, "deferred": deferred}
    rows: list[dict[str, Any]] = [
        shared | {"payload": {"items": inputs}, "weight": len(inputs)} for inputs in groups
    ]
    if rows:
        db.execute(insert(batches), rows)
        queue.change(db, job_id, total=jobs.c.total + sum(row["weight"] for row in rows))


def requeue(db: Connection, job_id: int, step: str, groups: Sequence[Sequence[Any]]) -> None:
    """Put a finishing batch's unfinished inputs at the back of the queue, as not yet done."""
    if count := sum(map(len, groups)):
        add(db, job_id, step, filter(None, groups))
        queue.change(db, job_id, total=jobs.c.total - count, done=jobs.c.done - count)


def release(db: Connection, job_id: int) -> None:
    of_job = update(batches).where(batches.c.job_id == job_id, batches.c.deferred)
    db.execute(of_job.values(deferred=False))


def reopen(db: Connection, job_id: int, closing_step: str) -> None:
    """Set a job running again, when it gets more work after it has ended or begun to close."""
    db.execute(delete(batches).where(batches.c.job_id == job_id, batches.c.step == closing_step))
    running = {"state": State.RUNNING, "finished_at": None, **_RESUMED}
    queue.change(db, job_id, closing_step=closing_step, **running)


def start_over(db: Connection, job_id: int, first_step: str, closing_step: str) -> None:
    """Run a job again from its first step. Batches that are under way lose their leases."""
    for table in (batches, job_files):
        db.execute(delete(table).where(table.c.job_id == job_id))
    reopen(db, job_id, closing_step)
    queue.change(db, job_id, total=0, done=0, done_at_start=0, tally={}, started_at=None)
    add(db, job_id, first_step, [[]])


def drop(db: Connection, job_id: int, step: str) -> None:
    """Take a step's batches out of a job, even those that are being worked on."""
    of_step = delete(batches).where(batches.c.job_id == job_id, batches.c.step == step)
    if weight := sum(db.scalars(of_step.returning(batches.c.weight))):
        queue.change(db, job_id, total=jobs.c.total - weight)


def set_crash_reason(db: Connection, batch: Batch, reason: str | None) -> None:
    """Record the reason to report for the batch's file if its process dies now."""
    payload = batch.payload | {_CRASH_REASON: reason}
    db.execute(update(batches).where(batches.c.id == batch.id).values(payload=payload))


def restart(db: Connection, planner: Batch) -> None:
    """Forget what an interrupted run of this planning batch had added."""
    db.execute(
        delete(batches).where(batches.c.job_id == planner.job_id, batches.c.id != planner.id)
    )
    queue.change(db, planner.job_id, total=0, done=0, done_at_start=0)


def ready(
    db: Connection, limit: int, offered: Collection[str], *conditions: ColumnElement[bool]
) -> list[int]:
    """Return the ids of the batches that should run next, in a process that offers these things."""
    runnable = select(jobs.c.id, jobs.c.priority).where(_is_runnable(offered))
    order = runnable.order_by(jobs.c.priority, jobs.c.served_at, jobs.c.id)
    free = select(batches.c.id).where(batches.c.holder.is_(None), ~batches.c.deferred, *conditions)
    ids: list[int] = []
    for _, equals in itertools.groupby(db.execute(order).all(), key=lambda job: job.priority):
        queues = [
            db.scalars(free.where(batches.c.job_id == job.id).order_by("id").limit(limit)).all()
            for job in equals
        ]
        ids += filter(None, itertools.chain(*itertools.zip_longest(*queues)))
        if len(ids) >= limit:
            break
    return ids[:limit]


def length(db: Connection) -> int:
    running = select(jobs.c.id).where(jobs.c.state == State.RUNNING)
    return db.scalar(select(func.count()).where(batches.c.job_id.in_(running))) or 0


def claim(
    db: Connection, batch_id: int, holder: str, seconds: float, offered: Collection[str]
) -> Batch | None:
    """Lease a batch, or return None if it is done, held or no longer wanted.

    A second delivery of its id therefore does no harm.
    """
    wanted = select(jobs.c.id).where(jobs.c.id == batches.c.job_id, _is_runnable(offered)).exists()
    free = unless_locked(batches, batches.c.id == batch_id, batches.c.holder.is_(None), wanted)
    claiming = update(batches).where(free).values(holder=holder, lease_until=time.time() + seconds)
    if (row := db.execute(claiming.returning(*_BATCH)).first()) is None:
        return None
    queue.note_served(db, row.job_id, is_claim=True)
    return Batch(*row)


def renew(db: Connection, batch: Batch, seconds: float) -> None:
    renewal = update(batches).where(_is_held(batch)).values(lease_until=time.time() + seconds)
    if not db.execute(renewal).rowcount:
        raise LeaseLostError


def complete(db: Connection, batch: Batch) -> None:
    db.execute(delete(batches).where(batches.c.id == batch.id))
    done = jobs.c.done + batch.weight
    queue.change(db, batch.job_id, done=done, **_RESUMED)
    close_if_idle(db, batch.job_id)


def close_if_idle(db: Connection, job_id: int) -> None:
    if db.scalar(select(batches.c.id).where(batches.c.job_id == job_id).limit(1)):
        return
    if step := db.scalar(select(jobs.c.closing_step).where(jobs.c.id == job_id)):
        db.execute(insert(batches).values(job_id=job_id, step=step, payload={}, weight=0))
        queue.change(db, job_id, closing_step=None)
    else:
        queue.end(db, job_id, State.DONE, queue.get(db, job_id).params.get("remark", ""))


def postpone(db: Connection, batch: Batch, seconds: float, reason: str, *, for_drive: bool) -> None:
    """Hand the batch back, and pause its whole job."""
    db.execute(update(batches).where(batches.c.id == batch.id).values(_FREE))
    waiting = {"not_before": time.time() + seconds, "note": reason, "awaits_drive": for_drive}
    queue.change(db, batch.job_id, note_share=None, started_at=None, **waiting)


def held_by(process: str) -> ColumnElement[bool]:
    return batches.c.holder.startswith(f"{process}/", autoescape=True)


def with_id(batch_id: int) -> ColumnElement[bool]:
    return batches.c.id == batch_id


def published_before(moment: float) -> ColumnElement[bool]:
    return batches.c.published_at <= moment


def note_published(db: Connection, ids: Collection[int]) -> None:
    is_wanted = unless_locked(batches, batches.c.id.in_(ids))
    db.execute(update(batches).where(is_wanted).values(published_at=time.time()))


def expired() -> ColumnElement[bool]:
    return batches.c.lease_until < time.time()


def any_held(db: Connection, condition: ColumnElement[bool]) -> bool:
    return db.scalar(select(batches.c.id).where(_is_leased(), condition).limit(1)) is not None


def hand_back(db: Connection, condition: ColumnElement[bool]) -> None:
    """Free batches that were interrupted, without counting a crash against them."""
    db.execute(update(batches).where(_is_leased(), condition).values(_FREE))


def recover(db: Connection, condition: ColumnElement[bool]) -> bool:
    """Free batches whose process died, and tell whether there were any.

    Their inputs are retried singly, to find any at fault.
    """
    held = db.execute(select(*_BATCH).where(_is_leased(), condition)).all()
    for row in held:
        is_batch = batches.c.id == row.id
        if len(inputs := row.payload.get("items", ())) > 1:
            db.execute(delete(batches).where(is_batch))
            shared = {"job_id": row.job_id, "step": row.step, "weight": 1}
            db.execute(insert(batches), [{**shared, "payload": {"items": [one]}} for one in inputs])
        else:
            db.execute(update(batches).where(is_batch).values(**_FREE, crashes=row.crashes + 1))
    return bool(held)


def _is_runnable(offered: Collection[str]) -> ColumnElement[bool]:
    is_possible = jobs.c.requires.is_(None) | jobs.c.requires.in_(offered)
    return (jobs.c.state == State.RUNNING) & (jobs.c.not_before <= time.time()) & is_possible


def _is_leased() -> ColumnElement[bool]:
    return batches.c.lease_until > 0


def _is_held(batch: Batch) -> ColumnElement[bool]:
    return (batches.c.id == batch.id) & (batches.c.holder == batch.holder)
