"""Deleting a collection. It vanishes at once; what it stored is freed in short transactions."""

from sqlalchemy import Connection, delete, select, tuple_

from lookalike.catalog import Catalog, collections, holds, locks, membership, schema
from lookalike.catalog.locks import Lock
from lookalike.catalog.schema import index_rows, indexes, members
from lookalike.jobs import matching
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import records
from lookalike.jobs.queue.attempt import Attempt, Step
from lookalike.jobs.queue.records import State
from lookalike.jobs.queue.tables import jobs
from lookalike.search import expiry, index_files, keeping

_CONTENTS_AT_ONCE = 500
_ROWS_AT_ONCE = 20_000


def delete_collection(catalog: Catalog, name: str, collection_id: int | None = None) -> int:
    keeping.copy_missing_examples(catalog)
    with catalog.writing() as db:
        locks.take(db, Lock.SEARCHES)
        collection = collections.named(db, name, collection_id)
        matching.hand_over(db, collection.id)
        for job in records.running(db, collection.id):
            records.stop(db, job.id, State.CANCELLED)
        collections.hide(db, collection)
        expiry.delete_where(catalog, db, schema.searches.c.collection_id == collection.id)
        title = f"Delete {collection.name}"
        return records.start(db, collection.id, Kind.DELETION, title, {}, first_step="delete")


def delete_some(attempt: Attempt) -> None:
    catalog, collection_id = attempt.catalog, attempt.job.collection_id
    for free in (_free_waiting_uploads, _free_index_rows, _free_contents):
        more = True
        while more:
            with attempt.writing() as db:
                more = free(catalog, db, collection_id)
    with attempt.writing() as db:
        for job in records.of_kind(db, Kind.IMPORT, collection_id):
            if archive := job.params.get("archive"):
                (catalog.incoming / archive).unlink(missing_ok=True)
        # This job and its batch go with the collection.
        db.execute(delete(schema.collections).where(schema.collections.c.id == collection_id))
    index_files.delete_unused(catalog)


def _free_waiting_uploads(catalog: Catalog, db: Connection, collection_id: int) -> bool:
    for job in records.newest(db, jobs.c.collection_id == collection_id):
        if names := holds.names(db, job.id, _CONTENTS_AT_ONCE):
            holds.release(catalog, db, job.id, names)
            return True
    return False


def _free_index_rows(_catalog: Catalog, db: Connection, collection_id: int) -> bool:
    logs = select(indexes.c.id).where(indexes.c.collection_id == collection_id)
    key = index_rows.c["index_id", "position"]
    some = select(*key).where(index_rows.c.index_id.in_(logs)).limit(_ROWS_AT_ONCE)
    return db.execute(delete(index_rows).where(tuple_(*key).in_(some))).rowcount > 0


def _free_contents(catalog: Catalog, db: Connection, collection_id: int) -> bool:
    own = select(members.c.hash).where(members.c.collection_id == collection_id)
    hashes = db.scalars(own.limit(_CONTENTS_AT_ONCE)).all()
    is_own = schema.pictures.c.collection_id == collection_id
    db.execute(delete(schema.pictures).where(is_own, schema.pictures.c.hash.in_(hashes)))
    membership.drop_contents(catalog, db, collection_id, hashes)
    return bool(hashes)


STEPS = {"delete": Step(delete_some)}
