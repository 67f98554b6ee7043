"""The home page, a collection's pictures, and its duplicates."""

from functools import partial

from flask import Blueprint, render_template, request

from webapp.access import for_visitors
from webapp.context import engine, of_each_collection

blueprint = Blueprint("browsing", __name__)
_PICTURES_PER_PAGE = 60
_GROUPS_PER_PAGE = 30
_COVER_PICTURES = 6


def page_number() -> int:
    return min(max(request.args.get("page", 1, int), 1), 10**6)


@blueprint.get("/")
@for_visitors
def home() -> str:
    own = engine().collections
    return render_template(
        "home.html",
        coverages=of_each_collection(lambda each: own.coverage(each.name)),
        covers=of_each_collection(lambda each: own.cover(each.name, _COVER_PICTURES)),
        kept=engine().searches.kept(),
    )


@blueprint.get("/collections/<name>")
@for_visitors
def collection(name: str) -> str:
    own, label = engine().collections.get(name), request.args.get("label") or None
    browse = partial(engine().pictures.browse, name, label=label)
    after, before = (request.args.get(key, type=int) for key in ("after", "before"))
    entries = browse(_PICTURES_PER_PAGE, after=after, before=before)
    return render_template(
        "collection.html",
        collection=own,
        coverages={own: engine().collections.coverage(name)},
        labels=engine().collections.labels(name),
        label=label,
        entries=entries,
        has_earlier=bool(entries and browse(1, before=entries[0].id)),
        has_later=bool(entries and browse(1, after=entries[-1].id)),
        is_busy=bool(engine().jobs.running(name)),
    )


@blueprint.get("/collections/<name>/duplicates")
def duplicate_groups(name: str) -> str:
    number, job = page_number(), engine().duplicates.latest_job(name)
    own, similar = engine().duplicates, "similar" in request.args
    counts = {each: own.count(name, similar=each) for each in (False, True)}
    return render_template(
        "duplicates.html",
        collection=engine().collections.get(name),
        job=job,
        groups=own.groups(name, (number - 1) * _GROUPS_PER_PAGE, _GROUPS_PER_PAGE, similar=similar),
        similar=similar,
        counts=counts,
        number=number,
        has_later=counts[similar] > number * _GROUPS_PER_PAGE,
        health=engine().jobs.health(),
    )
