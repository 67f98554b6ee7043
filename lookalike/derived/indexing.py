"""Describing pictures that are already in a collection: slow methods, and methods added later."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, partial

from sqlalchemy import ColumnElement, Connection, delete

from lookalike.derived import features, index_files
from lookalike.duplicates import duplicates_job
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    TooLargeError,
    TryLaterError,
    UnreadablePictureError,
)
from lookalike.jobs import batches, queue, report
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Job, Priority, State
from lookalike.jobs.tables import jobs
from lookalike.library import collections, index_log, lookup, picture_files, sources
from lookalike.library.disk.drives import Drives
from lookalike.library.index_log import Log
from lookalike.media import decode
from lookalike.methods import Method
from lookalike.methods.keypoints import Keypoints
from lookalike.pictures import Bitmap
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

BATCH = 16
_PLANNED_AT_ONCE = 2000


def add_methods(backend: Backend, collection_name: str, names: Iterable[str]) -> list[int]:
    methods = list(map(backend.methods.to_index, names))
    with backend.writing() as db:
        collection = collections.named(db, collection_name)
        for method in methods:
            index_log.ensure(db, collection.id, method)
        return catch_up(backend, db, collection.id, methods)


def drop_method(backend: Backend, collection_name: str, name: str) -> None:
    """Stop keeping it up to date. Its vectors stay, so adding it again costs nothing."""
    with backend.writing() as db:
        collection = collections.named(db, collection_name)
        own = index_log.of_collection(db, collection.id)
        if name not in own:
            backend.methods[name]  # One that is no longer installed can still be turned off.
        if own.keys() == {name}:
            raise ConflictError("A collection needs at least one method.")
        own_jobs = jobs.c.collection_id == collection.id, _is_unfinished_work_of(name)
        db.execute(delete(jobs).where(*own_jobs))
        index_log.drop(db, collection.id, name)


def stop_everywhere(backend: Backend, name: str) -> None:
    """For a method that is about to go. Nobody could finish its jobs."""
    with backend.writing() as db:
        db.execute(delete(jobs).where(jobs.c.requires == name, jobs.c.kind == Kind.INDEX))
        for job in queue.newest(db, jobs.c.requires == name, jobs.c.state == State.RUNNING):
            queue.stop(db, job.id, State.FAILED, f"The method {name} has been removed.")


def rebuild_outdated(backend: Backend) -> None:
    """Recompute the methods that have changed, and whose features can no longer be used."""
    with backend.reading() as db:
        outdated = [
            (collection.name, log.method)
            for collection in collections.every(db)
            for log in index_log.of_collection(db, collection.id).values()
            if log.method in backend.methods and not log.is_usable(backend.methods)
        ]
    for collection_name, name in outdated:
        add_methods(backend, collection_name, [name])


def build_missing_graphs(backend: Backend) -> None:
    """After a switch to pgvector, or a table's loss. Until then, every vector is measured."""
    for log in index_files.without_graph(backend):
        with backend.writing() as db, suppress(NotFoundError):
            running = queue.running(db, collections.by_id(db, log.collection_id).id)
            # An import builds it when it ends.
            is_coming = any(job.kind == Kind.IMPORT and not job.is_held_up for job in running)
            if not is_coming and log.method not in unfinished(db, log.collection_id):
                job_id = start(db, log.collection_id, backend.methods[log.method])
                queue.change(db, job_id, title=f"Index with {log.method} in PostgreSQL")


def redo_damaged(backend: Backend) -> None:
    """Start making the vectors that were found damaged and discarded."""
    with backend.reading() as db:
        if not any(log.method in backend.methods for log in index_log.damaged(db)):
            return
    with backend.writing() as db:
        for log in index_log.damaged(db):
            if log.method not in backend.methods:
                continue
            index_log.note_repair_started(db, log)
            with suppress(NotFoundError):
                catch_up(backend, db, log.collection_id, [backend.methods[log.method]])


def catch_up(
    backend: Backend,
    db: Connection,
    collection_id: int,
    methods: Iterable[Method] | None = None,
    *,
    unless_begun: bool = False,
    priority: Priority | None = None,
) -> list[int]:
    """Start a job for each of the collection's methods that hasn't seen every picture."""
    count = collections.by_id(db, collection_id).content_count
    logs = index_log.of_collection(db, collection_id)
    begun = unfinished(db, collection_id) if unless_begun else {}
    return [
        start(db, collection_id, method, priority)
        for method in methods or backend.methods
        if method.name in logs and logs[method.name].covered < count and method.name not in begun
    ]


def unfinished(db: Connection, collection_id: int) -> dict[str, Job]:
    """By method."""
    own = (jobs.c.collection_id == collection_id, jobs.c.kind == Kind.INDEX)
    found = queue.newest(db, *own, jobs.c.state != State.DONE)
    return {job.params["method"]: job for job in found}


def versions_for(backend: Backend, db: Connection, log: Log) -> list[Method]:
    """The one that serves; and during an upgrade, the one that will."""
    serving, latest = log.method_in(backend.methods), backend.methods[log.method]
    if serving is latest:
        return [serving]
    upgrading = jobs.c.kind == Kind.UPGRADE, _is_unfinished_work_of(log.method)
    return [serving, latest] if queue.newest(db, *upgrading, limit=1) else [serving]


