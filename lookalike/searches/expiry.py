"""These functions delete searches and their uploads when they are old or take too much room."""

import time

from sqlalchemy import ColumnElement, Connection, delete, false, func, select

from lookalike.errors import ConflictError
from lookalike.searches.tables import search_files, searches
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_TOO_LARGE = "This search alone is larger than LOOKALIKE_MAX_SEARCHES_BYTES."
_TOO_LARGE_FOR_VISITOR = "This search needs more room than visitors have. Try smaller pictures."
_VISITORS_LEAST_SHARE = 1 / 16
"""Of the quota. Visitors have it on top when the owner's searches have taken the rest."""
_DAY = 24 * 3600
_IS_LOOSE = searches.c.kept == false()
_LOOSE_BYTES = select(func.sum(searches.c.size)).where(_IS_LOOSE)
_OLDEST = (
    select(searches.c.id, searches.c.size).where(_IS_LOOSE).order_by(searches.c.used_at).limit(1)
)


def oldest_alive(backend: Backend) -> float:
    return time.time() - backend.settings.search_days * _DAY


def delete_expired(backend: Backend, db: Connection) -> None:
    delete_where(backend, db, _IS_LOOSE & (searches.c.used_at < oldest_alive(backend)))


def check_room(backend: Backend, db: Connection, search_id: str) -> int:
    """Return how many bytes of other searches must go for this one, or refuse if it can't fit."""
    quota = backend.settings.max_searches_bytes
    size = db.scalar(_LOOSE_BYTES.where(searches.c.id == search_id)) or 0
    taken, room = int(db.scalar(_LOOSE_BYTES) or 0), int(quota)
    if backend.for_visitor and taken > quota:
        owners = int(db.scalar(_LOOSE_BYTES.where(~searches.c.by_visitor)) or 0)
        taken, room = taken - owners, max(quota - owners, int(quota * _VISITORS_LEAST_SHARE))
    if size > room:
        raise ConflictError(_TOO_LARGE_FOR_VISITOR if backend.for_visitor else _TOO_LARGE)
    return taken - room


def make_room(backend: Backend, db: Connection, search_id: str) -> None:
    """Delete the least recently used other searches, visitors' first, until this one fits.

    A visitor's request deletes only visitors' searches. A rollback brings no file back, so this
    must be the last step of its transaction.
    """
    excess = check_room(backend, db, search_id)
    others = _OLDEST.where(searches.c.id != search_id)
    visitors = others.where(searches.c.by_visitor)
    for candidates in (visitors,) if backend.for_visitor else (visitors, others):
        while excess > 0 and (oldest := db.execute(candidates).first()):
            delete_where(backend, db, searches.c.id == oldest.id)
            excess -= oldest.size


def delete_where(backend: Backend, db: Connection, condition: ColumnElement[bool]) -> None:
    uploads = db.scalars(select(search_files.c.hash).join(searches).where(condition)).all()
    db.execute(delete(searches).where(condition))
    for hashes in in_chunks(uploads):
        shared = db.scalars(select(search_files.c.hash).where(search_files.c.hash.in_(hashes)))
        backend.queries.delete(set(hashes) - set(shared))
