"""Starting evaluations, reading their reports, and setting them side by side."""

import base64

from flask import Blueprint, render_template, request

from lookalike.engine import (
    PROTOCOLS,
    Chart,
    Setup,
)
from lookalike.errors import InvalidInputError
from webapp.context import engine, of_each_collection

blueprint = Blueprint("evaluations", __name__, url_prefix="/evaluations")
_MAX_COMPARED = 10


@blueprint.app_template_filter()
def drawn(chart: Chart) -> str:
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(engine().evaluations.draw(chart)).decode()}"
    )


@blueprint.get("")
def overview() -> str:
    coverages = of_each_collection(lambda each: engine().collections.coverage(each.name))
    return render_template(
        "evaluations/overview.html",
        coverages={collection.name: own for collection, own in coverages.items()},
        protocols=PROTOCOLS.values(),
        runs=engine().evaluations.all(limit=200),
    )


@blueprint.get("/<int:job_id>")
def run(job_id: int) -> str:
    job, report = engine().evaluations.get(job_id)
    protocol = PROTOCOLS[job.params["setup"]["protocol"]]
    return render_template(
        "evaluations/run.html",
        job=job,
        report=report,
        protocol=protocol,
        health=engine().jobs.health(),
    )


@blueprint.get("/compare")
def compare() -> str:
    ids = sorted(set(request.args.getlist("id", int)))
    if not 1 <= len(ids) <= _MAX_COMPARED:
        raise InvalidInputError(f"Tick up to {_MAX_COMPARED} runs to set side by side.")
    runs = list(map(engine().evaluations.get, ids))
    names = {
        job.id: f"{Setup(**job.params['setup']).title} on {job.collection} (run {job.id})"
        for job, _ in runs
    }
    reports = {names[job.id]: report for job, report in runs if report}
    is_ready = bool(reports) and not any(job.is_running for job, _ in runs)
    return render_template(
        "evaluations/compare.html",
        jobs=[job for job, _ in runs],
        reports=reports if is_ready else {},
        figures={each.name: each.formula for report in reports.values() for each in report.figures},
        charts=engine().evaluations.side_by_side(reports) if is_ready else [],
        health=engine().jobs.health(),
    )
