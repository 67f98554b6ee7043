"""This job deletes a collection, which vanishes at once and is freed in short transactions."""

from sqlalchemy import Connection, delete, select, tuple_

from lookalike.derived import index_files
from lookalike.jobs import queue
from lookalike.jobs.attempt import Attempt, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import State
from lookalike.jobs.tables import jobs
from lookalike.library import collections, holds, membership, tables
from lookalike.library.tables import index_rows, indexes, members
from lookalike.originals import matching
from lookalike.searches import expiry, keeping
from lookalike.searches.tables import searches
from lookalike.storage import locks
from lookalike.storage.backend import Backend
from lookalike.storage.locks import Lock

_CONTENTS_AT_ONCE = 500
_ROWS_AT_ONCE = 20_000


def delete_collection(backend: Backend, name: str, collection_id: int | None = None) -> int:
    keeping.copy_missing_examples(backend)
    with backend.writing() as db:
        locks.take(db, Lock.SEARCHES)
        collection = collections.named(db, name, collection_id)
        for job in queue.running(db, collection.id):
            queue.stop(db, job.id, State.CANCELLED)
        collections.hide(db, collection)
        matching.delete_orphans(backend, db)
        expiry.delete_where(backend, db, searches.c.collection_id == collection.id)
        title = f"Delete {collection.name}"
        return queue.start(db, collection.id, Kind.DELETION, title, {}, first_step="delete")


def delete_some(attempt: Attempt) -> None:
    backend, collection_id = attempt.backend, attempt.collection_id
    for free in (_free_waiting_uploads, _free_index_rows, _free_contents):
        more = True
        while more:
            with attempt.writing() as db:
                more = free(backend, db, collection_id)
    with attempt.writing() as db:
        for job in queue.of_kind(db, Kind.IMPORT, collection_id):
            if archive := job.params.get("archive"):
                (backend.incoming / archive).unlink(missing_ok=True)
        # This job and its batch go with the collection.
        db.execute(delete(tables.collections).where(tables.collections.c.id == collection_id))
    index_files.delete_unused(backend)


def _free_waiting_uploads(backend: Backend, db: Connection, collection_id: int) -> bool:
    for job in queue.newest(db, jobs.c.collection_id == collection_id):
        if names := holds.names(db, job.id, _CONTENTS_AT_ONCE):
            holds.release(backend, db, job.id, names)
            return True
    return False


def _free_index_rows(_backend: Backend, db: Connection, collection_id: int) -> bool:
    logs = select(indexes.c.id).where(indexes.c.collection_id == collection_id)
    key = index_rows.c["index_id", "position"]
    some = select(*key).where(index_rows.c.index_id.in_(logs)).limit(_ROWS_AT_ONCE)
    return db.execute(delete(index_rows).where(tuple_(*key).in_(some))).rowcount > 0


def _free_contents(backend: Backend, db: Connection, collection_id: int) -> bool:
    query = select(members.c.hash).where(members.c.collection_id == collection_id)
    hashes = db.scalars(query.limit(_CONTENTS_AT_ONCE)).all()
    in_collection = tables.pictures.c.collection_id == collection_id
    db.execute(delete(tables.pictures).where(in_collection, tables.pictures.c.hash.in_(hashes)))
    membership.drop_contents(backend, db, collection_id, hashes)
    return bool(hashes)


STEPS = {"delete": Step(delete_some)}
