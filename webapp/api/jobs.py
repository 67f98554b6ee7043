"""These calls watch, cancel and retry background work."""

from flask import Blueprint
from pydantic import BaseModel, Field

from lookalike.engine import FileOutcome, Health, Outcome
from webapp.answers.common import Done
from webapp.answers.jobs import JobAnswer, JobsAnswer
from webapp.api.forms import Form
from webapp.api.openapi import endpoint
from webapp.context import engine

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
    files: list[FileOutcome]


class StatusAnswer(BaseModel):
    status: Health


@blueprint.get("/status")
@endpoint
def status() -> StatusAnswer:
    """Report on the workers, the queue, the cache, and anything that holds jobs up."""
    return StatusAnswer(status=engine().jobs.health())


@blueprint.get("/jobs")
@endpoint
def recent(query: JobsQuery) -> JobsAnswer:
    """List every running job, then the latest of the others."""
    return JobsAnswer.of(engine().jobs.recent(**query.model_dump()))


@blueprint.get("/jobs/<int:job_id>")
@endpoint
def one(job_id: int) -> JobAnswer:
    """Get a job's progress."""
    return JobAnswer.of(engine().jobs.get(job_id))


@blueprint.get("/jobs/<int:job_id>/files")
@endpoint
def files(job_id: int, query: FilesQuery) -> FilesAnswer:
    """List the files of an import that had one outcome."""
    return FilesAnswer(files=engine().jobs.files(job_id, **query.model_dump()))


@blueprint.post("/jobs/<int:job_id>/cancel")
@endpoint
def cancel(job_id: int) -> JobAnswer:
    """Stop a job. What it has done stays."""
    return JobAnswer.of(engine().jobs.cancel(job_id))


@blueprint.post("/jobs/<int:job_id>/retry")
@endpoint
def retry(job_id: int) -> JobAnswer:
    """Carry on with a job that failed or was cancelled."""
    return JobAnswer.of(engine().jobs.retry(job_id))


@blueprint.delete("/jobs/<int:job_id>")
@endpoint
def discard(job_id: int) -> Done:
    """Forget a job that has ended, with any uploads that it has yet to read."""
    engine().jobs.discard(job_id)
    return Done()
