"""The home page, a collection's pictures, and its duplicates."""

from flask import Blueprint, render_template, request

from lookalike.catalog import collections, pictures
from lookalike.jobs import duplicates as duplicates_job
from lookalike.jobs import health, records
from lookalike.search import coverage, duplicates, stored
from webapp.access import for_visitors, is_owner
from webapp.context import catalog, reading

blueprint = Blueprint("browsing", __name__)
_PICTURES_PER_PAGE = 60
_GROUPS_PER_PAGE = 30
_MAX_LABELS = 500
_COVER_PICTURES = 6
_KEPT_SEARCHES = 200


def page_number() -> int:
    return min(max(request.args.get("page", 1, int), 1), 10**6)


@blueprint.get("/")
@for_visitors
def home() -> str:
    with reading() as db:
        every = collections.every(db)
        return render_template(
            "home.html",
            collections=every,
            coverages={each.name: coverage.of_collection(catalog(), db, each) for each in every},
            covers={each.name: pictures.glimpse(db, each.id, _COVER_PICTURES) for each in every},
            kept=stored.kept(db, _KEPT_SEARCHES) if is_owner() else [],
        )


@blueprint.get("/collections/<name>")
@for_visitors
def collection(name: str) -> str:
    label = request.args.get("label") or None
    after, before = (request.args.get(key, type=int) for key in ("after", "before"))
    with reading() as db:
        own = collections.named(db, name)
        entries = pictures.browse(
            db, own.id, _PICTURES_PER_PAGE, label=label, after=after, before=before
        )
        earlier = entries and pictures.browse(db, own.id, 1, label=label, before=entries[0].id)
        later = entries and pictures.browse(db, own.id, 1, label=label, after=entries[-1].id)
        return render_template(
            "collection.html",
            collection=own,
            coverages={own.name: coverage.of_collection(catalog(), db, own)},
            labels=collections.label_counts(db, own.id, _MAX_LABELS),
            label=label,
            entries=entries,
            has_earlier=bool(earlier),
            has_later=bool(later),
            is_busy=bool(records.running(db, own.id)),
        )


@blueprint.get("/collections/<name>/duplicates")
def duplicate_groups(name: str) -> str:
    number = page_number()
    stop = number * _GROUPS_PER_PAGE
    with reading() as db:
        own = collections.named(db, name)
        job = duplicates_job.latest(db, own.id)
        return render_template(
            "duplicates.html",
            collection=own,
            job=job,
            groups=duplicates.groups_between(catalog(), db, own.id, stop - _GROUPS_PER_PAGE, stop),
            number=number,
            has_later=bool(job and job.tally.get("groups", 0) > stop),
            health=health.examine(catalog()),
        )
