"""Starting evaluations, reading their reports, and setting them side by side."""

import base64

from flask import Blueprint, render_template, request

from lookalike.catalog import collections
from lookalike.errors import InvalidInputError
from lookalike.evaluation import PROTOCOLS, charts
from lookalike.evaluation.report import Chart
from lookalike.jobs import evaluations, health, records
from lookalike.jobs.records import Kind
from lookalike.search import coverage
from webapp.context import catalog, reading

blueprint = Blueprint("evaluations", __name__, url_prefix="/evaluations")
_MAX_COMPARED = 10


@blueprint.app_template_filter()
def drawn(chart: Chart) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(charts.to_svg(chart)).decode()}"


@blueprint.get("")
def overview() -> str:
    with reading() as db:
        every = collections.every(db)
        return render_template(
            "evaluations/overview.html",
            collections=every,
            coverages={each.name: coverage.of_collection(catalog(), db, each) for each in every},
            protocols=PROTOCOLS.values(),
            runs=records.of_kind(db, Kind.EVALUATION, limit=200),
        )


@blueprint.get("/<int:job_id>")
def run(job_id: int) -> str:
    with reading() as db:
        job, report = evaluations.get(db, job_id)
    protocol = PROTOCOLS[job.params["setup"]["protocol"]]
    return render_template(
        "evaluations/run.html",
        job=job,
        report=report,
        protocol=protocol,
        health=health.examine(catalog()),
    )


@blueprint.get("/compare")
def compare() -> str:
    ids = sorted(set(request.args.getlist("id", int)))
    if not 1 <= len(ids) <= _MAX_COMPARED:
        raise InvalidInputError(f"Tick up to {_MAX_COMPARED} runs to set side by side.")
    with reading() as db:
        runs = [evaluations.get(db, job_id) for job_id in ids]
    names = {
        job.id: f"{job.params['setup']['method']} on {job.collection} (run {job.id})"
        for job, _ in runs
    }
    reports = {names[job.id]: report for job, report in runs if report}
    is_ready = bool(reports) and not any(job.is_running for job, _ in runs)
    return render_template(
        "evaluations/compare.html",
        jobs=[job for job, _ in runs],
        reports=reports if is_ready else {},
        figures={each.name: each.formula for report in reports.values() for each in report.figures},
        charts=charts.side_by_side(reports) if is_ready else [],
        health=health.examine(catalog()),
    )
