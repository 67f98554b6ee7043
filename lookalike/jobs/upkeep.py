"""Tidying that every runner does from time to time."""

import time

from lookalike.catalog import Catalog
from lookalike.catalog.schema import jobs
from lookalike.jobs import records
from lookalike.jobs.records import State
from lookalike.search import expiry, segments

_ABANDONED_AFTER_SECONDS = 24 * 3600


def tidy(catalog: Catalog) -> None:
    with catalog.writing() as db:
        expiry.delete_expired(catalog, db)
        unfinished = records.newest(db, jobs.c.state.in_([State.RUNNING, State.CANCELLED]))
    needed = {job.params.get("archive") for job in unfinished}
    for path in catalog.incoming.glob("*"):
        if (
            path.name not in needed
            and path.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS
        ):
            path.unlink(missing_ok=True)
    segments.delete_unused(catalog)
