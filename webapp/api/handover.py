"""These calls download pictures, with their facts, as one HTML file that opens anywhere."""

import re
from typing import Any, Literal

from flask import Blueprint, Response
from pydantic import Field

from lookalike.engine import (
    HANDED_OVER_RESULTS,
    MAX_FIGURES,
    MAX_NOTE_LENGTH,
    MAX_TITLE_LENGTH,
    Document,
)
from webapp import downloads
from webapp.api.forms import FiltersForm, Form
from webapp.api.openapi import endpoint
from webapp.api.search_forms import RoundQuery
from webapp.context import engine

blueprint = Blueprint("api_handover", __name__)
LIMITS = {
    "pictures": MAX_FIGURES,
    "title": MAX_TITLE_LENGTH,
    "note": MAX_NOTE_LENGTH,
    "results": HANDED_OVER_RESULTS,
}
"""These are for the pages' dialog."""


class HandoverQuery(Form):
    title: str = Field("", description="By default, the name of the album, tag or search.")
    note: str = Field("", description="Plain text, to stand beneath the title.")
    private: bool = Field(
        False, description="Include positions, places, people and paths on the server."
    )

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(include=set(HandoverQuery.model_fields))


class PicturesHandoverQuery(HandoverQuery, FiltersForm):
    collection: list[str] = Field([], description="By default, all.")
    order: Literal["path", "newest"] = "path"


class SearchHandoverQuery(HandoverQuery, RoundQuery):
    top: int = Field(HANDED_OVER_RESULTS, description="With 0, only the examples and the marks.")


def _download(document: Document) -> Response:
    name = re.sub(r"[/\\]", "_", f"{document.title}.html")
    return downloads.streamed_file(map(str.encode, document), name, "text/html")


@blueprint.get("/albums/<int:album_id>/pictures.html")
@endpoint
def album(album_id: int, query: HandoverQuery) -> Response:
    """Download an album as one HTML file."""
    return _download(engine().handover.album(album_id, **query.options))


@blueprint.get("/pictures.html")
@endpoint
def pictures(query: PicturesHandoverQuery) -> Response:
    """Download the pictures that pass the filters as one HTML file."""
    among = query.collection[0] if len(query.collection) == 1 else query.collection or None
    options = query.options | query.filters
    return _download(engine().handover.pictures(among, order=query.order, **options))


@blueprint.get("/searches/<search_id>/results.html")
@endpoint
def search(search_id: str, query: SearchHandoverQuery) -> Response:
    """Download a search's examples, marks and first results as one HTML file."""
    return _download(engine().handover.search(search_id, query.round, query.top, **query.options))


@blueprint.get("/originals/<int:job_id>/matches.html")
@endpoint
def originals(job_id: int, query: HandoverQuery) -> Response:
    """Download a table of originals as one HTML file."""
    return _download(engine().handover.originals(job_id, **query.options))
