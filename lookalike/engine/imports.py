"""`engine.imports` starts imports and rescans, and manages sources."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from lookalike.derived import collection_methods, indexing
from lookalike.derived.metadata import METADATA
from lookalike.engine.service import Service
from lookalike.importing.jobs import source_removal, starting
from lookalike.importing.jobs.starting import Target
from lookalike.importing.listing import Listing
from lookalike.jobs import queue
from lookalike.jobs.queue import Job
from lookalike.library import sources
from lookalike.library.sources import Source


class Imports(Service):
    """This service starts imports. Each returns at once, with a job for `engine.jobs`.

    A `target` is a collection's name, or a `Target` that also names methods.
    """

    def from_path(self, path: str | os.PathLike[str], target: Target | str) -> Job:
        """Import a folder, a zip or a tar on this machine. A known one is rescanned.

        >>> engine.imports.from_path("photos", Target("copy", methods=["global"])).title
        'Import photos'
        """
        collection_methods.rebuild_outdated(self._backend)
        return self._job(starting.from_path(self._backend, _as_target(target), Path(path)))

    def from_files(
        self,
        files: Iterable[tuple[str, IO[bytes]]],
        target: Target | str,
        *,
        job_id: int | None = None,
        total: int | None = None,
    ) -> Job:
        """Store and import files, each a path to show and a stream.

        With `job_id`, they join an earlier call's job. It isn't done until `total` have arrived.

        >>> with open("query.jpg", "rb") as file:
        ...     job = engine.imports.from_files([("new/a.jpg", file)], "holiday")
        >>> engine.jobs.wait(job.id).tally
        {'imported': 1}
        """
        started = starting.from_uploads(self._backend, _as_target(target), files, job_id, total)
        return self._job(started)

    def from_archive(self, name: str, stream: IO[bytes], target: Target | str) -> Job:
        """Store and import the zip or tar in `stream`. `name` becomes the source's title.

        >>> with open(shutil.make_archive("trip", "zip", "photos"), "rb") as file:
        ...     engine.imports.from_archive("trip.zip", file, "holiday").title
        'Import trip.zip'
        """
        started = starting.from_uploaded_archive(self._backend, _as_target(target), name, stream)
        return self._job(started)

    def from_wang_download(self, target: Target | str) -> Job:
        """Download the Wang data set from the address in the settings, and import it.

        >>> engine.imports.from_wang_download("wang").title
        'Import Wang download'
        """
        return self._job(starting.from_wang_download(self._backend, _as_target(target)))

    def from_samples(self) -> Job:
        """Import a few photographs, collages and shapes, with the default methods.

        >>> engine.imports.from_samples().collection
        'Samples'
        """
        return self._job(starting.from_samples(self._backend))

    def collection_for(self, path: str | os.PathLike[str]) -> str:
        """Return the name of the collection that has this path as a source, or a name for one.

        >>> engine.imports.collection_for("photos")
        'holiday'
        """
        return starting.collection_for(self._backend, Path(path))

    def list_folder(self, path: str | os.PathLike[str] = "~") -> Listing:
        """Return the folders and archives in a folder of this machine.

        >>> list(engine.imports.list_folder("photos").folders)
        ['beach', 'city']
        """
        return starting.listing(self._backend, Path(path))

    def rescan(self, collection: str) -> list[Job]:
        """Look for new, changed and vanished files, with a job for each folder and archive.

        >>> [engine.jobs.wait(job.id).tally for job in engine.imports.rescan("holiday")]
        [{'unchanged': 6}]
        """
        return list(map(self._job, starting.rescan(self._backend, collection)))

    def rescan_source(self, source_id: int, *, forget_offline: bool = False) -> Job:
        """Rescan one source. With `forget_offline`, files that can't be found count as gone.

        >>> shutil.rmtree("photos")
        >>> engine.jobs.wait(engine.imports.rescan_source(1, forget_offline=True).id).tally
        {'gone': 6}
        """
        started = starting.rescan_source(self._backend, source_id, forget_offline=forget_offline)
        return self._job(started)

    def move_source(self, source_id: int, path: str | os.PathLike[str]) -> Job:
        """Point a folder or an archive at its new place, and rescan it. Pictures keep their ids.

        >>> engine.imports.move_source(1, shutil.move("photos", "archive")).title
        'Rescan archive'
        """
        return self._job(starting.relocate(self._backend, source_id, Path(path)))

    def watch_source(self, source_id: int, watched: bool = True) -> Source:
        """Say whether a server should look out for changes in a folder. By default it does.

        >>> engine.imports.watch_source(1, False).watched
        False
        """
        with self._backend.writing() as db:
            sources.change(db, sources.get(db, source_id).id, watched=watched)
            return sources.get(db, source_id)

    def read_metadata(self) -> list[Job]:
        """Read the metadata of pictures that an earlier release imported, as a server does.

        >>> engine.imports.read_metadata()
        []
        """
        indexing.catch_up_everywhere(self._backend, [METADATA])
        with self._backend.reading() as db:
            return [job for job in queue.running(db) if job.params.get("producer") == METADATA.name]

    def remove_source(self, source_id: int) -> Job:
        """Take a source and its pictures out. A folder isn't touched, but uploads are deleted.

        >>> engine.imports.remove_source(1).title
        'Remove photos'
        """
        return self._job(source_removal.start(self._backend, source_id))


def _as_target(target: Target | str) -> Target:
    return Target(target) if isinstance(target, str) else target
