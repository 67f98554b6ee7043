"""Comparing the catalogue with its files and features. Nothing is changed."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, distinct, func, select

from lookalike.catalog import collections, index_log, pictures, schema
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.collections import Collection
from lookalike.catalog.pictures import Entry

_PAGE = 1000


@dataclass(frozen=True)
class Problem:
    collection: str
    message: str


def check(catalog: Catalog) -> Iterator[Problem]:
    with catalog.reading() as db:
        if db.dialect.name == "sqlite":
            verdicts = db.exec_driver_sql("PRAGMA quick_check").scalars()
            yield from (Problem("(database)", verdict) for verdict in verdicts if verdict != "ok")
        for collection in collections.every(db):
            for look in (_counts, _indexes, _files):
                for message in look(catalog, db, collection):
                    yield Problem(collection.name, message)


def _counts(_catalog: Catalog, db: Connection, collection: Collection) -> Iterator[str]:
    own = schema.collections.c.id == collection.id
    claimed = [
        select(column).where(own).scalar_subquery()
        for column in schema.collections.c["picture_count", "content_count"]
    ]
    counted = func.count(), func.count(distinct(schema.pictures.c.hash))
    # One statement, so that a running import can't come between the two sides.
    row = db.execute(select(*counted, *claimed).where(pictures.present_in(collection.id))).one()
    if row[:2] != row[2:]:
        yield f"It holds {row[0]} pictures ({row[1]} different), but its counters say otherwise."


def _indexes(catalog: Catalog, db: Connection, collection: Collection) -> Iterator[str]:
    for log in index_log.of_collection(db, collection.id).values():
        method = catalog.methods[log.method]
        if log.method_key != method.key:
            yield f"{method.name} is from another version. Start the server to rebuild it."
            continue
        if (waiting := collection.content_count - log.covered) > 0:
            yield f"{method.name} lacks {waiting} pictures. Let its job finish, or rescan."
        sound_sizes = {0, method.dimensions * np.dtype(method.dtype).itemsize}
        retired, unsound = set(index_log.retired_between(db, log.id, 0, log.retired)), 0
        for start in range(0, log.length, _PAGE):
            rows = index_log.vectors(db, log, start, min(start + _PAGE, log.length))
            unsound += sum(
                position not in retired and (vector is None or len(vector) not in sound_sizes)
                for position, (_, vector) in enumerate(rows, start)
            )
        if unsound:
            yield f"{method.name} has {unsound} missing or damaged feature vectors."


def _files(catalog: Catalog, db: Connection, collection: Collection) -> Iterator[str]:
    for source in collections.sources_of(db, collection.id):
        if source.offline:
            yield f"{source.title} is offline. Rescan when it is back."
    after = None
    while page := pictures.browse(db, collection.id, _PAGE, after=after):
        after = page[-1].id
        for entry in page:
            if not catalog.thumbnails.path(entry.hash).is_file():
                yield f"{entry.full_path}: its thumbnail is missing."
            if not entry.offline and (fault := _fault_of_original(catalog, entry)):
                yield f"{entry.full_path}: {fault}"


def _fault_of_original(catalog: Catalog, entry: Entry) -> str | None:
    whose = "the stored copy" if entry.stored else "the file"
    try:
        with pictures.file_of(catalog, entry).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != entry.hash:
                return f"{whose} has changed since it was imported."
    except OSError as error:
        return f"{whose} can't be read ({error.strerror})."
    return None
