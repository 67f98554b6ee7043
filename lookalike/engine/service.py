"""This module has what the parts of the engine share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from lookalike.jobs import queue
from lookalike.jobs.queue import Job
from lookalike.library import collections
from lookalike.storage.backend import Backend


@dataclass(frozen=True)
class Service:
    _backend: Backend

    @property
    def _for_visitor(self) -> bool:
        return self._backend.for_visitor

    @contextmanager
    def _reading(self, collection: str) -> Iterator[tuple[Connection, int]]:
        """Yield a connection for reading, and the id of the collection with this name."""
        with self._backend.reading() as db:
            yield db, collections.named(db, collection).id

    @contextmanager
    def _writing(self, collection: str) -> Iterator[tuple[Connection, int]]:
        """Yield a transaction, and the id of the collection with this name."""
        with self._backend.writing() as db:
            yield db, collections.named(db, collection).id

    def _job(self, job_id: int) -> Job:
        with self._backend.reading() as db:
            return queue.get(db, job_id)
