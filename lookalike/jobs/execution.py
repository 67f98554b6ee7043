"""Running a batch, in whichever process a runner has chosen."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from lookalike.catalog import Catalog
from lookalike.catalog.faults import storage_fault
from lookalike.catalog.names import to_text
from lookalike.catalog.schema import batches
from lookalike.errors import LookalikeError, TryLaterError
from lookalike.jobs import (
    deletion,
    duplicates,
    evaluations,
    indexing,
    queue,
    records,
    scanning,
    source_removal,
    taking_in,
)
from lookalike.jobs.queue import LeaseLostError
from lookalike.jobs.records import State
from lookalike.jobs.run import MAX_CRASHES, Run

PAUSE_SECONDS = 2

STEPS: dict[str, Callable[[Run], None]] = {
    "scan": scanning.scan,
    "read": taking_in.read,
    "close import": taking_in.close,
    "plan index": indexing.plan,
    "describe": indexing.describe,
    "close index": indexing.close,
    "find duplicates": duplicates.find,
    "plan evaluation": evaluations.plan,
    "measure": evaluations.measure,
    "report": evaluations.report,
    "delete": deletion.delete_some,
    "remove source": source_removal.remove_some,
}
_GIVING_UP: dict[str, Callable[[Run], None]] = {
    "read": taking_in.give_up,
    "describe": indexing.give_up,
}

log = logging.getLogger(__name__)


def process_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def run_batch(catalog: Catalog, batch_id: int | None = None) -> bool:
    """Run that batch, or else the next one. False if there was none to claim."""
    holder = f"{process_name()}/{secrets.token_hex(4)}"
    with catalog.writing() as db:
        ids = queue.ready(db, 1) if batch_id is None else [batch_id]
        batch = queue.claim(db, ids[0], holder, catalog.settings.lease_seconds) if ids else None
        if batch is None:
            return False
        run = Run(catalog, batch, records.get(db, batch.job_id))
    with _keeping_lease(run), suppress(LeaseLostError):
        attempt(run)
    return True


def drain(catalog: Catalog, job_id: int | None = None) -> None:
    """Work in this process until that job and its followers have ended; by default, every job."""
    indexing.redo_damaged(catalog)
    while True:
        with catalog.reading() as db:
            awaited = records.with_followers(db, job_id) if job_id else records.running(db)
        if not any(job.is_running for job in awaited):
            return
        if not run_batch(catalog):
            recover_expired(catalog)
            time.sleep(0.1)


def recover_expired(catalog: Catalog) -> None:
    with catalog.reading() as db:
        if not queue.any_held(db, queue.expired()):
            return
    with catalog.writing() as db:
        queue.recover(db, queue.expired())


def attempt(run: Run) -> None:
    """Run the step, and turn any failure into a wait or the end of the job. No file pays for it."""
    batch = run.batch
    try:
        if batch.crashes < MAX_CRASHES:
            STEPS[batch.step](run)
        else:
            _GIVING_UP.get(batch.step, Run.fail_for_crashing)(run)
    except LeaseLostError:
        raise
    except Exception as error:
        if reason := str(error) if isinstance(error, TryLaterError) else storage_fault(error):
            _insist(run, lambda db: queue.postpone(db, batch, PAUSE_SECONDS, reason))
        elif isinstance(error, MemoryError):
            _insist(run, lambda db: queue.recover(db, batches.c.id == batch.id))
        else:
            message = _explain(error)
            _insist(run, lambda db: records.stop(db, batch.job_id, State.FAILED, message))
            if not isinstance(error, LookalikeError | OSError):
                log.exception("A batch of job %d failed", batch.job_id)


def _explain(error: Exception) -> str:
    if isinstance(error, LookalikeError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f" at {to_text(os.fsdecode(error.filename))}" if error.filename else ""
        return f"{error.strerror}{where}. Nothing is lost: mend that, then retry."
    return f"Lookalike failed with {type(error).__name__}; the log says more. Nothing is lost."


def _insist(run: Run, write: Callable[[Connection], None]) -> None:
    """Left to expire on a full disk, the lease would count as a crash against sound files."""
    while True:
        with suppress(OperationalError):
            with run.writing() as db:
                write(db)
            return
        time.sleep(PAUSE_SECONDS)


@contextmanager
def _keeping_lease(run: Run) -> Iterator[None]:
    over = threading.Event()
    interval = min(run.catalog.settings.lease_seconds, records.SILENCE_SECONDS) / 3

    def renew() -> None:
        with suppress(LeaseLostError):
            while not over.wait(interval):
                with suppress(OperationalError), run.writing() as db:
                    records.change(db, run.job.id, served_at=time.time())

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        with run.catalog.writing() as db:
            queue.hand_back(db, batches.c.holder == run.batch.holder)
        raise
    finally:
        over.set()
