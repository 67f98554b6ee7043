"""These views serve the home page, browsing, and a picture's page."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any
from unicodedata import normalize

from flask import Blueprint, render_template, request, url_for

from lookalike.engine import Collection, Entry, Filters, Kind
from lookalike.errors import InvalidInputError
from lookalike.pictures import Position
from webapp.access import for_visitors, is_owner
from webapp.context import engine, of_each_collection, site
from webapp.pages.frame import asked_position, shown

blueprint = Blueprint("browsing", __name__)
_PICTURES_PER_PAGE = 80
_COVER_PICTURES = 6
_NEIGHBOURS = 21
_LISTED = 100
_FACETS = ("kind", "tag", "folder", "date", "place", "rating", "camera")
_ADDING = (Kind.IMPORT, Kind.INDEX)


@blueprint.get("/")
@for_visitors
def home() -> str:
    covers = of_each_collection(lambda each: engine().collections.cover(each.name, _COVER_PICTURES))
    kept = engine().searches.kept()
    new_pictures = engine().searches.new_pictures(kept)
    return render_template("home.html", covers=covers, kept=kept, new_pictures=new_pictures)


@blueprint.get("/pictures")
@for_visitors
def everything() -> str:
    collections = engine().collections
    named = [collections.get(name) for name in request.args.getlist("collection")]
    return _browse(named or collections.all(), is_everything=not named)


@blueprint.get("/collections/<name>")
@for_visitors
def collection(name: str) -> str:
    found = engine().collections.get(name)
    return _browse([found], collection=found)


def _browse(among: Sequence[Collection], **more: Any) -> str:
    names, arguments = [each.name for each in among] or None, request.args
    asked, date_problem = {name: arguments.get(name) for name in vars(Filters())}, ""
    try:
        filters = Filters.of(**asked)
    except InvalidInputError as error:  # If the dates aren't at fault, it is raised again.
        filters = Filters.of(**(asked | {"taken_from": None, "taken_to": None}))
        date_problem = str(error)
    order = arguments.get("order") or usual_order(filters)
    after, before = (arguments.get(key, type=int) for key in ("after", "before"))
    count = shown(_PICTURES_PER_PAGE)
    listing = engine().pictures.listing(
        names,
        count,
        [*_FACETS, "label"] if _has_labels_beyond_folders(among) else _FACETS,
        order,
        after,
        before,
        filters.given,
        folders_after=arguments.get("folders_after", ""),
        folder_limit=_LISTED,
    )
    entries = listing.pictures
    chosen: dict[str, Any] = {
        "collection": arguments.getlist("collection"),
        "order": arguments.get("order"),
    }
    chosen |= {**filters.given, **(request.view_args or {})}
    ids = {each.id for each in among}
    running = [job for job in site().engine.jobs.running() if job.collection_id in ids]
    adding = [job for job in running if job.kind in _ADDING]
    waiting = adding if is_owner() and all(job.waiting for job in adding) else []
    return render_template(
        "browse.html",
        waiting=waiting,
        health=engine().jobs.health() if waiting else None,
        date_problem=date_problem,
        among=among,
        filters=filters,
        order=order,
        entries=entries,
        sections=_by_month(entries) if order == "newest" or not entries else {"": entries},
        count=count,
        here=lambda **changes: url_for(str(request.endpoint), **(chosen | changes)),
        total=listing.total,
        counts=listing.counts,
        listed=_LISTED,
        **_tag_to_correct(filters.tag),
        positions=_positions_by_tag(filters.tag, entries),
        is_busy=bool(adding),
        is_reading_metadata=any(job.kind == Kind.INDEX and not job.requires for job in running),
        **more,
    )


def _tag_to_correct(name: str) -> dict[str, Any]:
    """Return what lets the owner say yes or no to the listed pictures of a tag."""
    if name and is_owner():
        return {"tag": engine().tags.get(name), "tag_marks": engine().tags.marks(name)}
    return {}


def _positions_by_tag(name: str, entries: Sequence[Entry]) -> dict[int, Position]:
    """Return the frames and pages to show. A visitor has entries only if the tag is public."""
    return site().engine.tags.positions(name, entries) if name and entries else {}


def usual_order(filters: Filters) -> str:
    """Return the order in which to list pictures, if the user hasn't chosen one."""
    is_dated = filters.taken_from or filters.taken_to or filters.camera or filters.place
    return "newest" if is_dated else "path"


def _by_month(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    return {
        month: list(group) for month, group in groupby(entries, lambda each: (each.taken or "")[:7])
    }


def _has_labels_beyond_folders(among: Sequence[Collection]) -> bool:
    """Tell whether the labels are more than folders, as Wang's classes are."""
    some = engine().pictures.browse(among[0].name, 1) if len(among) == 1 else []
    return any(each.label != normalize("NFC", each.path.rpartition("/")[0]) for each in some)


@blueprint.get("/pictures/<int:picture_id>")
@for_visitors
def picture(picture_id: int) -> str:
    words, at = request.args.get("q", ""), asked_position()
    if not at and (first := engine().pictures.positions_with(picture_id, words, 1)):
        at = vars(first[0])
    return render_template(
        "picture.html",
        words=words,
        passage=engine().pictures.passage(picture_id, words, **at),
        position=engine().pictures.example(picture_id, **at).position,
        entry=engine().pictures.get(picture_id),
        copies=engine().pictures.copies(picture_id),
        verdicts=engine().tags.verdicts(picture_id),
        albums=engine().albums.holding(picture_id),
        neighbours=engine().searches.neighbours(picture_id, _NEIGHBOURS),
    )


@blueprint.get("/pictures/<int:picture_id>/text")
@for_visitors
def text(picture_id: int) -> str:
    """Render the text in a picture, and its highlights, for the viewer."""
    passage = engine().pictures.passage(picture_id, request.args.get("q", ""), **asked_position())
    return render_template("parts/text.html", passage=passage)


@blueprint.get("/pictures/<int:picture_id>/facts")
@for_visitors
def facts(picture_id: int) -> str:
    """Render a picture's facts for the viewer."""
    entry, verdicts = engine().pictures.get(picture_id), engine().tags.verdicts(picture_id)
    return render_template("parts/facts.html", entry=entry, verdicts=verdicts)
