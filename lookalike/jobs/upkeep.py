"""Tidying that every runner does from time to time."""

import time
from contextlib import suppress

from lookalike.catalog import Catalog, collections, removals
from lookalike.catalog.locks import Lock
from lookalike.jobs import history, indexing
from lookalike.jobs.queue import records
from lookalike.jobs.queue.records import State
from lookalike.jobs.queue.tables import jobs
from lookalike.search import expiry, index_files, keeping

_ABANDONED_AFTER_SECONDS = 24 * 3600


def tidy(catalog: Catalog) -> None:
    with catalog.writing(Lock.SEARCHES) as db:
        expiry.delete_expired(catalog, db)
    with catalog.writing() as db:
        removals.purge_expired(catalog, db)
        for collection in collections.every(db):
            history.prune(db, collection.id)
        unfinished = records.newest(db, jobs.c.state != State.DONE)
    needed = {job.params.get("archive") for job in unfinished}
    abandoned_before = time.time() - _ABANDONED_AFTER_SECONDS
    for path in catalog.incoming.glob("*"):
        with suppress(FileNotFoundError):  # Files come and go here while jobs run.
            if path.name not in needed and path.stat().st_mtime < abandoned_before:
                path.unlink()
    index_files.delete_unused(catalog)
    indexing.build_missing_graphs(catalog)
    keeping.copy_missing_examples(catalog)
