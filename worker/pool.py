"""The local runner: child processes that start when there is work, and leave when there is none."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import OperationalError

from lookalike.catalog import Catalog
from lookalike.jobs import execution, queue
from lookalike.settings import Settings
from worker.supervision import Supervisor
from worker.threads import use_one_thread

_IDLE_SECONDS = 60
_POLL_SECONDS = 0.03
_NICENESS = 5


class LocalPool(Supervisor):
    """Unlike with an executor, one child's death costs only the batch that it held."""

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._children: list[BaseProcess] = []

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        for child in self._children:
            child.kill()
            child.join()
        with suppress(OperationalError), self.catalog.writing() as db:  # Leases expire anyway.
            for child in self._children:
                queue.hand_back(db, queue.held_by(execution.process_name(child.pid)))

    def tick(self) -> None:
        super().tick()
        for child in [child for child in self._children if not child.is_alive()]:
            with self.catalog.writing() as db:
                queue.recover(db, queue.held_by(execution.process_name(child.pid)))
            self._children.remove(child)
        if missing := self.catalog.settings.workers - len(self._children):
            with self.catalog.reading() as db:
                has_work = bool(queue.ready(db, 1))
            for _ in range(missing if has_work else 0):
                self._children.append(_spawn(self.catalog.settings))


def _spawn(settings: Settings) -> BaseProcess:
    context = multiprocessing.get_context("spawn")
    child = context.Process(target=_work, args=[settings], daemon=True)
    child.start()
    return child


def _work(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # Searches come first.
    use_one_thread()
    catalog, busy_at = Catalog(settings), time.monotonic()
    while time.monotonic() < busy_at + _IDLE_SECONDS:
        with suppress(OperationalError):  # The supervisor reports it.
            with catalog.reading() as db:
                has_work = bool(queue.ready(db, 1))
            while has_work and execution.run_batch(catalog):
                busy_at = time.monotonic()
        time.sleep(_POLL_SECONDS)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
