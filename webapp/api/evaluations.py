"""Running evaluations, and fetching their results."""

from typing import Literal

from flask import Blueprint, Response
from pydantic import Field

from lookalike.engine import (
    Setup,
)
from webapp import downloads
from webapp.answers import Done, EvaluationAnswer, EvaluationsAnswer
from webapp.api.forms import Body
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_evaluations", __name__)


class EvaluationRequest(Body):
    method: str
    protocol: str = "standard"
    k: int = Setup.k
    seed: int = Setup.seed
    queries: int | None = Field(None, description="Sample at most this many.")
    rerank: bool | None = Field(None, description="By default, as the method's searches do.")


@blueprint.post("/collections/<name>/evaluations")
@endpoint
def start(name: str, json: EvaluationRequest) -> EvaluationAnswer:
    """Start an evaluation. It is a job, with the same id."""
    return EvaluationAnswer.of(engine().evaluations.start(name, **json.model_dump()))


@blueprint.get("/evaluations")
@endpoint
def every() -> EvaluationsAnswer:
    """Every run, newest first, without its report."""
    return EvaluationsAnswer(evaluations=list(map(EvaluationAnswer.of, engine().evaluations.all())))


@blueprint.get("/evaluations/<int:job_id>")
@endpoint
def one(job_id: int) -> EvaluationAnswer:
    """A run, with its report once it is done."""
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
    """The tables as CSV or LaTeX, or the TREC run or qrels file."""
    pieces = map(str.encode, engine().evaluations.export(job_id, kind))
    media_type = "text/csv" if kind == "csv" else "text/plain"
    return downloads.streamed_file(pieces, f"evaluation-{job_id}.{kind}", media_type)
