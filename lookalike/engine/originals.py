"""`engine.originals`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from lookalike.catalog.filters import Value
from lookalike.catalog.scopes import Scope
from lookalike.engine.area import Area
from lookalike.importing.source_files import SourceFile, discard_staged
from lookalike.jobs import matching
from lookalike.jobs.kinds import Kind
from lookalike.jobs.matching import Row
from lookalike.jobs.queue import records
from lookalike.jobs.queue.records import Job


class Originals(Area):
    """For many queries at once, which picture each came from. Each run is a job."""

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
        catalog, files, queries = self._catalog, list[SourceFile](), list(queries)
        try:
            for query in queries:
                if isinstance(query, tuple):
                    files.extend(matching.files_in(catalog, *query))
                else:
                    files.extend(matching.files_at(catalog, Path(query), in_full=len(queries) > 1))
            with catalog.writing() as db:
                job_id = job_id or matching.start(
                    catalog, db, Scope.of(db, collections, **filters), method
                )
                matching.add(catalog, db, job_id, files)
        finally:
            discard_staged(files)
        return self._job(job_id)

    def runs(self, limit: int | None = None) -> list[Job]:
        """Their jobs, the latest first.

        >>> engine.originals.runs()
        []
        """
        with self._catalog.reading() as db:
            return records.of_kind(db, Kind.MATCHING, limit=limit)

    def rows(self, job_id: int, offset: int = 0, limit: int | None = None) -> list[Row]:
        """Each query that has been answered so far, by name, with its best match.

        >>> job = engine.import_path("photos", "holiday", methods=["keypoints"])
        >>> job = engine.jobs.wait(engine.originals.find(["photos/city/4.jpg"]).id)
        >>> [(row.verdict, row.picture.path) for row in engine.originals.rows(job.id)]
        [('same picture', 'city/4.jpg')]
        """
        with self._catalog.reading() as db:
            return matching.rows(db, job_id, offset, limit)

    def to_csv(self, rows: Iterable[Row]) -> str:
        """Those rows, for a spreadsheet.

        >>> "query,match" in engine.originals.to_csv([])
        True
        """
        return matching.rows_csv(rows)
