"""These functions write, check and delete the indexes' files and tables, which only save time."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import OperationalError

from lookalike.derived.index_readers import StoredLog, reader_for
from lookalike.errors import MethodError, NotFoundError
from lookalike.indexes.pgvector import PgvectorReader
from lookalike.library import collections, index_log
from lookalike.library.index_log import Log
from lookalike.library.tables import indexes
from lookalike.storage import vector_tables
from lookalike.storage.backend import Backend

_DRAFT_SECONDS = 24 * 3600


def damaged(backend: Backend, db: Connection, log: Log) -> Sequence[Path]:
    if log.transcribes:
        return []
    return reader_for(backend, log).damaged_files(StoredLog(backend, db, log))


def write_missing(backend: Backend, collection_id: int) -> None:
    """Write a collection's missing index files, so that the first search doesn't have to."""
    with backend.reading() as db:
        for log in index_log.of_collection(db, collection_id).values():
            # The method may have been turned off meanwhile, or be broken. A search will say so.
            with suppress(NotFoundError, MethodError):
                if _has_index(backend, log):
                    reader_for(backend, log).persist(StoredLog(backend, db, log))


def without_graph(backend: Backend) -> list[Log]:
    if backend.settings.vector_index == "flat":  # Making every method's reader would be in vain.
        return []
    with backend.reading() as db:
        logs = index_log.of_collections(db, [each.id for each in collections.every(db)])
    found = []
    for log in (each for each in logs if each.length and _has_index(backend, each)):
        with suppress(MethodError):
            reader = reader_for(backend, log)
            if isinstance(reader, PgvectorReader) and not reader.table.has_graph():
                found.append(log)
    return found


def _has_index(backend: Backend, log: Log) -> bool:
    return log.is_usable(backend.methods) and not log.transcribes


def delete_unused(backend: Backend) -> None:
    folders = list(backend.index_folder.glob("*"))
    with backend.reading() as db:
        tables = set(vector_tables.names(db))
        used = db.execute(select(*indexes.c["id", "method_key"])).all()
    for name in tables - {vector_tables.name_for(*each) for each in used}:
        with suppress(OperationalError), backend.writing(None) as db:  # Or else the next time.
            vector_tables.drop(db, name)
    used_folders = {str(each.id) for each in used}
    for folder in folders:
        if folder.name not in used_folders:
            shutil.rmtree(folder, ignore_errors=True)
        for path in set(folder.glob("[!.]*")) - set(folder.glob("*-*-*.*")):
            path.unlink(missing_ok=True)
        for draft in folder.glob(".*"):  # A process was killed while it wrote this.
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                    draft.unlink()
