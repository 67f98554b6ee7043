"""The files that indexes keep. They only save time."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, select

from lookalike.catalog import Catalog, index_log
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import indexes
from lookalike.errors import MethodError, NotFoundError
from lookalike.search.coverage import is_usable
from lookalike.search.indexes import CatalogLog


def damaged(catalog: Catalog, db: Connection, log: Log) -> Sequence[Path]:
    return catalog.methods[log.method].index().damaged_files(CatalogLog(catalog, db, log))


def write_missing(catalog: Catalog, collection_id: int) -> None:
    """So that the first search doesn't have to."""
    with catalog.reading() as db:
        for log in index_log.of_collection(db, collection_id).values():
            # The method may have been turned off meanwhile, or be broken. A search will say so.
            with suppress(NotFoundError, MethodError):
                if is_usable(catalog, log):
                    catalog.methods[log.method].index().write_files(CatalogLog(catalog, db, log))


def delete_unused(catalog: Catalog) -> None:
    folders = list(catalog.index_folder.glob("*"))
    with catalog.reading() as db:
        used = set(map(str, db.scalars(select(indexes.c.id))))
    for folder in folders:
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)
        for path in set(folder.glob("[!.]*")) - set(folder.glob("*-*-*.*")):
            path.unlink(missing_ok=True)
