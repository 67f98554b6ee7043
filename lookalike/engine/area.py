"""What the parts of the engine share."""

from collections.abc import Iterable
from dataclasses import dataclass

from lookalike.catalog import Catalog
from lookalike.catalog.lookup import Entry
from lookalike.jobs.queue import records
from lookalike.jobs.queue.records import Job


@dataclass(frozen=True)
class Area:
    _catalog: Catalog

    @property
    def _for_visitor(self) -> bool:
        return self._catalog.for_visitor

    def _job(self, job_id: int) -> Job:
        with self._catalog.reading() as db:
            return records.get(db, job_id)

    def _shown(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry.for_visitor() if self._for_visitor else entry for entry in entries]
