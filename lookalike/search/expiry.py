"""Searches and their uploads go when they are old, or when they take too much room."""

import time

from sqlalchemy import ColumnElement, Connection, delete, false, func, select

from lookalike.catalog import Catalog
from lookalike.catalog.database import in_chunks
from lookalike.catalog.schema import search_files, searches
from lookalike.errors import ConflictError

_DAY = 24 * 3600


def oldest_alive(catalog: Catalog) -> float:
    return time.time() - catalog.settings.search_days * _DAY


def delete_expired(catalog: Catalog, db: Connection) -> None:
    is_old = searches.c.used_at < oldest_alive(catalog)
    delete_where(catalog, db, (searches.c.kept == false()) & is_old)


def make_room(catalog: Catalog, db: Connection, needed: int) -> None:
    """Delete the least recently used searches until `needed` more bytes fit the quota."""
    quota = catalog.settings.max_searches_bytes
    if needed > quota:
        raise ConflictError("This search alone is larger than LOOKALIKE_MAX_SEARCHES_BYTES.")
    loose = searches.c.kept == false()
    excess = (db.scalar(select(func.sum(searches.c.size)).where(loose)) or 0) + needed - quota
    oldest = select(searches.c.id, searches.c.size).where(loose).order_by(searches.c.used_at)
    while excess > 0:
        search_id, size = db.execute(oldest.limit(1)).one()
        delete_where(catalog, db, searches.c.id == search_id)
        excess -= size


def delete_where(catalog: Catalog, db: Connection, condition: ColumnElement[bool]) -> None:
    uploads = db.scalars(select(search_files.c.hash).join(searches).where(condition)).all()
    db.execute(delete(searches).where(condition))
    for hashes in in_chunks(uploads):
        shared = db.scalars(select(search_files.c.hash).where(search_files.c.hash.in_(hashes)))
        catalog.queries.delete(set(hashes) - set(shared))
