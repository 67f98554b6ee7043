"""The job that finds a collection's exact and near copies."""

from sqlalchemy import Connection, delete

from lookalike.catalog import Catalog, collections
from lookalike.catalog.schema import jobs
from lookalike.jobs import records
from lookalike.jobs.records import Job, Kind
from lookalike.jobs.run import Run
from lookalike.search import duplicates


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


def find(run: Run) -> None:
    groups = duplicates.find(run.catalog, run.job.collection_id, run.progress)
    with run.finishing() as db:
        duplicates.save(db, run.job.collection_id, groups)
        records.change(db, run.job.id, tally={"groups": len(groups)})
