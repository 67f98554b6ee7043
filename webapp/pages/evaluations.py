"""These pages start evaluations, show their reports, and set them side by side."""

import base64

from flask import Blueprint, render_template, request

from lookalike.engine import CONVENTIONS, MAX_COMPARED, PROTOCOLS, Chart, State
from webapp.context import engine, of_each_collection

blueprint = Blueprint("evaluations", __name__, url_prefix="/evaluations")


@blueprint.app_template_filter()
def drawn(chart: Chart) -> str:
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(engine().evaluations.draw(chart)).decode()}"
    )


@blueprint.get("")
def overview(problem: str = "") -> str:
    coverages = of_each_collection(lambda each: engine().collections.coverage(each.name))
    runs = engine().evaluations.all(limit=200)
    return render_template(
        "evaluations/overview.html",
        coverages={
            collection.name: [each for each in own if each.method.ranks]
            for collection, own in coverages.items()
        },
        protocols=PROTOCOLS.values(),
        conventions=CONVENTIONS,
        runs=runs,
        health=engine().jobs.health() if any(each.is_running for each in runs) else None,
        problem=problem,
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
    if not 1 <= len(ids) <= MAX_COMPARED:
        return overview(f"Tick from 1 to {MAX_COMPARED} runs to set side by side.")
    jobs = [engine().evaluations.get(each)[0] for each in ids]
    done = [job.id for job in jobs if job.state == State.DONE]
    is_ready = bool(done) and not any(job.is_running for job in jobs)
    return render_template(
        "evaluations/compare.html",
        jobs=jobs,
        done=done,
        compared=engine().evaluations.compare(*done) if is_ready else None,
        health=engine().jobs.health(),
    )
