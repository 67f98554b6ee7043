"""Watching, cancelling and retrying background work."""

from flask import Blueprint
from pydantic import BaseModel, Field

from lookalike.catalog import collections
from lookalike.importing.found import Outcome, Verdict
from lookalike.jobs import health, history, records, report
from lookalike.jobs.health import Health
from webapp.answers import Done, JobAnswer, JobsAnswer
from webapp.api.forms import Form
from webapp.api.openapi import endpoint
from webapp.context import catalog, reading

blueprint = Blueprint("api_jobs", __name__)


class JobsQuery(Form):
    collection: str | None = None
    before: int | None = Field(None, description="The id of the previous page's last job.")
    limit: int = Field(20, ge=1, le=1000)


class FilesQuery(Form):
    outcome: Outcome = Outcome.SKIPPED
    after: str = Field("", description="The previous page's last path.")
    limit: int = Field(1000, ge=1, le=10_000)


class FilesAnswer(BaseModel):
    files: list[Verdict]


class StatusAnswer(BaseModel):
    status: Health


def job_answer(job_id: int) -> JobAnswer:
    with reading() as db:
        return JobAnswer.of(records.get(db, job_id))


@blueprint.get("/status")
@endpoint
def status() -> StatusAnswer:
    """Workers, the queue, the cache, and anything that holds jobs up."""
    return StatusAnswer(status=health.examine(catalog()))


@blueprint.get("/jobs")
@endpoint
def recent(query: JobsQuery) -> JobsAnswer:
    """Every running job, then the latest of the others."""
    with reading() as db:
        own = collections.named(db, query.collection).id if query.collection else None
        found = records.recent(db, own, query.limit, query.before)
    return JobsAnswer(jobs=list(map(JobAnswer.of, found)))


@blueprint.get("/jobs/<int:job_id>")
@endpoint
def one(job_id: int) -> JobAnswer:
    """A job's progress."""
    return job_answer(job_id)


@blueprint.get("/jobs/<int:job_id>/files")
@endpoint
def files(job_id: int, query: FilesQuery) -> FilesAnswer:
    """The files of an import that had one outcome."""
    with reading() as db:
        job = records.get(db, job_id)
        return FilesAnswer(
            files=report.verdicts(db, job.id, query.outcome, query.limit, query.after)
        )


@blueprint.post("/jobs/<int:job_id>/cancel")
@endpoint
def cancel(job_id: int) -> JobAnswer:
    """Stop a job. What it has done stays."""
    with catalog().writing() as db:
        records.cancel(db, job_id)
    return job_answer(job_id)


@blueprint.post("/jobs/<int:job_id>/retry")
@endpoint
def retry(job_id: int) -> JobAnswer:
    """Carry on with a job that failed or was cancelled."""
    with catalog().writing() as db:
        records.retry(db, job_id)
    return job_answer(job_id)


@blueprint.delete("/jobs/<int:job_id>")
@endpoint
def discard(job_id: int) -> Done:
    """Forget a job that has ended, with any uploads that it has yet to read."""
    history.discard(catalog(), job_id)
    return Done()
