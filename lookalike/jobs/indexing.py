"""Describing pictures that are already in a collection: slow methods, and methods added later."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection, delete

from lookalike.catalog import Catalog, collections, features, index_log, pictures, sources
from lookalike.catalog.database import in_chunks
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import jobs
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    TooLargeError,
    TryLaterError,
    UnreadablePictureError,
)
from lookalike.importing.drives import Drives
from lookalike.importing.found import Outcome, Verdict
from lookalike.jobs import queue, records, report
from lookalike.jobs.records import Job, Kind, Priority, State
from lookalike.jobs.run import Run
from lookalike.methods import Method
from lookalike.pictures import Picture, decode
from lookalike.search import segments

_BATCH = 16
_PLANNED_AT_ONCE = 2000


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


def redo_damaged(catalog: Catalog) -> None:
    """Start making the vectors that were found damaged and discarded."""
    with catalog.reading() as db:
        if not index_log.damaged(db):
            return
    with catalog.writing() as db:
        for log in index_log.damaged(db):
            index_log.note_repair_started(db, log)
            with suppress(NotFoundError):
                catch_up(catalog, db, log.collection_id, [catalog.methods[log.method]])


def catch_up(
    catalog: Catalog,
    db: Connection,
    collection_id: int,
    methods: Iterable[Method] | None = None,
    *,
    unless_begun: bool = False,
) -> list[int]:
    """Start a job for each of the collection's methods that hasn't seen every picture."""
    count = collections.by_id(db, collection_id).content_count
    logs = index_log.of_collection(db, collection_id)
    begun = unfinished(db, collection_id) if unless_begun else {}
    return [
        _start(db, collection_id, method)
        for method in methods or catalog.methods
        if method.name in logs and logs[method.name].covered < count and method.name not in begun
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
    vectors, offline = {}, dict[str, TryLaterError]()
    with features.Describer(run.catalog, run.items, [method]) as describer:
        for hash in run.items:
            try:
                vectors[hash] = describer.vectors(hash, partial(_picture, run, hash))
            except (InvalidInputError, TooLargeError) as error:
                describer.faults[hash] = str(error)
            except TryLaterError as error:
                offline[hash] = error
    if len(offline) == len(run.items):
        raise offline.popitem()[1]
    with run.finishing() as db:
        described = pictures.known_contents(db, vectors.keys() - describer.faults.keys())
        features.save(db, {hash: vectors[hash] for hash in described})
        index_log.extend(db, _log(db, run), described)
        report.add_to_tally(db, run.job.id, Counter(described=len(described)))
        _skip(run, db, describer.faults)
        if offline:  # They go to the back, so that they hold up no other picture.
            queue.add(db, run.job.id, "describe", [list(offline)])
            report.settle(db, run.job.id, -len(offline))


def give_up(run: Run) -> None:
    with run.finishing() as db:
        _skip(
            run, db, dict.fromkeys(run.items, f"It crashed the method {run.job.params['method']}.")
        )


def _skip(run: Run, db: Connection, reasons: Mapping[str, str]) -> None:
    copies = pictures.copies(db, run.job.collection_id, reasons)
    paths = {entries[0].path: reasons[hash] for hash, entries in copies.items()}
    verdicts = [Verdict(path, Outcome.SKIPPED, reason) for path, reason in paths.items()]
    report.record(run.catalog, db, run.job.id, verdicts)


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
        places = [
            (sources.get(db, each.source_id), each.path) for each in entries if not each.stored
        ]
    for source, path in places:
        Drives(run.catalog, source).wait_if_offline(path)
    raise UnreadablePictureError("The file has gone or changed since it was imported. Rescan.")
