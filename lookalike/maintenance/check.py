"""This module compares the database with its files and features, and repairs what it can."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from lookalike.derived import collection_methods, features, index_files, thumbnails
from lookalike.errors import LookalikeError
from lookalike.jobs import queue
from lookalike.library import collections, index_log, items, picture_files, sources
from lookalike.library.collections import Collection
from lookalike.library.filtering import browsing
from lookalike.library.filtering.matching import Matches
from lookalike.library.index_log import Log
from lookalike.library.lookup import Entry
from lookalike.maintenance import counters
from lookalike.methods import KeepsFiles
from lookalike.methods.features import from_bytes
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks
from lookalike.storage.files import chunks_of, stage

_PAGE = 1000
_Finding = tuple[str, Callable[[], object] | None]
"""What is wrong, and how to mend it."""


@dataclass(frozen=True)
class Problem:
    collection: str
    message: str
    repaired: bool = False
    """Features count as repaired once a job has been started to make them."""


def check(backend: Backend, *, repair: bool = False) -> Iterator[Problem]:
    """Yield each problem of the installation. Without `repair`, nothing is changed."""
    with backend.reading() as db:
        if db.dialect.name == "sqlite":
            verdicts = db.exec_driver_sql("PRAGMA quick_check").scalars().all()
            yield from (Problem("(database)", verdict) for verdict in verdicts if verdict != "ok")
        all_collections = collections.every(db)
        logs = index_log.of_collections(db, [each.id for each in all_collections])
        known = (log for log in logs if log.method in backend.methods)
        for method in dict.fromkeys(backend.methods[log.method] for log in known):
            if isinstance(method, KeepsFiles) and method.is_damaged():
                mend = method.repair if repair else None
                yield _attempt("(models)", f"The model of {method.name} is damaged.", mend)
        for collection in all_collections:
            for look in (_counters, _files, _indexes):
                for message, remedy in look(backend, db, collections.by_id(db, collection.id)):
                    yield _attempt(collection.name, message, remedy if repair else None)


def _attempt(name: str, message: str, mend: Callable[[], object] | None) -> Problem:
    try:
        if mend:
            mend()
    except (LookalikeError, OSError) as error:
        return Problem(name, f"{message} It can't be repaired: {error}")
    return Problem(name, message, repaired=mend is not None)


def _counters(backend: Backend, _db: Connection, collection: Collection) -> Iterator[_Finding]:
    if not counters.are_right(backend, collection.id):
        yield (
            "Its counters disagree with its pictures.",
            partial(counters.recount, backend, collection.id),
        )


def _indexes(backend: Backend, db: Connection, collection: Collection) -> Iterator[_Finding]:
    is_busy = bool(queue.running(db, collection.id))
    for log in index_log.of_collection(db, collection.id).values():
        if log.method not in backend.methods:
            continue
        method = backend.methods[log.method]
        finish = partial(collection_methods.add, backend, collection.name, [method.name])
        if log.method_key != method.key:
            yield f"{method.name} is from another version.", finish
            continue
        for path in index_files.damaged(backend, db, log):
            yield f"The index file {path} is damaged.", path.unlink
        if damaged := list(_damaged_vectors(backend, db, log)):
            message = f"{method.name} has {len(damaged)} missing or damaged feature vectors."
            yield message, partial(_redo_vectors, backend, log, damaged)
        if (waiting := collection.content_count - log.covered) > 0:
            advice = " A job is running." if is_busy else ""
            yield f"{method.name} lacks {waiting} pictures.{advice}", finish


def _damaged_vectors(backend: Backend, db: Connection, log: Log) -> Iterator[str]:
    retired = set(index_log.retired_between(db, log.id, 0, log.retired))
    for start in range(0, log.length, _PAGE):
        rows = index_log.vectors(db, log, start, min(start + _PAGE, log.length))
        is_sound, _ = from_bytes(backend.methods[log.method], [vector for _, vector in rows])
        for at, (hash, vector) in enumerate(rows):
            if not (is_sound[at] or vector == features.NOTHING or start + at in retired):
                yield hash


def _redo_vectors(backend: Backend, log: Log, hashes: list[str]) -> None:
    for chunk in in_chunks(hashes):
        with backend.writing() as db:
            index_log.discard_vectors(db, log.method_key, chunk)
    collection_methods.redo_damaged(backend)


def _files(backend: Backend, db: Connection, collection: Collection) -> Iterator[_Finding]:
    for source in sources.of_collection(db, collection.id):
        for folder in source.offline_parts:
            yield f"{source.location}/{folder} is offline. Rescan when it is back.", None
    after = None
    while page := browsing.page(db, Matches(db, [collection.id]), _PAGE, after=after):
        after = page[-1].id
        for entry in page:
            if not entry.offline and (fault := _fault_of_file(backend, entry)):
                mend = partial(_restore_stored_copy, backend, entry) if entry.stored else None
                yield f"{entry.full_path}: {fault}", mend
            if thumbnails.stored(backend, entry.hash) is None:
                mend = partial(thumbnails.remake, backend, entry.hash)
                yield f"{entry.full_path}: its thumbnail is missing or damaged.", mend
            parts = items.parts(db, [entry.hash]) if entry.kind != "picture" else []
            if lost := [p.hash for p in parts if thumbnails.stored(backend, p.hash) is None]:
                fault = f"the thumbnails of {len(lost)} frames or pages are missing or damaged."
                yield f"{entry.full_path}: {fault}", partial(_remake_thumbnails, backend, lost)


def _remake_thumbnails(backend: Backend, hashes: list[str]) -> None:
    for hash in hashes:
        thumbnails.remake(backend, hash)


def _fault_of_file(backend: Backend, entry: Entry) -> str | None:
    whose, advice = (
        ("the stored copy", "") if entry.stored else ("the file", " Rescan, or else remove it.")
    )
    try:
        with picture_files.path_of(backend, entry).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != entry.hash:
                return f"{whose} has changed since it was imported.{advice}"
    except OSError as error:
        return f"{whose} can't be read ({error.strerror}).{advice}"
    return None


def _restore_stored_copy(backend: Backend, entry: Entry) -> None:
    if (file := picture_files.open_verified(backend, None, entry.hash)) is None:
        raise LookalikeError(
            "No folder has a copy. Import the file or its archive again, or restore a backup."
        )
    with file:
        staged = stage(backend.incoming, chunks_of(file), entry.size)
    with backend.writing():
        backend.stored_files.adopt(staged)
