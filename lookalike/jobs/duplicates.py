"""The job that finds a collection's exact and near copies."""

from sqlalchemy import Connection, delete

from lookalike.catalog import Catalog, collections
from lookalike.duplicates import groups
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import records
from lookalike.jobs.queue.attempt import Attempt, Step
from lookalike.jobs.queue.records import Job
from lookalike.jobs.queue.tables import jobs


def start(catalog: Catalog, collection_name: str) -> int:
    with catalog.writing() as db:
        collection_id = collections.named(db, collection_name).id
        own = (jobs.c.collection_id == collection_id, jobs.c.kind == Kind.DUPLICATES)
        db.execute(delete(jobs).where(*own))
        return records.start(
            db, collection_id, Kind.DUPLICATES, "Find duplicates", {}, first_step="find duplicates"
        )


def latest(db: Connection, collection_id: int) -> Job | None:
    return next(iter(records.of_kind(db, Kind.DUPLICATES, collection_id, limit=1)), None)


def find(attempt: Attempt) -> None:
    found = groups.find(attempt.catalog, attempt.job.collection_id, attempt.progress)
    with attempt.finishing() as db:
        groups.save(db, attempt.job.collection_id, found)
        records.change(db, attempt.job.id, tally={"groups": len(found)})


STEPS = {"find duplicates": Step(find)}
