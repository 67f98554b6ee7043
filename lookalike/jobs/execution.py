"""This module runs a batch, in whichever process a runner has chosen."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from lookalike.errors import LookalikeError, OfflineError, TryLaterError
from lookalike.jobs import batches, job_cache, queue
from lookalike.jobs.attempt import MAX_CRASHES, Attempt, Step
from lookalike.jobs.batches import LeaseLostError
from lookalike.jobs.queue import State
from lookalike.storage.backend import Backend
from lookalike.storage.faults import storage_fault
from lookalike.storage.names import to_text

PAUSE_SECONDS = 2
_MAX_CLAIMS_TRIED = 8
"""Other processes may be claiming the next few batches at this very moment."""

log = logging.getLogger(__name__)


def process_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def run_batch(
    backend: Backend, steps: Mapping[str, Step], offered: Collection[str], batch_id: int | None
) -> bool:
    """Run that batch, or else the next one. Return False if there was none to claim."""
    holder, seconds = f"{process_name()}/{secrets.token_hex(4)}", backend.settings.lease_seconds
    with backend.writing(shared=True) as db:
        ids = batches.ready(db, _MAX_CLAIMS_TRIED, offered) if batch_id is None else [batch_id]
        claims = (batches.claim(db, each, holder, seconds, offered) for each in ids)
        if (batch := next(filter(None, claims), None)) is None:
            return False
        step = steps[batch.step]
        attempt = Attempt(backend, batch, queue.get(db, batch.job_id), step.then)
        cached = job_cache.job_ids(backend)
        ended = cached and cached - {job.id for job in queue.running(db)}
    try:
        with _keeping_lease(attempt), suppress(LeaseLostError):
            job_cache.drop(backend, ended)
            run_step(step, attempt)
    finally:
        job_cache.expire_later(backend, batch.job_id)
    return True


def recover_expired(backend: Backend) -> None:
    with backend.reading() as db:
        if not batches.any_held(db, batches.expired()):
            return
    with backend.writing() as db:
        batches.recover(db, batches.expired())


def run_step(step: Step, attempt: Attempt) -> None:
    """Run a step, and turn any failure into a wait, a retry or the end of the job."""
    batch = attempt.batch
    try:
        (step.run if batch.crashes < MAX_CRASHES else step.give_up)(attempt)
    except LeaseLostError:
        raise
    except Exception as error:
        if reason := str(error) if isinstance(error, TryLaterError) else storage_fault(error):
            postpone = partial(batches.postpone, for_drive=isinstance(error, OfflineError))
            _write_when_possible(attempt, lambda db: postpone(db, batch, PAUSE_SECONDS, reason))
        elif isinstance(error, MemoryError):
            _write_when_possible(attempt, lambda db: batches.recover(db, batches.with_id(batch.id)))
        else:
            message = _explain(error)
            _write_when_possible(
                attempt, lambda db: queue.stop(db, batch.job_id, State.FAILED, message)
            )
            if not isinstance(error, LookalikeError | OSError):
                log.exception("A batch of job %d failed", batch.job_id)


def _explain(error: Exception) -> str:
    if isinstance(error, LookalikeError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f" at {to_text(os.fsdecode(error.filename))}" if error.filename else ""
        return f"{error.strerror}{where}. Nothing is lost: fix that, then retry."
    return f"Lookalike failed with {type(error).__name__}; the log says more. Nothing is lost."


def _write_when_possible(attempt: Attempt, write: Callable[[Connection], object]) -> None:
    """Retry a write until the database accepts it.

    Left to expire on a full disk, the lease would count as a crash against sound files.
    """
    while True:
        with suppress(OperationalError):
            with attempt.writing() as db:
                write(db)
            return
        time.sleep(PAUSE_SECONDS)


@contextmanager
def _keeping_lease(attempt: Attempt) -> Iterator[None]:
    over = threading.Event()
    seconds = attempt.backend.settings.lease_seconds
    interval = min(seconds, queue.SILENCE_SECONDS) / 3

    def renew() -> None:
        with suppress(LeaseLostError):
            while not over.wait(interval):
                with suppress(OperationalError), attempt.backend.writing(None) as db:
                    batches.renew(db, attempt.batch, seconds)
                    queue.note_served(db, attempt.job.id)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        with attempt.backend.writing() as db:
            batches.hand_back(
                db, batches.held_by(process_name()) & batches.with_id(attempt.batch.id)
            )
        raise
    finally:
        over.set()
