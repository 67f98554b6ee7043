"""What the rest of Lookalike asks about imports."""

from sqlalchemy import Connection, func, select

from lookalike.catalog.sources import Source
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import records
from lookalike.jobs.queue.records import Job, State
from lookalike.jobs.queue.tables import jobs

_UNREAD = (
    select(jobs.c.collection_id, func.sum(jobs.c.total - jobs.c.done))
    .where(jobs.c.state == State.RUNNING, jobs.c.kind == Kind.IMPORT)
    .group_by(jobs.c.collection_id)
)


def unread(db: Connection) -> dict[int, int]:
    """By collection id, the number of files that running imports have yet to read."""
    return dict(db.execute(_UNREAD).all())


def of_source(db: Connection, source: Source) -> list[Job]:
    imports = records.of_kind(db, Kind.IMPORT, source.collection_id)
    return [job for job in imports if job.params["source"] == source.id]
