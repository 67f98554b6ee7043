"""This module provides `engine.originals`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from lookalike.engine.service import Service
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job
from lookalike.library.disk.source_files import SourceFile, discard_staged
from lookalike.library.filtering.filters import Value
from lookalike.library.scopes import Scope
from lookalike.originals import matching
from lookalike.originals.matching import Row
from lookalike.row_lists import RowList


class Originals(Service):
    """These calls find which picture each of many queries came from. Each run is a job."""

    def find(
        self,
        queries: Iterable[str | os.PathLike[str] | tuple[str, IO[bytes]]],
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        job_id: int | None = None,
        **filters: Value,
    ) -> Job:
        """Start a run, or add to the one with `job_id`, and return its job.

        A query is the path of a picture, a folder or an archive; or a name with a stream. Where
        there are several paths, each row's name begins with its own. A `method` other than auto
        and keypoints confirms nothing, and gives the nearest picture.

        >>> job = engine.import_path("photos", "holiday", methods=["keypoints"])
        >>> engine.jobs.wait(engine.originals.find(["photos/city"]).id).tally
        {'found': 3}
        """
        backend, files, queries = self._backend, list[SourceFile](), list(queries)
        try:
            for query in queries:
                if isinstance(query, tuple):
                    files.extend(matching.files_in(backend, *query))
                else:
                    files.extend(matching.files_at(backend, Path(query), in_full=len(queries) > 1))
            with backend.writing() as db:
                job_id = job_id or matching.start(
                    backend, db, Scope.of(db, collections, **filters), method
                )
                matching.add(backend, db, job_id, files)
        finally:
            discard_staged(files)
        return self._job(job_id)

    def runs(self, limit: int | None = None) -> list[Job]:
        """Return the runs' jobs, the latest first.

        >>> engine.originals.runs()
        []
        """
        with self._backend.reading() as db:
            return queue.of_kind(db, Kind.MATCHING, limit=limit)

    def rows(self, job_id: int, offset: int = 0, limit: int | None = None) -> RowList[Row]:
        """Return each query that has been answered so far, by name, with its best match.

        >>> job = engine.import_path("photos", "holiday", methods=["keypoints"])
        >>> job = engine.jobs.wait(engine.originals.find(["photos/city/4.jpg"]).id)
        >>> [(row.verdict, row.picture.path) for row in engine.originals.rows(job.id)]
        [('same picture', 'city/4.jpg')]
        """
        with self._backend.reading() as db:
            return RowList(matching.rows(db, job_id, offset, limit))

    def to_csv(self, rows: Iterable[Row]) -> str:
        """Return those rows as CSV.

        >>> "query,match" in engine.originals.to_csv([])
        True
        """
        return matching.rows_csv(rows)
