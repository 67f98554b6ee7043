"""These views serve the admin pages and the health check."""

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lookalike.engine import RETAINED_DAYS, Job, Kind, Outcome, storage_fault
from webapp import downloads
from webapp.access import for_anyone
from webapp.context import engine, site
from webapp.pages.word_methods import statuses

blueprint = Blueprint("admin", __name__)
_FILES_PER_PAGE = 200
_JOBS_SHOWN = 8
_PER_PAGE = 40


@blueprint.get("/admin")
def overview() -> str:
    return render_template(
        "admin/overview.html",
        collections=engine().collections.all(),
        jobs=engine().jobs.recent(limit=_JOBS_SHOWN),
        health=engine().jobs.health(),
    )


@blueprint.get("/admin/collections/<name>")
def collection(name: str) -> str:
    collections, jobs = engine().collections, engine().jobs
    return render_template(
        "admin/collection.html",
        collection=collections.get(name),
        sources=collections.sources(name),
        coverages={each.method.name: each for each in collections.coverage(name)},
        uninstalled=collections.uninstalled_methods(name),
        unfinished=jobs.unfinished_indexing(name),
        jobs=jobs.recent(name, _JOBS_SHOWN),
        health=jobs.health(),
    )


@blueprint.get("/admin/collections/<name>/removed")
def removed(name: str) -> str:
    before = request.args.get("before", type=int)
    found = engine().pictures.removed(name, _PER_PAGE + 1, before=before)
    return render_template(
        "admin/removed.html",
        collection=engine().collections.get(name),
        removals=found[:_PER_PAGE],
        has_later=len(found) > _PER_PAGE,
        days=RETAINED_DAYS,
    )


@blueprint.get("/admin/removals/<int:removal_id>/thumbnail")
def removed_thumbnail(removal_id: int) -> Response:
    return downloads.image(engine().pictures.removed_thumbnail(removal_id))


@blueprint.get("/admin/jobs")
def jobs() -> str:
    name, jobs = request.args.get("collection") or None, engine().jobs
    found = jobs.recent(name, _PER_PAGE, before=request.args.get("before", type=int))
    has_later = found and not found[-1].is_running and jobs.recent(name, 1, before=found[-1].id)
    return render_template(
        "admin/jobs.html",
        collection=name and engine().collections.get(name),
        jobs=found,
        has_later=bool(has_later),
        health=jobs.health(),
    )


@blueprint.get("/admin/jobs/<int:job_id>")
def job(job_id: int) -> ResponseReturnValue:
    first, *followers = engine().jobs.with_followers(job_id)
    if first.kind == Kind.EVALUATION:
        return redirect(url_for("evaluations.run", job_id=job_id))
    if first.kind == Kind.MATCHING:
        return redirect(url_for("originals.run", job_id=job_id))
    if first.kind == Kind.AUDIT:
        return redirect(url_for("audit.findings", name=first.collection))
    usual = Outcome.PARTIAL if Outcome.PARTIAL in first.tally else Outcome.SKIPPED
    outcome = request.args.get("outcome", usual, Outcome)
    after = request.args.get("after", "")
    files = engine().jobs.files(job_id, outcome, _FILES_PER_PAGE + 1, after=after)
    collection = engine().collections.get(first.collection) if first.collection else None
    offered = statuses([collection]) if collection and _is_first_import(first) else {}
    shown = {each.id for each in followers}
    followers += [each for one in offered.values() for each in one.jobs if each.id not in shown]
    return render_template(
        "admin/job.html",
        job=first,
        collection=collection,
        followers=followers,
        statuses=offered,
        outcome=outcome,
        files=files[:_FILES_PER_PAGE],
        has_later=len(files) > _FILES_PER_PAGE,
        health=engine().jobs.health(),
    )


def _is_first_import(job: Job) -> bool:
    return job.kind == Kind.IMPORT and not engine().jobs.recent(job.collection, 1, before=job.id)


@blueprint.get("/healthz")
@for_anyone
def healthz() -> ResponseReturnValue:
    try:
        problems = site().engine.jobs.health().problems
    except Exception as error:
        if not (fault := storage_fault(error)):
            raise
        return {"status": "down", "problems": [fault]}, 503
    status, code = ("degraded", 503) if problems else ("ok", 200)
    return {"status": status, "problems": problems}, code
