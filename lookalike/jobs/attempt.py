"""A step of a job is a function that is given an `Attempt`."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NoReturn, TypeVar

from sqlalchemy import Connection

from lookalike.errors import LookalikeError
from lookalike.jobs import batches, job_cache, queue
from lookalike.jobs.batches import Batch
from lookalike.jobs.queue import Job
from lookalike.storage import locks
from lookalike.storage.backend import Backend
from lookalike.storage.locks import Lock

MAX_CRASHES = 3
_SECONDS_BETWEEN_NOTES = 0.3

T = TypeVar("T")


class LockScope(Enum):
    """A LockScope is the lock that a batch's transaction takes."""

    JOB = auto()
    """It may change its job's progress, and add contents and features."""
    COLLECTION = auto()
    """It may also change its job's collection, but free no content."""
    GLOBAL = auto()


@dataclass
class Attempt:
    """An Attempt is one run of one batch. A step ends with exactly one `finishing` block."""

    backend: Backend
    batch: Batch
    job: Job
    then: Sequence[Callable[[Connection, Job], None]] = ()
    _noted_at: float = 0

    @property
    def collection_id(self) -> int:
        """Return the job's collection, for a kind of job that always has one."""
        if self.job.collection_id is None:
            raise ValueError(f"Job {self.job.id} has no collection.")
        return self.job.collection_id

    @property
    def inputs(self) -> list[Any]:
        return list(self.batch.payload["items"])

    @property
    def is_last_try(self) -> bool:
        return self.batch.crashes == MAX_CRASHES - 1

    def cached(self, load: Callable[[], T], version: object = None) -> T:
        """Return what `load` gives, and keep it for the job's next batches in this process.

        A job has one such value. It is loaded again if `version` has changed.
        """
        return job_cache.get(self.backend, self.job.id, version, load)

    def fail_for_crashing(self) -> NoReturn:
        raise LookalikeError(
            f"Its process died {self.batch.crashes} times; the log may say why. Nothing is lost."
        )

    def set_crash_reason(self, reason: str | None) -> None:
        """Record why the batch's file would be at fault if the process died now; None clears it."""
        with self.writing(LockScope.JOB) as db:
            batches.set_crash_reason(db, self.batch, reason)

    @contextmanager
    def writing(self, lock: LockScope = LockScope.GLOBAL) -> Iterator[Connection]:
        """Yield a transaction, or raise LeaseLostError if this attempt has lost its lease."""
        with self.backend.writing(shared=lock != LockScope.GLOBAL) as db:
            batches.renew(db, self.batch, self.backend.settings.lease_seconds)
            if lock == LockScope.COLLECTION:
                self.lock_collection(db)
            yield db

    @contextmanager
    def finishing(self, lock: LockScope = LockScope.GLOBAL) -> Iterator[Connection]:
        """Yield the last transaction, which also ends the batch, so that results count once."""
        with self.writing(lock) as db:
            yield db
            for follow_up in self.then:
                follow_up(db, self.job)
            batches.complete(db, self.batch)

    def lock_collection(self, db: Connection) -> None:
        """Widen a transaction that has so far only added contents and features."""
        locks.take(db, Lock.COLLECTION, self.job.collection_id or 0)

    def remark(self, note: str) -> None:
        """Set the note that the job will show once it is done."""
        with self.writing(LockScope.JOB) as db:
            queue.change(db, self.job.id, params=self.job.params | {"remark": note})

    def progress(self, note: str, done: int = 0, total: int = 0) -> None:
        if not done or time.monotonic() > self._noted_at + _SECONDS_BETWEEN_NOTES:
            self._noted_at = time.monotonic()
            with self.writing(LockScope.JOB) as db:
                share = done / total if total else None
                queue.change(db, self.job.id, note=note, note_share=share)


@dataclass(frozen=True)
class Step:
    run: Callable[[Attempt], None]
    give_up: Callable[[Attempt], None] = Attempt.fail_for_crashing
    """Takes its place for a batch that has crashed too often."""
    then: Sequence[Callable[[Connection, Job], None]] = ()
    """These run in the step's last transaction, for features that the step knows nothing of."""
