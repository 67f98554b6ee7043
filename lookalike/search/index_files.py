"""The files and tables that indexes keep. They only save time."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import OperationalError

from lookalike.catalog import Catalog, collections, index_log, vector_tables
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import indexes
from lookalike.errors import MethodError, NotFoundError
from lookalike.indexes.pgvector import PgvectorReader
from lookalike.search.coverage import is_usable
from lookalike.search.indexes import CatalogLog, reader_for


def damaged(catalog: Catalog, db: Connection, log: Log) -> Sequence[Path]:
    return reader_for(catalog, log).damaged_files(CatalogLog(catalog, db, log))


def write_missing(catalog: Catalog, collection_id: int) -> None:
    """So that the first search doesn't have to."""
    with catalog.reading() as db:
        for log in index_log.of_collection(db, collection_id).values():
            # The method may have been turned off meanwhile, or be broken. A search will say so.
            with suppress(NotFoundError, MethodError):
                if is_usable(catalog, log):
                    reader_for(catalog, log).persist(CatalogLog(catalog, db, log))


def replace(catalog: Catalog, log: Log) -> None:
    """For a log that has passed to another version of its method."""
    shutil.rmtree(catalog.index_folder / str(log.id), ignore_errors=True)
    write_missing(catalog, log.collection_id)


def without_graph(catalog: Catalog) -> list[Log]:
    if catalog.settings.vector_index == "flat":  # Making every method's reader would be in vain.
        return []
    with catalog.reading() as db:
        logs = index_log.of_collections(db, [each.id for each in collections.every(db)])
    found = []
    for log in (each for each in logs if each.length and is_usable(catalog, each)):
        with suppress(MethodError):
            reader = reader_for(catalog, log)
            if isinstance(reader, PgvectorReader) and not reader.table.has_graph():
                found.append(log)
    return found


def delete_unused(catalog: Catalog) -> None:
    folders = list(catalog.index_folder.glob("*"))
    with catalog.reading() as db:
        tables = set(vector_tables.names(db))
        used = db.execute(select(*indexes.c["id", "method_key"])).all()
    for name in tables - {vector_tables.name_for(*each) for each in used}:
        with suppress(OperationalError), catalog.writing(None) as db:  # Or else the next time.
            vector_tables.drop(db, name)
    used_folders = {str(each.id) for each in used}
    for folder in folders:
        if folder.name not in used_folders:
            shutil.rmtree(folder, ignore_errors=True)
        for path in set(folder.glob("[!.]*")) - set(folder.glob("*-*-*.*")):
            path.unlink(missing_ok=True)
