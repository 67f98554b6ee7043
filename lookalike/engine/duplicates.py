"""`engine.duplicates`."""

from lookalike.catalog import collections
from lookalike.duplicates.groups import Group, groups_between
from lookalike.engine.area import Area
from lookalike.jobs import duplicates
from lookalike.jobs.queue.records import Job


class Duplicates(Area):
    """A collection's exact and near copies. Nothing is ever deleted."""

    def find(self, collection: str) -> Job:
        """Start looking for them, and return the job.

        >>> engine.duplicates.find("holiday").title
        'Find duplicates'
        """
        return self._job(duplicates.start(self._catalog, collection))

    def latest_job(self, collection: str) -> Job | None:
        """The job that last looked, if any has.

        >>> print(engine.duplicates.latest_job("holiday"))
        None
        """
        with self._catalog.reading() as db:
            return duplicates.latest(db, collections.named(db, collection).id)

    def groups(self, collection: str, offset: int = 0, limit: int = 100) -> list[Group]:
        """Up to `limit` of the groups that were last found, from `offset` on; the largest first.

        >>> copy = shutil.copy("photos/beach/0.jpg", "photos/copy.jpg")
        >>> job = engine.import_path("photos", "holiday")
        >>> job = engine.jobs.wait(engine.duplicates.find("holiday").id)
        >>> [each.path for each in engine.duplicates.groups("holiday")[0].pictures]
        ['beach/0.jpg', 'copy.jpg']
        """
        with self._catalog.reading() as db:
            own = collections.named(db, collection)
            return groups_between(self._catalog, db, own.id, offset, offset + limit)
