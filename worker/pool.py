"""This module runs jobs in child processes that start when there is work, and end when idle."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

from lookalike.engine import DatabaseError, Engine
from worker.supervision import Supervisor
from worker.threads import use_one_thread

_IDLE_SECONDS = 60
_POLL_SECONDS = 0.03
_NICENESS = 5
_SECONDS_AFTER_FAILED_START = 30


class LocalPool(Supervisor):
    """A LocalPool keeps the children running. One's death costs only the batch that it held."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._children: list[BaseProcess] = []
        self._start_at = 0.0

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        for child in self._children:
            child.kill()
            child.join()
        with suppress(DatabaseError):  # Leases expire anyway.
            self.engine.runner.hand_back_from(child.pid for child in self._children)

    def tick(self) -> None:
        super().tick()
        for child in [child for child in self._children if not child.is_alive()]:
            had_batch = self.engine.runner.recover_from(child.pid)
            if (child.exitcode or 0) > 0 and not had_batch:  # The next would most likely fail too.
                self._start_at = time.monotonic() + _SECONDS_AFTER_FAILED_START
            self._children.remove(child)
        missing = self.engine.settings.workers - len(self._children)
        if missing and time.monotonic() > self._start_at and self.engine.runner.has_work():
            self._children += [_spawn(self.engine) for _ in range(missing)]


def _spawn(engine: Engine) -> BaseProcess:
    context = multiprocessing.get_context("spawn")
    child = context.Process(target=_work, args=[engine.reopen], daemon=True)
    child.start()
    return child


def _work(open_engine: Callable[[], Engine]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # Searches come first.
    use_one_thread()
    runner, busy_at = open_engine().runner, time.monotonic()
    runner.limit_decoding_time()
    while time.monotonic() < busy_at + _IDLE_SECONDS:
        with suppress(DatabaseError):  # The supervisor reports it.
            has_work = runner.has_work()
            while has_work and runner.run_batch():
                busy_at = time.monotonic()
        time.sleep(_POLL_SECONDS)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
