"""This job removes a source. Its pictures vanish at once, and are freed in short transactions."""

from sqlalchemy import Connection, delete, select, update

from lookalike.importing.jobs import history, progress
from lookalike.jobs import queue
from lookalike.jobs.attempt import Attempt, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import State
from lookalike.library import inheritance, membership, sources, tables
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_AT_ONCE = 500


def start(backend: Backend, source_id: int) -> int:
    with backend.writing() as db:
        source = sources.get(db, source_id)
        for job in progress.of_source(db, source):
            if job.state != State.DONE:
                history.delete_job(backend, db, job)
        sources.change(db, source.id, leaving=True)
        title, params = f"Remove {source.title}", {"source": source.id}
        return queue.start(
            db, source.collection_id, Kind.DELETION, title, params, first_step="remove source"
        )


def remove_some(attempt: Attempt) -> None:
    backend, collection_id = attempt.backend, attempt.collection_id
    source_id = attempt.job.params["source"]
    more = True
    while more:
        with attempt.writing() as db:
            more = _free_pictures(backend, db, collection_id, source_id)
    with attempt.writing() as db:
        # These include the earlier contents of files that have changed.
        unheld = tables.members.c.collection_id == collection_id, tables.members.c.pictures == 0
        hashes = db.scalars(select(tables.members.c.hash).where(*unheld)).all()
    for chunk in in_chunks(hashes, _AT_ONCE):
        with attempt.writing() as db:
            membership.release_contents(backend, db, collection_id, chunk)
    with attempt.finishing() as db:
        db.execute(delete(tables.sources).where(tables.sources.c.id == source_id))


def _free_pictures(backend: Backend, db: Connection, collection_id: int, source_id: int) -> bool:
    """Free some of the source's pictures. A row stays if it is removed or has the owner's work."""
    table, removed = tables.pictures, tables.removals
    query = select(table.c.id, table.c.hash).where(table.c.source_id == source_id)
    hashes = dict(db.execute(query.limit(_AT_ONCE)).all())
    membership.mark_gone(db, collection_id, hashes)
    inheritance.pass_to_identical_files(db, collection_id, hashes)
    is_among = table.c.id.in_(hashes)
    is_unneeded = table.c.removal_id.is_(None) & ~inheritance.HAS_WORK
    db.execute(delete(table).where(is_among, is_unneeded))
    db.execute(update(table).where(is_among).values(source_id=None, stored=False))
    is_alone = ~(
        select(table.c.id)
        .where(table.c.removal_id == removed.c.id, table.c.source_id.is_not(None))
        .exists()
    )
    db.execute(
        update(removed).where(removed.c.picture_id.in_(hashes), is_alone).values(retained=False)
    )
    membership.release_contents(backend, db, collection_id, set(hashes.values()))
    return bool(hashes)


STEPS = {"remove source": Step(remove_some)}
