"""These functions check a collection's counters against its pictures, and count them again."""

from typing import Any

from sqlalchemy import Connection, Select, distinct, except_, func, literal, select, update

from lookalike.library import index_log
from lookalike.library.filtering import postings
from lookalike.library.lookup import present_in
from lookalike.library.tables import collections, members, pictures
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, upsert

_INDEXED = select(*pictures.c["id", "source_id", "path", "label", "details", "words"]).order_by(
    "id"
)


def are_right(backend: Backend, collection_id: int) -> bool:
    """Tell whether a collection's counters and inverted index agree with its pictures."""
    totals = select(*collections.c["picture_count", "content_count"])
    held = members.c.collection_id == collection_id, members.c.pictures != 0
    claimed = select(*members.c["collection_id", "hash", "pictures"]).where(*held)
    pairs = [
        (_totals(collection_id), totals.where(collections.c.id == collection_id)),
        (_tally(collection_id), claimed),
        (claimed, _tally(collection_id)),
    ]
    with backend.database.snapshot() as db:
        if any(db.execute(except_(*pair).limit(1)).first() for pair in pairs):
            return False
        present: Any = db.execute(_INDEXED.where(present_in(collection_id)))
        return postings.is_consistent(db, collection_id, present)


def recount(backend: Backend, collection_id: int) -> None:
    with backend.writing() as db:
        picture_count, content_count = db.execute(_totals(collection_id)).one()
        statement = update(collections).where(collections.c.id == collection_id)
        counted = {"picture_count": picture_count, "content_count": content_count}
        db.execute(statement.values(**counted, revision=collections.c.revision + 1))
        _retally(db, collection_id)
        present: Any = db.execute(_INDEXED.where(present_in(collection_id)))
        postings.rebuild(db, collection_id, present)
        unheld = members.c.collection_id == collection_id, members.c.pictures == 0
        for hashes in in_chunks(db.scalars(select(members.c.hash).where(*unheld)).all()):
            for log in index_log.of_collection(db, collection_id).values():
                index_log.retire(db, log, hashes)


def _retally(db: Connection, collection_id: int) -> None:
    db.execute(update(members).where(members.c.collection_id == collection_id).values(pictures=0))
    names = ["collection_id", "hash", "pictures"]
    statement = upsert(db, members).from_select(names, _tally(collection_id))
    counted = {"pictures": statement.excluded.pictures}
    db.execute(statement.on_conflict_do_update(index_elements=names[:2], set_=counted))


def _totals(collection_id: int) -> Select[Any, Any]:
    return select(func.count(), func.count(distinct(pictures.c.hash))).where(
        present_in(collection_id)
    )


def _tally(collection_id: int) -> Select[Any, Any, Any]:
    counted = select(literal(collection_id), pictures.c.hash, func.count())
    return counted.where(present_in(collection_id)).group_by(pictures.c.hash)
