"""Searches and their uploads go when they are old, or when they take too much room."""

import time

from sqlalchemy import ColumnElement, Connection, delete, false, func, select

from lookalike.catalog import Catalog
from lookalike.catalog.database import in_chunks
from lookalike.catalog.schema import search_files, searches
from lookalike.errors import ConflictError

_TOO_LARGE = "This search alone is larger than LOOKALIKE_MAX_SEARCHES_BYTES."
_DAY = 24 * 3600
_IS_LOOSE = searches.c.kept == false()
_LOOSE_BYTES = select(func.sum(searches.c.size)).where(_IS_LOOSE)
_OLDEST = (
    select(searches.c.id, searches.c.size).where(_IS_LOOSE).order_by(searches.c.used_at).limit(1)
)


def oldest_alive(catalog: Catalog) -> float:
    return time.time() - catalog.settings.search_days * _DAY


def delete_expired(catalog: Catalog, db: Connection) -> None:
    delete_where(catalog, db, _IS_LOOSE & (searches.c.used_at < oldest_alive(catalog)))


def make_room(catalog: Catalog, db: Connection, needed: int, sparing: str = "") -> None:
    """Delete the least recently used searches, visitors' first, until `needed` more bytes fit."""
    quota = catalog.settings.max_searches_bytes
    if needed > quota:
        raise ConflictError(_TOO_LARGE)
    excess = (db.scalar(_LOOSE_BYTES) or 0) + needed - quota
    others = _OLDEST.where(searches.c.id != sparing)
    for candidates in (others.where(searches.c.by_visitor), others):
        while excess > 0 and (oldest := db.execute(candidates).first()):
            delete_where(catalog, db, searches.c.id == oldest.id)
            excess -= oldest.size
    if excess > 0:
        raise ConflictError(_TOO_LARGE)


def delete_where(catalog: Catalog, db: Connection, condition: ColumnElement[bool]) -> None:
    uploads = db.scalars(select(search_files.c.hash).join(searches).where(condition)).all()
    db.execute(delete(searches).where(condition))
    for hashes in in_chunks(uploads):
        shared = db.scalars(select(search_files.c.hash).where(search_files.c.hash.in_(hashes)))
        catalog.queries.delete(set(hashes) - set(shared))
