"""This module reports whether work is getting done, and if not, why."""

import shutil
import time
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from lookalike.jobs import batches
from lookalike.jobs.tables import workers
from lookalike.storage.backend import Backend
from lookalike.storage.cache import CacheCounts
from lookalike.storage.database import insert_or_update
from lookalike.storage.faults import DISK_FULL

HEARTBEAT_SECONDS = 2
_SILENCE_SECONDS = 4 * HEARTBEAT_SECONDS
_LOW_DISK_BYTES = 2**20
NO_WORKER = "No worker is running, so jobs will wait. Start one with: lookalike worker"
REDIS_DOWN = "Redis doesn't answer. Search still works, and jobs carry on once it is back."


@dataclass(frozen=True)
class Worker:
    name: str
    processes: int


@dataclass(frozen=True)
class Health:
    runner: str
    workers: list[Worker]
    queue_length: int
    """Batches that are waiting or being worked on."""
    cache: CacheCounts | None
    problems: list[str]


def announce(db: Connection, worker: Worker) -> None:
    insert_or_update(db, workers, [vars(worker) | {"seen_at": time.time()}])
    db.execute(delete(workers).where(workers.c.seen_at < time.time() - 3600))


def sign_off(db: Connection, worker: Worker) -> None:
    db.execute(delete(workers).where(workers.c.name == worker.name))


def live_workers(db: Connection) -> list[Worker]:
    heard = workers.c.seen_at > time.time() - _SILENCE_SECONDS
    query = select(workers.c.name, workers.c.processes).where(heard).order_by(workers.c.name)
    return [Worker(*row) for row in db.execute(query)]


def examine(backend: Backend) -> Health:
    uses_celery = backend.settings.redis_url is not None
    with backend.reading() as db:
        length = batches.length(db)
        live = live_workers(db) if uses_celery else [Worker("local", backend.settings.workers)]
    cache = backend.cache.counts()
    checks = {
        DISK_FULL: shutil.disk_usage(backend.settings.data_dir).free < _LOW_DISK_BYTES,
        REDIS_DOWN: uses_celery and cache is None,
        NO_WORKER: not live,
    }
    problems = [message for message, applies in checks.items() if applies]
    return Health("Celery" if uses_celery else "local pool", live, length, cache, problems)
