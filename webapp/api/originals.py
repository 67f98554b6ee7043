"""These endpoints find the originals of many queries at once."""

from flask import Blueprint, Response
from pydantic import Field

from webapp import downloads
from webapp.access import takes_up_to
from webapp.answers.jobs import JobAnswer, OriginalsAnswer
from webapp.api.forms import FiltersForm, Form, Upload
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_originals", __name__)


class QueriesForm(FiltersForm):
    files: list[Upload] = Field(description="Pictures, clips, PDFs, zips or tars.")
    collection: list[str] = Field([], description="By default, all.")
    method: str | None = Field(
        None, description="By default, auto. Most others give the nearest picture."
    )
    job: int | None = Field(None, description="Add these files to an earlier call's job.")


class RowsQuery(Form):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(1000, ge=1, le=10_000)


@blueprint.post("/originals")
@takes_up_to(lambda settings: settings.max_upload_bytes)
@endpoint
def find(form: QueriesForm) -> JobAnswer:
    """Start a job that says which picture each query came from."""
    files = [(file.filename or "", file.stream) for file in form.files]
    job = engine().originals.find(
        files, form.collection or None, method=form.method, job_id=form.job, **form.filters
    )
    return JobAnswer.of(job)


@blueprint.get("/originals/<int:job_id>")
@endpoint
def rows(job_id: int, query: RowsQuery) -> OriginalsAnswer:
    """Return the job, and each query that it has answered so far."""
    job = engine().jobs.get(job_id)
    return OriginalsAnswer.of(job, engine().originals.rows(job_id, query.offset, query.limit))


@blueprint.get("/originals/<int:job_id>/matches.csv")
@endpoint
def table(job_id: int) -> Response:
    """Return the queries that the job has answered so far, as CSV."""
    text = engine().originals.to_csv(engine().originals.rows(job_id))
    return downloads.named_file(text, "matches.csv", "text/csv")
