"""Running evaluations, and fetching their results."""

from flask import Blueprint, Response
from pydantic import Field

from lookalike.evaluation import exports
from lookalike.evaluation.bench import Setup
from lookalike.jobs import evaluations, records
from lookalike.jobs.records import Kind
from webapp import downloads
from webapp.answers import Done, EvaluationAnswer, EvaluationsAnswer
from webapp.api.forms import Body
from webapp.api.openapi import endpoint
from webapp.context import catalog, reading

blueprint = Blueprint("api_evaluations", __name__)


class EvaluationRequest(Body):
    method: str
    protocol: str = "standard"
    k: int = Setup.k
    seed: int = Setup.seed
    queries: int | None = Field(None, description="Sample at most this many.")


@blueprint.post("/collections/<name>/evaluations")
@endpoint
def start(name: str, json: EvaluationRequest) -> EvaluationAnswer:
    """Start an evaluation. It is a job, with the same id."""
    job_id = evaluations.start(catalog(), name, Setup(**json.model_dump()))
    with reading() as db:
        return EvaluationAnswer.of(*evaluations.get(db, job_id))


@blueprint.get("/evaluations")
@endpoint
def every() -> EvaluationsAnswer:
    """Every run, newest first, without its report."""
    with reading() as db:
        runs = records.of_kind(db, Kind.EVALUATION)
    return EvaluationsAnswer(evaluations=list(map(EvaluationAnswer.of, runs)))


@blueprint.get("/evaluations/<int:job_id>")
@endpoint
def one(job_id: int) -> EvaluationAnswer:
    """A run, with its report once it is done."""
    with reading() as db:
        return EvaluationAnswer.of(*evaluations.get(db, job_id))


@blueprint.delete("/evaluations/<int:job_id>")
@endpoint
def forget(job_id: int) -> Done:
    """Delete a run."""
    with catalog().writing() as db:
        evaluations.forget(db, job_id)
    return Done()


@blueprint.get("/evaluations/<int:job_id>/report.<any(csv, tex, run, qrels):kind>")
@endpoint
def export(job_id: int, kind: str) -> Response:
    """The tables as CSV or LaTeX, or the TREC run or qrels file."""
    with reading() as db:
        job, report = evaluations.finished(db, job_id)
    name = f"evaluation-{job.id}.{kind}"
    if kind == "csv":
        return downloads.named_file(exports.report_csv(report), name, "text/csv")
    if kind == "tex":
        text = exports.report_latex(report, f"{job.title} on {job.collection}")
        return downloads.named_file(text, name, "text/plain")
    lines = evaluations.trec_file(catalog(), job, qrels=kind == "qrels")
    return downloads.streamed_file(map(str.encode, lines), name, "text/plain")
