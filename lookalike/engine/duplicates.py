"""`engine.duplicates`."""

from collections.abc import Iterable

from lookalike.catalog import collections
from lookalike.duplicates import groups
from lookalike.duplicates.comparison import Kind
from lookalike.duplicates.groups import Group
from lookalike.engine.area import Area
from lookalike.jobs import duplicates, indexing
from lookalike.jobs.queue.records import Job
from lookalike.methods.keypoints import Keypoints

_KINDS = {False: (Kind.COPIES, Kind.UNCHECKED), True: (Kind.SIMILAR,)}


class Duplicates(Area):
    """A collection's copies and similar shots, and a plan for them. No file is ever deleted."""

    def find(self, collection: str) -> Job:
        """Start looking for them, and return the job. This turns `keypoints` on.

        >>> engine.duplicates.find("holiday").title
        'Find duplicates'
        """
        collection_id = self._id(collection)
        indexing.add_methods(self._catalog, collection, [Keypoints.name])
        with self._catalog.writing() as db:
            job_id = duplicates.start(db, collection_id)
        return self._job(job_id)

    def latest_job(self, collection: str) -> Job | None:
        """The job that last looked, if any has.

        >>> print(engine.duplicates.latest_job("holiday"))
        None
        """
        with self._catalog.reading() as db:
            return duplicates.latest(db, collections.named(db, collection).id)

    def groups(
        self, collection: str, offset: int = 0, limit: int | None = 100, *, similar: bool = False
    ) -> list[Group]:
        """Up to `limit` groups of copies, or of `similar` shots, from `offset` on; largest first.

        >>> copy = shutil.copy("photos/beach/0.jpg", "photos/copy.jpg")
        >>> job = engine.import_path("photos", "holiday", methods=["keypoints"])
        >>> [each.path for each in engine.duplicates.groups("holiday")[0].pictures]
        ['beach/0.jpg', 'copy.jpg']
        """
        with self._catalog.reading() as db:
            own = collections.named(db, collection).id
            return groups.listed(self._catalog, db, own, _KINDS[similar], offset, limit)

    def count(self, collection: str, *, similar: bool = False) -> int:
        """How many groups there are to page through.

        >>> engine.duplicates.count("holiday")
        0
        """
        with self._catalog.reading() as db:
            return groups.count(db, collections.named(db, collection).id, _KINDS[similar])

    def choose_keeper(self, collection: str, group_id: str, picture_id: int) -> None:
        """Keep this picture of the group, instead of the one that was suggested.

        >>> group = group_of_two()
        >>> engine.duplicates.choose_keeper("holiday", group.id, group.pictures[1].id)
        >>> engine.duplicates.groups("holiday")[0].keeper.path
        'copy.jpg'
        """
        with self._catalog.writing() as db:
            group = groups.get(self._catalog, db, collections.named(db, collection).id, group_id)
            groups.choose_keeper(db, group, picture_id)

    def accept(
        self, collection: str, group_ids: Iterable[str] | None = None, *, accepted: bool = True
    ) -> None:
        """Agree to these groups' keepers, or by default to all; or take that back.

        >>> engine.duplicates.accept("holiday", [group_of_two().id])
        >>> engine.duplicates.groups("holiday")[0].is_accepted
        True
        """
        with self._catalog.reading() as db:
            own = collections.named(db, collection).id
            if group_ids is None:
                chosen = groups.listed(self._catalog, db, own, [Kind.COPIES])
            else:
                chosen = [groups.get(self._catalog, db, own, each) for each in group_ids]
        with self._catalog.writing() as db:
            for group in chosen:
                groups.accept(db, group, is_accepted=accepted)

    def dismiss(self, collection: str, group_id: str) -> None:
        """Never group these pictures again, nor fold them into one result.

        >>> engine.duplicates.dismiss("holiday", group_of_two().id)
        >>> engine.duplicates.groups("holiday")
        []
        """
        with self._catalog.writing() as db:
            own = collections.named(db, collection).id
            groups.dismiss(db, groups.get(self._catalog, db, own, group_id))

    def plan_csv(self, collection: str) -> str:
        """Every group of copies, with what to keep and what is spare, for a spreadsheet.

        >>> group = group_of_two()
        >>> [line.split(",")[2] for line in engine.duplicates.plan_csv("holiday").splitlines()]
        ['action', 'keep', 'spare']
        """
        with self._catalog.reading() as db:
            own = collections.named(db, collection).id
            return groups.plan_csv(groups.listed(self._catalog, db, own, [Kind.COPIES]))

    def _id(self, collection: str) -> int:
        with self._catalog.reading() as db:
            return collections.named(db, collection).id
