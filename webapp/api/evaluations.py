"""These endpoints run evaluations, and fetch their results."""

from typing import Literal

from flask import Blueprint, Response
from pydantic import BaseModel, Field

from lookalike.engine import MAX_COMPARED, MAX_TABLE_BYTES, Comparison, Query, Setup
from webapp import downloads
from webapp.access import takes_up_to
from webapp.answers.common import Done
from webapp.answers.jobs import EvaluationAnswer, EvaluationsAnswer
from webapp.answers.searches import SearchAnswer
from webapp.api.forms import Body, Form, Upload
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_evaluations", __name__)


class _Setup(BaseModel):
    protocol: str | None = Field(None, description="By default standard, or judged with qrels.")
    k: int = Setup.k
    seed: int = Setup.seed
    queries: int | None = Field(None, description="Sample at most this many.")
    rerank: bool | None = Field(None, description="By default, as the method's searches do.")
    convention: str = Field(Setup.convention, description="trec, holidays, ukbench or oxford.")
    query_set: str | None = Field(None, description="A folder of queries on the server.")
    encoding: str | None = Field(None, description="Of qrels and boxes that aren't Unicode.")


class EvaluationRequest(Body, _Setup):
    method: str
    qrels: str | None = Field(None, description="A file of judgements on the server.")
    boxes: str | None = Field(
        None,
        description="A file on the server, with a box for each query; "
        "for the protocol objects, with each object's picture, class and box.",
    )


class SeveralForm(Form, _Setup):
    method: list[str] = Field(max_length=MAX_COMPARED)
    qrels: Upload | None = None
    boxes: Upload | None = None
    query_files: list[Upload] = Field([], description="In place of query_set.")


class RunsQuery(Form):
    id: list[int] = Field(description="The runs.")


@blueprint.post("/collections/<name>/evaluations")
@endpoint
def start(name: str, json: EvaluationRequest) -> EvaluationAnswer:
    """Start an evaluation. It is a job, with the same id."""
    return EvaluationAnswer.of(engine().evaluations.start(name, **json.model_dump()))


@blueprint.post("/collections/<name>/comparisons")
@takes_up_to(lambda settings: settings.max_upload_bytes)
@endpoint
def start_several(name: str, form: SeveralForm) -> EvaluationsAnswer:
    """Start a run for each method, all of one snapshot; or else none."""
    setup = form.model_dump(include=set(_Setup.model_fields))
    files = {"qrels": form.qrels, "boxes": form.boxes}
    setup |= {key: file.read(MAX_TABLE_BYTES + 1) for key, file in files.items() if file}
    if form.query_files:
        setup["query_set"] = [(each.filename or "", each.stream) for each in form.query_files]
    jobs = engine().evaluations.start_several(name, form.method, **setup)
    return EvaluationsAnswer(evaluations=list(map(EvaluationAnswer.of, jobs)))


@blueprint.get("/comparison")
@endpoint
def compare(query: RunsQuery) -> Comparison:
    """Set runs side by side, with a paired test of each difference."""
    return engine().evaluations.compare(*query.id)


@blueprint.get("/comparison.<any(csv, tex, scores):kind>")
@endpoint
def export_comparison(kind: Literal["csv", "tex", "scores"], query: RunsQuery) -> Response:
    """Return a comparison's tables as CSV or LaTeX, or every query's scores as CSV."""
    text = engine().evaluations.export_comparison(engine().evaluations.compare(*query.id), kind)
    name = "scores.csv" if kind == "scores" else f"comparison.{kind}"
    return downloads.named_file(text, name, "text/plain" if kind == "tex" else "text/csv")


@blueprint.post("/evaluations/<int:job_id>/worst/<int:number>/searches")
@endpoint
def search_by_worst(job_id: int, number: int) -> SearchAnswer:
    """Search by one of a report's worst queries, just as the run did."""
    job, example = engine().jobs.get(job_id), engine().evaluations.worst_example(job_id, number)
    setup = Setup(**job.params["setup"])
    query = Query([example], rerank=setup.rerank)
    return SearchAnswer.of(engine().searches.start(query, job.collection, method=setup.method))


@blueprint.get("/evaluations/<int:job_id>/worst/<int:number>.jpg")
@endpoint
def worst_thumbnail(job_id: int, number: int) -> Response:
    """Return a thumbnail of one of a report's worst queries."""
    return downloads.image(engine().evaluations.worst_thumbnail(job_id, number))


@blueprint.get("/evaluations")
@endpoint
def every() -> EvaluationsAnswer:
    """Return every run, newest first, without its report."""
    return EvaluationsAnswer(evaluations=list(map(EvaluationAnswer.of, engine().evaluations.all())))


@blueprint.get("/evaluations/<int:job_id>")
@endpoint
def one(job_id: int) -> EvaluationAnswer:
    """Return a run, with its report once it is done."""
    return EvaluationAnswer.of(*engine().evaluations.get(job_id))


@blueprint.delete("/evaluations/<int:job_id>")
@endpoint
def forget(job_id: int) -> Done:
    """Delete a run."""
    engine().evaluations.forget(job_id)
    return Done()


@blueprint.get("/evaluations/<int:job_id>/report.<any(csv, tex, run, qrels):kind>")
@endpoint
def export(job_id: int, kind: Literal["csv", "tex", "run", "qrels"]) -> Response:
    """Return the tables as CSV or LaTeX, or the TREC run or qrels file."""
    pieces = map(str.encode, engine().evaluations.export(job_id, kind))
    media_type = "text/csv" if kind == "csv" else "text/plain"
    return downloads.streamed_file(pieces, f"evaluation-{job_id}.{kind}", media_type)
