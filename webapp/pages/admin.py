"""The admin pages, and the health check."""

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lookalike.catalog import collections, removals, sources, thumbnails
from lookalike.catalog.faults import storage_fault
from lookalike.errors import NotFoundError
from lookalike.importing.found import Outcome
from lookalike.jobs import health, indexing, records, report
from lookalike.jobs.records import Kind
from lookalike.search import coverage
from webapp import downloads
from webapp.access import for_anyone
from webapp.context import catalog, reading

blueprint = Blueprint("admin", __name__)
_FILES_PER_PAGE = 200
_JOBS_SHOWN = 8
_PER_PAGE = 40


@blueprint.get("/admin")
def overview() -> str:
    with reading() as db:
        return render_template(
            "admin/overview.html",
            collections=collections.every(db),
            jobs=records.recent(db, limit=_JOBS_SHOWN),
            health=health.examine(catalog()),
        )


@blueprint.get("/admin/collections/<name>")
def collection(name: str) -> str:
    with reading() as db:
        own = collections.named(db, name)
        return render_template(
            "admin/collection.html",
            collection=own,
            sources=sources.of_collection(db, own.id),
            coverages={
                each.method.name: each for each in coverage.of_collection(catalog(), db, own)
            },
            unfinished=indexing.unfinished(db, own.id),
            jobs=records.recent(db, own.id, _JOBS_SHOWN),
            health=health.examine(catalog()),
        )


@blueprint.get("/admin/collections/<name>/removed")
def removed(name: str) -> str:
    with reading() as db:
        own = collections.named(db, name)
        found = removals.newest(db, own.id, _PER_PAGE + 1, request.args.get("before", type=int))
    return render_template(
        "admin/removed.html",
        collection=own,
        removals=found[:_PER_PAGE],
        has_later=len(found) > _PER_PAGE,
        days=removals.RETAINED_DAYS,
    )


@blueprint.get("/admin/removals/<int:removal_id>/thumbnail")
def removed_thumbnail(removal_id: int) -> Response:
    with reading() as db:
        removal = removals.get(db, removal_id)
    if not (data := removal.hash and thumbnails.stored(catalog(), removal.hash)):
        raise NotFoundError("Its thumbnail is no longer there.")
    return downloads.image(data)


@blueprint.get("/admin/jobs")
def jobs() -> str:
    name = request.args.get("collection")
    with reading() as db:
        own = collections.named(db, name) if name else None
        collection_id, before = own.id if own else None, request.args.get("before", type=int)
        found = records.recent(db, collection_id, _PER_PAGE, before)
        has_later = (
            found
            and not found[-1].is_running
            and records.recent(db, collection_id, 1, found[-1].id)
        )
    return render_template(
        "admin/jobs.html",
        collection=own,
        jobs=found,
        has_later=bool(has_later),
        health=health.examine(catalog()),
    )


@blueprint.get("/admin/jobs/<int:job_id>")
def job(job_id: int) -> ResponseReturnValue:
    outcome = request.args.get("outcome", Outcome.SKIPPED, Outcome)
    with reading() as db:
        own, *followers = records.with_followers(db, job_id)
        files = report.verdicts(
            db, job_id, outcome, _FILES_PER_PAGE + 1, request.args.get("after", "")
        )
    if own.kind == Kind.EVALUATION:
        return redirect(url_for("evaluations.run", job_id=job_id))
    return render_template(
        "admin/job.html",
        job=own,
        followers=followers,
        outcome=outcome,
        files=files[:_FILES_PER_PAGE],
        has_later=len(files) > _FILES_PER_PAGE,
        health=health.examine(catalog()),
    )


@blueprint.get("/healthz")
@for_anyone
def healthz() -> ResponseReturnValue:
    try:
        problems = health.examine(catalog()).problems
    except Exception as error:
        if not (fault := storage_fault(error)):
            raise
        return {"status": "down", "problems": [fault]}, 503
    return {
        "status": "degraded" if problems else "ok",
        "problems": problems,
    }, 503 if problems else 200
