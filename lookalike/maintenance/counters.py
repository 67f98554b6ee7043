"""These functions check a collection's counters against its pictures, and count them again."""

from typing import Any

from sqlalchemy import (
    Connection,
    Select,
    Table,
    distinct,
    except_,
    func,
    literal,
    select,
    update,
)

from lookalike.library import facets, index_log
from lookalike.library.lookup import present_in
from lookalike.library.tables import collections, labels, members, pictures
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, upsert

_TALLIES = {"hash": members, "label": labels}


def are_right(db: Connection, collection_id: int) -> bool:
    """Tell whether a collection's counters agree with its pictures.

    Each comparison is one statement, so that a running import can't come between its sides.
    """
    is_collection = collections.c.id == collection_id
    pairs = [
        (
            _totals(collection_id),
            select(*collections.c["picture_count", "content_count"]).where(is_collection),
        )
    ]
    for key, table in _TALLIES.items():
        held = table.c.collection_id == collection_id, table.c.pictures != 0
        claimed = select(table.c.collection_id, table.c[key], table.c.pictures).where(*held)
        pairs += [(_tally(collection_id, key), claimed), (claimed, _tally(collection_id, key))]
    return not any(db.execute(except_(*pair).limit(1)).first() for pair in pairs)


def are_facets_right(backend: Backend, collection_id: int) -> bool:
    with backend.database.snapshot() as db:
        return _facet_counts(db, collection_id) == facets.stored(db, collection_id)


def recount(backend: Backend, collection_id: int) -> None:
    with backend.writing() as db:
        picture_count, content_count = db.execute(_totals(collection_id)).one()
        statement = update(collections).where(collections.c.id == collection_id)
        db.execute(statement.values(picture_count=picture_count, content_count=content_count))
        for key, table in _TALLIES.items():
            _retally(db, collection_id, key, table)
        facets.replace(db, collection_id, _facet_counts(db, collection_id))
        unheld = members.c.collection_id == collection_id, members.c.pictures == 0
        for hashes in in_chunks(db.scalars(select(members.c.hash).where(*unheld)).all()):
            for log in index_log.of_collection(db, collection_id).values():
                index_log.retire(db, log, hashes)


def _facet_counts(db: Connection, collection_id: int) -> facets.Counts:
    query = select(*pictures.c["path", "taken", "camera"]).where(present_in(collection_id))
    return facets.counts_of(db.execute(query))


def _retally(db: Connection, collection_id: int, key: str, table: Table) -> None:
    db.execute(update(table).where(table.c.collection_id == collection_id).values(pictures=0))
    names = ["collection_id", key, "pictures"]
    statement = upsert(db, table).from_select(names, _tally(collection_id, key))
    counted = {"pictures": statement.excluded.pictures}
    db.execute(statement.on_conflict_do_update(index_elements=names[:2], set_=counted))


def _totals(collection_id: int) -> Select[Any, Any]:
    return select(func.count(), func.count(distinct(pictures.c.hash))).where(
        present_in(collection_id)
    )


def _tally(collection_id: int, key: str) -> Select[Any, Any, Any]:
    counted = select(literal(collection_id), pictures.c[key], func.count())
    return counted.where(present_in(collection_id)).group_by(pictures.c[key])
