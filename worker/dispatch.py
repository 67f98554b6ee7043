"""This module feeds Celery's queue from SQL. Redis holds a few batch ids, so it can be lost."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from lookalike.engine import DatabaseError, Engine, connect_to_redis
from worker.supervision import Supervisor

QUEUE = "lookalike"
_QUEUED_PER_PROCESS = 3
_LOST_AFTER_SECONDS = 2

log = logging.getLogger(__name__)


class Dispatcher(Supervisor):
    """A Dispatcher publishes batches from each worker's main process."""

    def __init__(self, engine: Engine, redis_url: str, publish: Callable[[int], None]) -> None:
        super().__init__(engine)
        self._redis, self._publish = connect_to_redis(redis_url), publish
        self._announce_at = 0.0
        self._wanted = 0
        self._is_reaching_redis = True

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        with suppress(DatabaseError):
            self.engine.runner.sign_off()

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
        """Recover a batch whose process died. Should this fail, its lease expires anyway."""
        with suppress(DatabaseError):
            self.engine.runner.recover_batch(batch_id)

    def _announce(self) -> None:
        if time.monotonic() > self._announce_at:
            self._wanted = _QUEUED_PER_PROCESS * self.engine.runner.announce()
            self._announce_at = time.monotonic() + self.engine.runner.heartbeat_seconds

    def _top_up(self) -> None:
        queued: int = self._redis.llen(QUEUE)
        # With the queue empty, an id that was published but never claimed has been lost.
        lost_after = None if queued else _LOST_AFTER_SECONDS
        for batch_id in self.engine.runner.take_for_publishing(self._wanted - queued, lost_after):
            self._publish(batch_id)