def plan(attempt: Attempt) -> None:
    (method, *_), log = _subject(attempt)
    with attempt.writing() as db:
        batches.restart(db, attempt.batch)
    method.prepare(attempt.progress)
    with attempt.backend.reading() as reader:
        for page in index_log.unlisted(reader, log, _PLANNED_AT_ONCE):
            with attempt.writing(LockScope.COLLECTION) as db:
                index_log.extend(
                    db, _log(db, attempt), [hash for hash, described in page if described]
                )
                waiting = [hash for hash, described in page if not described]
                batches.add(db, attempt.job.id, "describe", in_chunks(waiting, BATCH))
    with attempt.finishing() as db:
        queue.change(db, attempt.job.id, started_at=None)  # The download is no part of the rate.


def describe(attempt: Attempt) -> None:
    versions, _ = _subject(attempt)
    for method in versions:
        method.prepare(attempt.progress)
    vectors, offline = {}, dict[str, TryLaterError]()
    with features.Describer(attempt.backend, attempt.items, versions) as describer:
        for hash in attempt.items:
            try:
                vectors[hash] = describer.vectors(hash, cache(partial(_picture, attempt, hash)))
            except (InvalidInputError, TooLargeError) as error:
                describer.faults[hash] = str(error)
            except TryLaterError as error:
                offline[hash] = error
    if len(offline) == len(attempt.items):
        raise offline.popitem()[1]
    with attempt.finishing(LockScope.JOB) as db:
        described = lookup.known_contents(db, vectors.keys() - describer.faults.keys())
        features.save(db, {hash: vectors[hash] for hash in described})
        attempt.lock_collection(db)
        index_log.extend(db, _log(db, attempt), described)
        report.add_to_tally(db, attempt.job.id, Counter(described=len(described)))
        _skip(attempt, db, describer.faults)
        if offline:  # They go to the back, so that they hold up no other picture.
            batches.add(db, attempt.job.id, "describe", [list(offline)])
            report.settle(db, attempt.job.id, -len(offline))


def give_up(attempt: Attempt) -> None:
    with attempt.finishing() as db:
        _skip(
            attempt,
            db,
            dict.fromkeys(attempt.items, f"It crashed the method {attempt.job.params['method']}."),
        )


def _skip(attempt: Attempt, db: Connection, reasons: Mapping[str, str]) -> None:
    copies = lookup.copies(db, attempt.job.collection_id, reasons)
    paths = {entries[0].path: reasons[hash] for hash, entries in copies.items()}
    outcomes = [FileOutcome(path, Outcome.SKIPPED, reason) for path, reason in paths.items()]
    report.record(attempt.backend, db, attempt.job.id, outcomes)


def close(attempt: Attempt) -> None:
    index_files.write_missing(attempt.backend, attempt.job.collection_id)
    with attempt.finishing() as db:
        if attempt.job.requires == Keypoints.name:
            duplicates_job.start(db, attempt.job.collection_id)


def start(
    db: Connection, collection_id: int, method: Method, priority: Priority | None = None
) -> int:
    if job := unfinished(db, collection_id).get(method.name):
        db.execute(delete(jobs).where(jobs.c.id == job.id))
    usual = Priority.SLOW if method.cost else Priority.NORMAL
    return queue.start(
        db,
        collection_id,
        Kind.INDEX,
        f"Index with {method.name}",
        {"method": method.name},
        first_step="plan index",
        closing_step="close index",
        priority=usual if priority is None else priority,
        requires=method.name,
    )


def _is_unfinished_work_of(method: str) -> ColumnElement[bool]:
    is_work = jobs.c.kind.in_([Kind.INDEX, Kind.UPGRADE])
    return is_work & (jobs.c.requires == method) & (jobs.c.state != State.DONE)


def _log(db: Connection, attempt: Attempt) -> Log:
    return index_log.of_collection(db, attempt.job.collection_id)[attempt.job.params["method"]]


def _subject(attempt: Attempt) -> tuple[list[Method], Log]:
    with attempt.backend.reading() as db:
        versions = versions_for(attempt.backend, db, log := _log(db, attempt))
    if not log.is_usable(attempt.backend.methods):
        raise TryLaterError(f"A worker has another version of {log.method} than the server.")
    return versions, log


def _picture(attempt: Attempt, hash: str, side: int) -> Bitmap:
    if data := picture_files.read(attempt.backend, attempt.job.collection_id, hash):
        return decode(data, side=side)
    with attempt.backend.reading() as db:
        entries = lookup.copies(db, attempt.job.collection_id, [hash]).get(hash, [])
        places = [
            (sources.get(db, each.source_id), each.path) for each in entries if not each.stored
        ]
    for source, path in places:
        Drives(attempt.backend, source).wait_if_offline(path)
    raise UnreadablePictureError("The file has gone or changed since it was imported. Rescan.")


STEPS = {"plan index": Step(plan), "describe": Step(describe, give_up), "close index": Step(close)}
