"""These calls browse pictures, and attach records to them."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Literal

from flask import Blueprint
from pydantic import Field

from lookalike.engine import MAX_TABLE_BYTES
from webapp.access import FORM_BYTES, for_visitors, takes_up_to
from webapp.answers.common import CountsAnswer, Done
from webapp.answers.pictures import (
    AttachmentAnswer,
    BrowseAnswer,
    PagesAnswer,
    PassageAnswer,
    PictureAnswer,
    PicturesAnswer,
    RegionAnswer,
    TimesAnswer,
)
from webapp.api.collections import SameCollection
from webapp.api.forms import FiltersForm, Form, PositionForm, Upload
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_pictures", __name__)


class BrowseQuery(FiltersForm):
    order: Literal["path", "newest"] = "path"
    after: int | None = Field(None, description="The id of the previous page's last picture.")
    limit: int = Field(100, ge=1, le=1000)


class ScopedBrowseQuery(BrowseQuery):
    collection: list[str] = Field([], description="By default, all.")


class CountsQuery(FiltersForm):
    by: Literal["folder", "date", "camera", "place", "rating", "label", "kind"]
    collection: list[str] = Field([], description="By default, all.")
    within: str = Field("", description="A folder, a year, a month or a place.")
    after: str = Field("", description="The previous page's last name.")
    limit: int = Field(1000, ge=1, le=10_000)


class PointQuery(PositionForm):
    x: float = Field(description="From the left, as a fraction of the picture's width.")
    y: float = Field(description="From the top, as a fraction of its height.")


class WordsQuery(Form):
    q: str = Field(description="Words, as for the filter.")
    limit: int = Field(100, ge=1, le=10_000)


class FramesQuery(Form):
    q: str = Field("", description="Only the first 100 with all these words, or else the most.")


class PassageQuery(PositionForm):
    q: str = Field("", description="Words to highlight, as for the filter.")


class RecordsForm(Form):
    file: Upload = Field(description="CSV in which a column names the picture.")
    encoding: str | None = Field(
        None, description="Such as cp1252. A file that isn't Unicode is attached only with it."
    )
    preview: bool = Field(False, description="Change nothing.")


def _browse(collections: Sequence[str] | None, query: BrowseQuery) -> BrowseAnswer:
    found = engine().pictures.listing(
        collections, query.limit, order=query.order, after=query.after, filters=query.filters
    )
    return BrowseAnswer(pictures=list(map(PictureAnswer.of, found.pictures)), total=found.total)


@blueprint.get("/collections/<name>/pictures")
@for_visitors
@endpoint
def browse(name: str, query: BrowseQuery) -> BrowseAnswer:
    """List a page of a collection's pictures."""
    return _browse([name], query)


@blueprint.get("/pictures")
@for_visitors
@endpoint
def browse_anywhere(query: ScopedBrowseQuery) -> BrowseAnswer:
    """List a page of the pictures of several collections, or of all."""
    return _browse(query.collection or None, query)


@blueprint.get("/counts")
@for_visitors
@endpoint
def counts(query: CountsQuery) -> CountsAnswer:
    """Count the pictures that pass the other filters, by one facet and one level at a time."""
    found = engine().pictures.counts(
        query.collection or None,
        query.by,
        query.within,
        after=query.after,
        limit=query.limit,
        **query.filters,
    )
    return CountsAnswer(counts=found)


@blueprint.get("/pictures/<int:picture_id>")
@for_visitors
@endpoint
def one(picture_id: int) -> PictureAnswer:
    """Get one picture. Its files are at /pictures/{id}/thumbnail, /preview and /original."""
    answer = PictureAnswer.of(engine().pictures.get(picture_id))
    if answer.kind != "picture":
        text = "\f".join(engine().pictures.text(picture_id))
        answer.text = text if text.strip() else None
    return answer


@blueprint.get("/pictures/<int:picture_id>/frames")
@for_visitors
@endpoint
def frames(picture_id: int, query: FramesQuery) -> TimesAnswer:
    """List the frames of a video that have been indexed. Any other file has none."""
    pictures = engine().pictures
    positions = (
        pictures.positions_with(picture_id, query.q) if query.q else pictures.positions(picture_id)
    )
    return TimesAnswer(times=[each.time for each in positions if each.time is not None])


@blueprint.get("/pictures/<int:picture_id>/pages")
@for_visitors
@endpoint
def pages_with(picture_id: int, query: WordsQuery) -> PagesAnswer:
    """List the pages of a document that have all these words, or else the most of them."""
    positions = engine().pictures.positions_with(picture_id, query.q, query.limit)
    return PagesAnswer(pages=[each.page for each in positions if each.page])


@blueprint.get("/pictures/<int:picture_id>/text")
@for_visitors
@endpoint
def passage(picture_id: int, query: PassageQuery) -> PassageAnswer:
    """Get the text of a picture, a frame or a page, with where its lines and some words lie."""
    found = engine().pictures.passage(picture_id, query.q, time=query.time, page=query.page)
    return PassageAnswer.of(found)


@blueprint.get("/pictures/<int:picture_id>/copies")
@for_visitors
@endpoint
def copies(picture_id: int) -> PicturesAnswer:
    """List a picture's other files, in every collection."""
    return PicturesAnswer(
        pictures=list(map(PictureAnswer.of, engine().pictures.copies(picture_id)))
    )


@blueprint.get("/pictures/<int:picture_id>/region")
@for_visitors
@endpoint
def region_at(picture_id: int, query: PointQuery) -> RegionAnswer:
    """Return the box around the thing at a point, which a search can take as its crop."""
    box = engine().pictures.region_at(
        picture_id, query.x, query.y, time=query.time, page=query.page
    )
    return RegionAnswer(region=list(astuple(box)))


@blueprint.post("/collections/<name>/records")
@takes_up_to(lambda _: MAX_TABLE_BYTES + FORM_BYTES)
@endpoint
def attach(name: str, form: RecordsForm, query: SameCollection) -> AttachmentAnswer:
    """Give the pictures their rows of a spreadsheet."""
    data = form.file.read()
    found = engine().records.attach(
        name, data, encoding=form.encoding, preview=form.preview, expected_id=query.id
    )
    return AttachmentAnswer.of(found, applied=not form.preview)


@blueprint.delete("/collections/<name>/records")
@endpoint
def clear_records(name: str, query: SameCollection) -> Done:
    """Delete the fields of all its pictures."""
    engine().records.clear(name, expected_id=query.id)
    return Done()
