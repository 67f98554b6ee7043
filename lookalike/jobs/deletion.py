"""Deleting a collection. It vanishes at once; what it stored is freed in short transactions."""

from sqlalchemy import Connection, delete, select, tuple_, update

from lookalike.catalog import Catalog, collections, membership, schema
from lookalike.catalog.schema import index_rows, indexes, job_files, jobs, members
from lookalike.jobs import records
from lookalike.jobs.records import Kind, State
from lookalike.jobs.run import Run
from lookalike.search import expiry, segments

_CONTENTS_AT_ONCE = 500
_ROWS_AT_ONCE = 20_000


def delete_collection(catalog: Catalog, name: str, collection_id: int | None = None) -> int:
    with catalog.writing() as db:
        collection = collections.named(db, name, collection_id)
        for job in records.running(db, collection.id):
            records.stop(db, job.id, State.CANCELLED)
        collections.rename(db, collection, None)
        db.execute(delete(schema.removals).where(schema.removals.c.collection_id == collection.id))
        expiry.delete_where(catalog, db, schema.searches.c.collection_id == collection.id)
        title = f"Delete {collection.name}"
        return records.start(db, collection.id, Kind.DELETION, title, {}, first_step="delete")


def delete_some(run: Run) -> None:
    catalog, collection_id = run.catalog, run.job.collection_id
    for free in (_free_waiting_uploads, _free_index_rows, _free_contents):
        more = True
        while more:
            with run.writing() as db:
                more = free(catalog, db, collection_id)
    with run.writing() as db:
        for job in records.of_kind(db, Kind.IMPORT, collection_id):
            if archive := job.params.get("archive"):
                (catalog.incoming / archive).unlink(missing_ok=True)
        # This job and its batch go with the collection.
        db.execute(delete(schema.collections).where(schema.collections.c.id == collection_id))
    segments.delete_unused(catalog)


def _free_waiting_uploads(catalog: Catalog, db: Connection, collection_id: int) -> bool:
    own = job_files.c.job_id.in_(select(jobs.c.id).where(jobs.c.collection_id == collection_id))
    waiting = select(job_files.c.stored_hash).where(own, job_files.c.stored_hash.is_not(None))
    hashes = db.scalars(waiting.limit(_CONTENTS_AT_ONCE)).all()
    released = update(job_files).where(own, job_files.c.stored_hash.in_(hashes))
    db.execute(released.values(stored_hash=None))
    membership.free_originals(catalog, db, hashes)
    return bool(hashes)


def _free_index_rows(_catalog: Catalog, db: Connection, collection_id: int) -> bool:
    logs = select(indexes.c.id).where(indexes.c.collection_id == collection_id)
    key = index_rows.c["index_id", "position"]
    some = select(*key).where(index_rows.c.index_id.in_(logs)).limit(_ROWS_AT_ONCE)
    return db.execute(delete(index_rows).where(tuple_(*key).in_(some))).rowcount > 0


def _free_contents(catalog: Catalog, db: Connection, collection_id: int) -> bool:
    own = select(members.c.hash).where(members.c.collection_id == collection_id)
    hashes = db.scalars(own.limit(_CONTENTS_AT_ONCE)).all()
    membership.drop_contents(catalog, db, collection_id, hashes)
    return bool(hashes)
