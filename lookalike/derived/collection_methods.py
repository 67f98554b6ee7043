"""These functions turn a collection's methods on and off, and rebuild their indexes."""

from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import delete

from lookalike.derived import index_files, indexing
from lookalike.derived.describing import FeatureProducer
from lookalike.derived.sampling import SamplingProducer
from lookalike.errors import ConflictError, NotFoundError
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import State
from lookalike.jobs.tables import jobs
from lookalike.library import collections, index_log
from lookalike.storage.backend import Backend


def add(backend: Backend, collection_name: str, names: Iterable[str]) -> list[int]:
    """Give a collection these methods, and return the ids of the jobs that index it."""
    methods = list(map(backend.methods.to_index, names))
    with backend.writing() as db:
        collection = collections.named(db, collection_name)
        for method in methods:
            index_log.ensure(db, collection.id, method)
        describing = list(map(FeatureProducer, methods))
        started = indexing.catch_up(db, collection.id, [SamplingProducer(), *describing])
        for each in describing:
            # A search never fetches such a model, so a job does, even with no picture to describe.
            is_missing = each.method.awaits_download and collection.content_count
            if is_missing and not each.is_behind(db, collection.id):
                started.append(indexing.start(db, collection.id, each))
        return started


def drop(backend: Backend, collection_name: str, name: str) -> None:
    """Stop keeping a method up to date. Its vectors stay, so adding it again costs nothing."""
    with backend.writing() as db:
        collection = collections.named(db, collection_name)
        logs = index_log.of_collection(db, collection.id)
        if name not in logs:
            backend.methods[name]  # One that is no longer installed can still be turned off.
        if {each for each, log in logs.items() if not log.transcribes} == {name}:
            raise ConflictError("A collection needs at least one method that ranks.")
        if job := indexing.unfinished(db, collection.id).get(name):
            db.execute(delete(jobs).where(jobs.c.id == job.id))
        index_log.drop(db, collection.id, name)


def stop_everywhere(backend: Backend, name: str) -> None:
    """End the jobs of a method that is about to be removed, since nobody could finish them."""
    with backend.writing() as db:
        db.execute(delete(jobs).where(jobs.c.requires == name, jobs.c.kind == Kind.INDEX))
        for job in queue.newest(db, jobs.c.requires == name, jobs.c.state == State.RUNNING):
            queue.stop(db, job.id, State.FAILED, f"The method {name} has been removed.")


def rebuild_outdated(backend: Backend) -> None:
    """Start indexing afresh wherever a method's version has changed."""
    with backend.reading() as db:
        names = {each.id: each.name for each in collections.every(db)}
        logs = index_log.of_collections(db, list(names))
    for log in logs:
        if log.method in backend.methods and not log.is_usable(backend.methods):
            add(backend, names[log.collection_id], [log.method])


def redo_damaged(backend: Backend) -> None:
    """Start making the vectors that were discarded, once any job that is at work has ended."""
    with backend.reading() as db:
        logs = [log for log in index_log.damaged(db) if log.method in backend.methods]
        running = queue.running(db) if logs else []
    busy = {
        (job.collection_id, job.requires)
        for job in running
        if job.kind == Kind.INDEX and not job.awaits_drive
    }
    logs = [log for log in logs if (log.collection_id, log.method) not in busy]
    for log in logs:
        with backend.writing() as db, suppress(NotFoundError):
            index_log.note_repair_started(db, log)
            indexing.catch_up(db, log.collection_id, [FeatureProducer(backend.methods[log.method])])


def build_missing_graphs(backend: Backend) -> None:
    """Start a job for each index that pgvector should have a graph of, but hasn't."""
    for log in index_files.without_graph(backend):
        with backend.writing() as db, suppress(NotFoundError):
            running = queue.running(db, collections.by_id(db, log.collection_id).id)
            # An import builds it when it ends.
            is_coming = any(job.kind == Kind.IMPORT and not job.is_held_up for job in running)
            if not is_coming and log.method not in indexing.unfinished(db, log.collection_id):
                producer = FeatureProducer(backend.methods[log.method])
                producer.title += " in PostgreSQL"
                indexing.start(db, log.collection_id, producer)
