"""This module deletes expired and unused data. Every runner calls it from time to time."""

import time
from contextlib import suppress

from lookalike.derived import collection_methods, index_files
from lookalike.importing.jobs import history
from lookalike.jobs import queue
from lookalike.jobs.queue import State
from lookalike.jobs.tables import jobs
from lookalike.library import collections, removals
from lookalike.searches import expiry, keeping
from lookalike.storage.backend import Backend
from lookalike.storage.locks import Lock

_ABANDONED_AFTER_SECONDS = 24 * 3600


def tidy(backend: Backend) -> None:
    with backend.writing(Lock.SEARCHES) as db:
        expiry.delete_expired(backend, db)
    with backend.writing() as db:
        removals.purge_expired(backend, db)
        for collection in collections.every(db):
            history.prune(db, collection.id)
        unfinished = queue.newest(db, jobs.c.state != State.DONE)
    needed = {job.params.get("archive") for job in unfinished}
    abandoned_before = time.time() - _ABANDONED_AFTER_SECONDS
    for path in backend.incoming.glob("*"):
        with suppress(FileNotFoundError):  # Files come and go here while jobs run.
            if path.name not in needed and path.stat().st_mtime < abandoned_before:
                path.unlink()
    index_files.delete_unused(backend)
    collection_methods.build_missing_graphs(backend)
    keeping.copy_missing_examples(backend)
