"""This module decides when a collection's themes and map are updated, and has the job for that.

A small collection gets them when they are first asked for, so its import takes no longer.
"""

import threading
from collections import defaultdict

from sqlalchemy import Connection

from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, Priority, State
from lookalike.library import collections, index_log
from lookalike.library.collections import Collection
from lookalike.overview import store
from lookalike.overview.projection import suitable_methods
from lookalike.overview.updating import Update
from lookalike.storage.backend import Backend

SMALL = 2000
"""A collection of up to so many pictures is updated while the caller waits."""
_STEP = "update overview"
_locks = defaultdict[int, threading.Lock](threading.Lock)
"""By collection, so that requests that come together don't each do the same work."""


def is_current(db: Connection, collection: Collection, *, with_map: bool = False) -> bool:
    """Tell whether nothing has changed since the last update.

    Tags and records change the revision too, which in a large collection is not worth a job.
    """
    if not (state := store.state(db, collection.id)) or (with_map and not state.has_map):
        return False
    is_revised = state.revision != collection.revision and collection.picture_count <= SMALL
    return not is_revised and state.counters == store.counters_of(db, collection)


def catch_up(backend: Backend, collection_id: int, *, with_map: bool = False) -> None:
    """Update a small collection now. For a large one, start the job if it is due."""
    with _locks[collection_id]:
        while True:
            with backend.reading() as db:
                collection = collections.by_id(db, collection_id)
                if is_current(db, collection, with_map=with_map):
                    return None
            if collection.picture_count > SMALL:
                return _start_if_due(backend, collection_id)
            (update := Update(backend, collection_id)).prepare(with_map=with_map)
            with backend.writing() as db:
                if update.save(db):
                    return None


def start(db: Connection, collection_id: int, *, anew: bool = False) -> int:
    """Start the job, and return its id. One that is running goes over the collection once more."""
    if (job := latest(db, collection_id)) and job.is_running:
        if anew:
            queue.change(db, job.id, params={"anew": True})
            batches.start_over(db, job.id, _STEP, _STEP)
        else:
            batches.reopen(db, job.id, _STEP)
            batches.close_if_idle(db, job.id)
        return job.id
    title, params = "Find themes and lay out the map", {"anew": anew}
    return queue.start(
        db, collection_id, Kind.OVERVIEW, title, params, first_step=_STEP, priority=Priority.LAST
    )


def latest(db: Connection, collection_id: int) -> Job | None:
    return queue.latest(db, Kind.OVERVIEW, collection_id)


def after_indexing(db: Connection, job: Job) -> None:
    """Start the job when the last import or indexing ends, unless it can wait for a request."""
    for collection in collections.every(db, [job.collection_id or 0]):
        is_wanted = collection.picture_count > SMALL or store.state(db, collection.id)
        is_last = all(each.id == job.id for each in _adding(db, collection.id))
        if is_wanted and is_last and not is_current(db, collection):
            queue.add_children(db, job, [start(db, collection.id)])


def _adding(db: Connection, collection_id: int) -> list[Job]:
    running = (job for job in queue.running(db, collection_id) if not job.awaits_drive)
    return [job for job in running if job.kind in {Kind.IMPORT, Kind.INDEX}]


def _start_if_due(backend: Backend, collection_id: int) -> None:
    """Start the job, unless pictures are still on their way, or the last one was stopped."""
    with backend.reading() as db:
        best = suitable_methods(backend.methods, index_log.of_collection(db, collection_id))[:1]
        job, adding = latest(db, collection_id), _adding(db, collection_id)
        if not best or (job and job.state != State.DONE):
            return
        # The first themes need not wait for the slower methods.
        is_awaited = any(e.kind == Kind.IMPORT or e.requires == best[0].name for e in adding)
        if is_awaited or (adding and store.state(db, collection_id)):
            return
        counters = store.counters_of(db, collections.by_id(db, collection_id))
        if job and job.params.get("counters") == counters:
            return  # It found nothing to work with, and would again.
    with backend.writing() as db:
        start(db, collections.by_id(db, collection_id).id)


def _run(attempt: Attempt) -> None:
    backend, anew = attempt.backend, attempt.job.params["anew"]
    with backend.reading() as db:
        collection = collections.by_id(db, attempt.collection_id)
        counters = store.counters_of(db, collection)
    update = Update(backend, collection.id, attempt.progress)
    update.prepare(with_map=collection.picture_count > SMALL, anew=anew)
    with attempt.finishing() as db:
        if update.save(db):
            queue.change(db, attempt.job.id, params={"anew": False, "counters": counters})
        else:
            queue.change(db, attempt.job.id, closing_step=_STEP)


STEPS = {_STEP: Step(_run)}
