"""This module provides `engine.audit`."""

from lookalike.engine.jobs import Jobs
from lookalike.engine.service import Service
from lookalike.errors import ConflictError, InvalidInputError
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job
from lookalike.overview import audit
from lookalike.overview.audit import Findings


class Audit(Service):
    """These calls find a collection's doubtful labels, and its pictures that are like no other."""

    def run(self, collection: str, method: str | None = None) -> Findings:
        """Audit a collection, wait, and return the findings. By default, the best method compares.

        >>> found = engine.audit.run("holiday")
        >>> found.method, found.labels
        ('roi', 2)
        """
        Jobs(self._backend).wait(self.start(collection, method).id)
        if not (found := self.findings(collection)):
            raise ConflictError("The audit was discarded as it ended. Run it again.")
        return found

    def start(self, collection: str, method: str | None = None) -> Job:
        """Start an audit, and return its job. The earlier findings stay until it is done.

        >>> engine.audit.start("holiday", "legendre").title
        'Audit with legendre'
        """
        with self._writing(collection) as (db, collection_id):
            return queue.get(db, audit.start(self._backend, db, collection_id, method))

    def latest_job(self, collection: str) -> Job | None:
        """Return the job that last audited the collection, if any has.

        >>> print(engine.audit.latest_job("holiday"))
        None
        """
        with self._reading(collection) as (db, collection_id):
            return queue.latest(db, Kind.AUDIT, collection_id)

    def findings(
        self, collection: str, offset: int = 0, limit: int | None = None
    ) -> Findings | None:
        """Return what the last finished audit found: up to `limit` of each list, from `offset` on.

        A picture that has since been removed, edited or given another label is left out.

        >>> engine.audit.run("holiday") == engine.audit.findings("holiday")
        True
        """
        if offset < 0 or (limit or 0) < 0:
            raise InvalidInputError("Neither the offset nor the limit can be negative.")
        with self._reading(collection) as (db, collection_id):
            return audit.findings(db, collection_id, offset, limit)
