"""Describing pictures that are already in a collection: slow methods, and methods added later."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, delete

from lookalike.catalog import Catalog, collections, features, index_log, pictures
from lookalike.catalog.database import in_chunks
from lookalike.catalog.index_log import Log
from lookalike.catalog.names import to_file_name
from lookalike.catalog.schema import jobs
from lookalike.errors import ConflictError, TryLaterError
from lookalike.importing import folders
from lookalike.importing.reading import offline
from lookalike.jobs import queue, records, report
from lookalike.jobs.records import Job, Kind, Priority, State
from lookalike.jobs.run import Run
from lookalike.methods import Method
from lookalike.pictures import Picture, decode
from lookalike.search import segments

_BATCH = 16
_PLANNED_AT_ONCE = 2000


class _GoneError(Exception):
    """No copy of the file is as it was imported."""


def add_methods(catalog: Catalog, collection_name: str, names: Iterable[str]) -> list[int]:
    methods = [catalog.methods[name] for name in names]
    with catalog.writing() as db:
        collection = collections.named(db, collection_name)
        for method in methods:
            index_log.ensure(db, collection.id, method)
        return catch_up(catalog, db, collection.id, methods)


def drop_method(catalog: Catalog, collection_name: str, name: str) -> None:
    """Stop keeping it up to date. Its vectors stay, so adding it again costs nothing."""
    method = catalog.methods[name]
    with catalog.writing() as db:
        collection = collections.named(db, collection_name)
        if index_log.of_collection(db, collection.id).keys() == {name}:
            raise ConflictError("A collection needs at least one method.")
        _drop_unfinished(db, collection.id, method)
        index_log.drop(db, collection.id, name)


def rebuild_outdated(catalog: Catalog) -> None:
    """After an upgrade, recompute the methods whose version has changed, and only those."""
    with catalog.reading() as db:
        outdated = [
            (collection.name, log.method)
            for collection in collections.every(db)
            for log in index_log.of_collection(db, collection.id).values()
            if log.method_key != catalog.methods[log.method].key
        ]
    for collection_name, name in outdated:
        add_methods(catalog, collection_name, [name])


def catch_up(
    catalog: Catalog, db: Connection, collection_id: int, methods: Iterable[Method] | None = None
) -> list[int]:
    """Start a job for each of the collection's methods that hasn't seen every picture."""
    count = collections.by_id(db, collection_id).content_count
    logs = index_log.of_collection(db, collection_id)
    return [
        _start(db, collection_id, method)
        for method in methods or catalog.methods
        if method.name in logs and logs[method.name].covered < count
    ]


def unfinished(db: Connection, collection_id: int) -> dict[str, Job]:
    """By method."""
    own = (jobs.c.collection_id == collection_id, jobs.c.kind == Kind.INDEX)
    found = records.newest(db, *own, jobs.c.state != State.DONE)
    return {job.params["method"]: job for job in found}


def plan(run: Run) -> None:
    method, log = _subject(run)
    with run.writing() as db:
        queue.restart(db, run.batch)
    method.prepare(run.progress)
    with run.catalog.reading() as reader:
        for page in index_log.unlisted(reader, log, _PLANNED_AT_ONCE):
            with run.writing() as db:
                index_log.extend(db, _log(db, run), [hash for hash, described in page if described])
                waiting = [hash for hash, described in page if not described]
                queue.add(db, run.job.id, "describe", in_chunks(waiting, _BATCH))
    with run.finishing() as db:
        records.change(db, run.job.id, started_at=None)  # The download is no part of the rate.


def describe(run: Run) -> None:
    method, _ = _subject(run)
    method.prepare(run.progress)
    vectors = {}
    with features.Describer(run.catalog, run.items, [method]) as describer:
        for hash in run.items:
            with suppress(_GoneError):
                vectors[hash] = describer.vectors(hash, partial(_picture, run, hash))
    with run.finishing() as db:
        still_there = pictures.known_contents(db, vectors)
        features.save(db, {hash: vectors[hash] for hash in still_there})
        index_log.extend(db, _log(db, run), vectors)
        counts = Counter(described=len(vectors), unreadable=len(run.items) - len(vectors))
        report.add_to_tally(db, run.job.id, counts)


def give_up(run: Run) -> None:
    with run.finishing() as db:
        report.add_to_tally(db, run.job.id, Counter(unreadable=len(run.items)))


def close(run: Run) -> None:
    segments.write_missing(run.catalog, run.job.collection_id)
    with run.finishing():
        pass


def _start(db: Connection, collection_id: int, method: Method) -> int:
    _drop_unfinished(db, collection_id, method)
    return records.start(
        db,
        collection_id,
        Kind.INDEX,
        f"Index with {method.name}",
        {"method": method.name},
        first_step="plan index",
        closing_step="close index",
        priority=Priority.SLOW if method.cost else Priority.NORMAL,
    )


def _drop_unfinished(db: Connection, collection_id: int, method: Method) -> None:
    if job := unfinished(db, collection_id).get(method.name):
        db.execute(delete(jobs).where(jobs.c.id == job.id))


def _log(db: Connection, run: Run) -> Log:
    return index_log.of_collection(db, run.job.collection_id)[run.job.params["method"]]


def _subject(run: Run) -> tuple[Method, Log]:
    method = run.catalog.methods[run.job.params["method"]]
    with run.catalog.reading() as db:
        log = _log(db, run)
    if log.method_key != method.key:
        raise TryLaterError(f"A worker has another version of {method.name} than the server.")
    return method, log


def _picture(run: Run, hash: str) -> Picture:
    if data := pictures.read_original(run.catalog, run.job.collection_id, hash):
        return decode(data)
    with run.catalog.reading() as db:
        entries = pictures.copies(db, run.job.collection_id, [hash]).get(hash, [])
    for entry in entries:
        if not entry.stored and not folders.is_reachable(Path(to_file_name(entry.location))):
            raise offline(entry.source)
    raise _GoneError
