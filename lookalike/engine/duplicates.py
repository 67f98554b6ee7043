"""`engine.duplicates` finds copies and similar shots, and plans which files to keep."""

import os
from collections.abc import Iterable
from pathlib import Path

from lookalike.derived import collection_methods
from lookalike.duplicates import decisions, detection, groups, moving, preferred_folder
from lookalike.duplicates.comparison import Kind
from lookalike.duplicates.groups import Group
from lookalike.duplicates.moving import Moved
from lookalike.engine.collections import Collections
from lookalike.engine.jobs import Jobs
from lookalike.engine.service import Service
from lookalike.importing.jobs import starting
from lookalike.jobs.queue import Job
from lookalike.methods.keypoints import Keypoints
from lookalike.row_lists import RowList

_KINDS = {False: (Kind.COPIES,), True: (Kind.SIMILAR,)}


class Duplicates(Service):
    """This service finds a collection's duplicates, and moves spares. It deletes no file."""

    def find(self, collection: str) -> Job:
        """Start looking for duplicates, and return the job. This turns `keypoints` on.

        >>> engine.duplicates.find("holiday").title
        'Find duplicates'
        """
        collection_methods.add(self._backend, collection, [Keypoints.name])
        with self._writing(collection) as (db, collection_id):
            job_id = detection.start(db, collection_id)
        return self._job(job_id)

    def latest_job(self, collection: str) -> Job | None:
        """Return the job that last looked for duplicates, if any has.

        >>> print(engine.duplicates.latest_job("holiday"))
        None
        """
        with self._reading(collection) as (db, collection_id):
            return detection.latest(db, collection_id)

    def groups(
        self, collection: str, offset: int = 0, limit: int | None = None, *, similar: bool = False
    ) -> RowList[Group]:
        """Return the groups of copies, or of `similar` shots: all, or up to `limit` from `offset`.

        Copies that free most space come first.

        >>> copy = shutil.copy("photos/beach/0.jpg", "photos/copy.jpg")
        >>> job = engine.import_path("photos", "holiday", methods=["keypoints"])
        >>> [each.path for each in engine.duplicates.groups("holiday")[0].pictures]
        ['beach/0.jpg', 'copy.jpg']
        """
        with self._reading(collection) as (db, collection_id):
            kinds = _KINDS[similar]
            return RowList(groups.listed(self._backend, db, collection_id, kinds, offset, limit))

    def count(self, collection: str, *, similar: bool = False) -> int:
        """Return how many groups there are to page through.

        >>> engine.duplicates.count("holiday")
        0
        """
        with self._reading(collection) as (db, collection_id):
            return groups.count(db, collection_id, _KINDS[similar])

    def freed(self, collection: str) -> int:
        """Return how many bytes the whole plan would free.

        >>> group_of_two().freed == engine.duplicates.freed("holiday") > 0
        True
        """
        with self._reading(collection) as (db, collection_id):
            return groups.freed(db, collection_id)

    def preferred_folder(self, collection: str) -> str:
        """Return the folder whose files are kept first, or an empty string.

        >>> engine.duplicates.preferred_folder("holiday")
        ''
        """
        with self._reading(collection) as (db, collection_id):
            return preferred_folder.get(db, collection_id)

    def prefer_folder(self, collection: str, folder: str | os.PathLike[str]) -> None:
        """Keep the files in this folder first. It is a path in a source, a full path, or "".

        >>> engine.duplicates.prefer_folder("holiday", "beach")
        >>> group_of_two().reason
        'It is in the preferred folder.'
        """
        with self._writing(collection) as (db, collection_id):
            preferred_folder.store(db, collection_id, os.fspath(folder))
            detection.keep_up(db, collection_id)

    def choose_keeper(self, collection: str, group_id: str, picture_id: int) -> None:
        """Put this picture first, whatever the others' size, crop, tone or format.

        A file with facts or companions that this one lacks is still kept.

        >>> group = group_of_two()
        >>> engine.duplicates.choose_keeper("holiday", group.id, group.pictures[1].id)
        >>> engine.duplicates.groups("holiday")[0].keeper.path
        'copy.jpg'
        """
        with self._writing(collection) as (db, collection_id):
            group = groups.get(self._backend, db, collection_id, group_id)
            groups.choose_keeper(self._backend, db, group, picture_id)

    def accept(
        self, collection: str, group_ids: Iterable[str] | None = None, *, accepted: bool = True
    ) -> None:
        """Agree to these groups' keepers, or by default to all; or take that back.

        >>> engine.duplicates.accept("holiday", [group_of_two().id])
        >>> engine.duplicates.groups("holiday")[0].is_accepted
        True
        """
        with self._reading(collection) as (db, collection_id):
            if group_ids is None:
                chosen = groups.listed(self._backend, db, collection_id, [Kind.COPIES])
            else:
                chosen = [groups.get(self._backend, db, collection_id, each) for each in group_ids]
        with self._backend.writing() as db:
            for group in chosen:
                groups.accept(db, group, is_accepted=accepted)

    def dismiss(self, collection: str, group_id: str) -> None:
        """Never group these pictures again, nor fold them into one result.

        >>> engine.duplicates.dismiss("holiday", group_of_two().id)
        >>> engine.duplicates.groups("holiday")
        []
        """
        with self._writing(collection) as (db, collection_id):
            groups.dismiss(db, groups.get(self._backend, db, collection_id, group_id))

    def dismissed(
        self, collection: str, offset: int = 0, limit: int | None = None
    ) -> RowList[Group]:
        """Return the groups that were dismissed: all, or up to `limit` from `offset` on.

        >>> engine.duplicates.dismiss("holiday", group_of_two().id)
        >>> [len(group.pictures) for group in engine.duplicates.dismissed("holiday")]
        [2]
        """
        with self._reading(collection) as (db, collection_id):
            return RowList(groups.dismissed(db, collection_id, offset, limit))

    def count_dismissed(self, collection: str) -> int:
        """Return how many dismissed groups there are to page through.

        >>> engine.duplicates.count_dismissed("holiday")
        0
        """
        with self._reading(collection) as (db, collection_id):
            return decisions.count_dismissed(db, collection_id)

    def undo_dismissal(self, collection: str, group_id: str) -> None:
        """Let a dismissed group's pictures be grouped again, and start the job that does so.

        >>> engine.duplicates.dismiss("holiday", group_id := group_of_two().id)
        >>> engine.duplicates.undo_dismissal("holiday", group_id)
        >>> engine.jobs.wait(engine.duplicates.latest_job("holiday").id).tally["groups"]
        1
        """
        with self._writing(collection) as (db, collection_id):
            decisions.undo_dismissal(db, collection_id, group_id)
            detection.keep_up(db, collection_id)

    def move_spares(self, collection: str, folder: str | os.PathLike[str]) -> Moved:
        """Move the accepted spares into a folder, keeping their paths, and wait for new groups.

        Each spare and its keeper are checked first. What can't be moved safely is `left`.

        >>> engine.duplicates.accept("holiday", [group_of_two().id])
        >>> moved = engine.duplicates.move_spares("holiday", "spares")
        >>> moved.left, Path("spares/copy.jpg").exists(), Path("photos/copy.jpg").exists()
        ([], True, False)
        """
        collection_id = Collections(self._backend).get(collection).id
        with moving.sole_mover(self._backend):
            moved = moving.Mover(self._backend, collection_id, _absolute(folder)).run()
        with self._backend.writing() as db:
            detection.keep_up(db, collection_id)
            job = detection.latest(db, collection_id)
        if job and job.is_running:
            Jobs(self._backend).wait(job.id)
        return moved

    def undo_move(self, folder: str | os.PathLike[str]) -> Moved:
        """Put the spares in this folder back, and wait until they are pictures again.

        >>> engine.duplicates.accept("holiday", [group_of_two().id])
        >>> moved = engine.duplicates.move_spares("holiday", "spares")
        >>> engine.duplicates.undo_move("spares").paths == moved.paths
        True
        """
        with moving.sole_mover(self._backend):
            restorer = moving.Restorer(self._backend, _absolute(folder))
            moved = restorer.run()
            for source_id in sorted(restorer.source_ids):
                Jobs(self._backend).wait(starting.rescan_source(self._backend, source_id))
            restorer.close_journal()
        return moved

    def plan_csv(self, collection: str) -> str:
        """Return every group of copies as CSV, with what to keep and what is spare.

        >>> group = group_of_two()
        >>> [line.split(",")[2] for line in engine.duplicates.plan_csv("holiday").splitlines()]
        ['action', 'keep', 'spare']
        """
        with self._reading(collection) as (db, collection_id):
            return groups.plan_csv(groups.listed(self._backend, db, collection_id, [Kind.COPIES]))


def _absolute(folder: str | os.PathLike[str]) -> Path:
    return Path(folder).expanduser().absolute()
