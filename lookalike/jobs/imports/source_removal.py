"""Removing a source. Its pictures vanish at once, and are freed in short transactions."""

from sqlalchemy import Connection, delete, select

from lookalike.catalog import Catalog, membership, removals, schema, sources
from lookalike.catalog.database import in_chunks
from lookalike.jobs import history
from lookalike.jobs.imports import progress
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import records
from lookalike.jobs.queue.attempt import Attempt, Step
from lookalike.jobs.queue.records import State

_AT_ONCE = 500


def start(catalog: Catalog, source_id: int) -> int:
    with catalog.writing() as db:
        source = sources.get(db, source_id)
        for job in progress.of_source(db, source):
            if job.state != State.DONE:
                history.delete_job(catalog, db, job)
        sources.change(db, source.id, leaving=True)
        title, params = f"Remove {source.title}", {"source": source.id}
        return records.start(
            db, source.collection_id, Kind.DELETION, title, params, first_step="remove source"
        )


def remove_some(attempt: Attempt) -> None:
    catalog, collection_id = attempt.catalog, attempt.job.collection_id
    source_id = attempt.job.params["source"]
    more = True
    while more:
        with attempt.writing() as db:
            more = _free_pictures(catalog, db, collection_id, source_id)
    with attempt.writing() as db:
        own = select(schema.removals.c.hash).where(schema.removals.c.source_id == source_id)
        hashes = set(filter(None, db.scalars(own)))
        removals.leave_source(db, source_id)
        # These include the earlier contents of files that have changed.
        unheld = schema.members.c.collection_id == collection_id, schema.members.c.pictures == 0
        hashes.update(db.scalars(select(schema.members.c.hash).where(*unheld)))
    for chunk in in_chunks(hashes, _AT_ONCE):
        with attempt.writing() as db:
            membership.release_contents(catalog, db, collection_id, chunk)
    with attempt.finishing() as db:
        db.execute(delete(schema.sources).where(schema.sources.c.id == source_id))


def _free_pictures(catalog: Catalog, db: Connection, collection_id: int, source_id: int) -> bool:
    own = select(schema.pictures.c.id).where(schema.pictures.c.source_id == source_id)
    rows = membership.take_out(db, collection_id, db.scalars(own.limit(_AT_ONCE)).all())
    membership.release_contents(catalog, db, collection_id, {row.hash for row in rows})
    return bool(rows)


STEPS = {"remove source": Step(remove_some)}
