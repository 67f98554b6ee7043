"""Feeding the Celery queue from SQL. Redis holds only the next few batch ids, so it can be lost."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError
from sqlalchemy import update
from sqlalchemy.exc import OperationalError

from lookalike.catalog import Catalog
from lookalike.catalog.cache import connect_to_redis
from lookalike.catalog.schema import batches
from lookalike.jobs import health, queue
from lookalike.jobs.execution import process_name
from worker.supervision import Supervisor

QUEUE = "lookalike"
_QUEUED_PER_PROCESS = 3
_LOST_AFTER_SECONDS = 2

log = logging.getLogger(__name__)


class Dispatcher(Supervisor):
    """Runs in each worker's main process."""

    def __init__(self, catalog: Catalog, redis_url: str, publish: Callable[[int], None]) -> None:
        super().__init__(catalog)
        self._redis, self._publish = connect_to_redis(redis_url), publish
        self._me = health.Worker(process_name(), catalog.settings.workers)
        self._announce_at = 0.0
        self._wanted = 0
        self._is_reaching_redis = True

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        with suppress(OperationalError), self.catalog.writing() as db:
            health.sign_off(db, self._me)

    def tick(self) -> None:
        super().tick()
        self._announce()
        try:
            self._top_up()
            self._is_reaching_redis = True
        except (RedisError, BrokerError) as error:
            if self._is_reaching_redis:
                log.warning("Jobs wait until Redis is back: %s", error)
            self._is_reaching_redis = False

    def recover(self, batch_id: int) -> None:
        """For a batch whose process died. Should this fail, its lease expires anyway."""
        with suppress(OperationalError), self.catalog.writing() as db:
            queue.recover(db, batches.c.id == batch_id)

    def _announce(self) -> None:
        if time.monotonic() > self._announce_at:
            with self.catalog.writing() as db:
                health.announce(db, self._me)
                processes = sum(worker.processes for worker in health.live_workers(db))
            self._wanted = _QUEUED_PER_PROCESS * processes
            self._announce_at = time.monotonic() + health.HEARTBEAT_SECONDS

    def _top_up(self) -> None:
        queued: int = self._redis.llen(QUEUE)
        # With the queue empty, an id that was published but never claimed has been lost.
        unsent = batches.c.published_at <= (0 if queued else time.time() - _LOST_AFTER_SECONDS)
        with self.catalog.reading() as db:
            if queued >= self._wanted or not queue.ready(db, 1, unsent):
                return
        with self.catalog.writing() as db:
            ids = queue.ready(db, self._wanted - queued, unsent)
            db.execute(
                update(batches).where(batches.c.id.in_(ids)).values(published_at=time.time())
            )
        for batch_id in ids:
            self._publish(batch_id)
