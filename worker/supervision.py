"""This module does the periodic upkeep that every runner needs."""

import logging
import threading
import time
from typing import Self

from lookalike.engine import Engine, storage_fault
from lookalike.errors import StorageError

_TICK_SECONDS = 0.1
_SECONDS_AFTER_FAULT = 1
_SECONDS_BETWEEN_TIDYING = 600

log = logging.getLogger(__name__)


class Supervisor:
    """A Supervisor is a thread that takes back expired leases and tidies up, despite any fault."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="supervisor", daemon=True)
        self._tidy_at = 0.0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def tick(self) -> None:
        self.engine.runner.supervise()
        if time.monotonic() > self._tidy_at:
            self._tidy_at = time.monotonic() + _SECONDS_BETWEEN_TIDYING
            self.engine.runner.tidy()

    def _loop(self) -> None:
        pause = 0.0
        told: str | None = None
        while not self._stopping.wait(pause):
            pause = _SECONDS_AFTER_FAULT
            try:
                self.tick()
                pause, told = _TICK_SECONDS, None
            except Exception as error:
                fault = str(error) if isinstance(error, StorageError) else storage_fault(error)
                if fault is None:
                    log.warning("A round of supervision failed", exc_info=True)
                elif fault != told:
                    log.warning("%s", fault)
                told = fault
