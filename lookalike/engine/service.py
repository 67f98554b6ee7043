"""This module has what the parts of the engine share."""

from dataclasses import dataclass

from lookalike.jobs import queue
from lookalike.jobs.queue import Job
from lookalike.storage.backend import Backend


@dataclass(frozen=True)
class Service:
    _backend: Backend

    @property
    def _for_visitor(self) -> bool:
        return self._backend.for_visitor

    def _job(self, job_id: int) -> Job:
        with self._backend.reading() as db:
            return queue.get(db, job_id)
