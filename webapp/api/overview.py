"""These calls give a collection's themes and its map."""

from collections.abc import Iterable
from typing import Self

from flask import Blueprint, Response
from pydantic import BaseModel, Field

from lookalike.engine import LIKELY, UNLIKELY, Entry, Page, Result, Theme
from webapp.answers.jobs import JobAnswer
from webapp.api.forms import FiltersForm
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_overview", __name__)
_LIT_RESULTS = 100
_LIKELY_SHARE, _RESULTS_SHARE = 0.5, 0.25
"""At most these shares of a collection are lit: by likely matches, and by a plain ranking."""


class ThemeAnswer(BaseModel):
    id: int = Field(description="A value for the filter `theme`.")
    name: str
    size: int
    parts: int = Field(description="How many smaller themes it opens into.")
    typical: list[int] = Field(description="The ids of its most typical pictures.")

    @classmethod
    def of(cls, theme: Theme) -> Self:
        typical = [each.id for each in theme.typical]
        return cls(
            id=theme.id, name=theme.name, size=theme.size, parts=theme.parts, typical=typical
        )


class ThemesAnswer(BaseModel):
    themes: list[ThemeAnswer]
    method: str | None = Field(description="What they are found by.")
    job: JobAnswer | None = Field(description="The job that has yet to bring them up to date.")


class ThemesQuery(FiltersForm):
    within: int | None = Field(None, description="The smaller themes of the one with this id.")


class MapQuery(FiltersForm):
    search: str | None = Field(None, description="Light up this search's best results.")
    round: int | None = Field(None, description="Of that search. By default, the current one.")
    top: int | None = Field(
        None, ge=1, le=1000, description="How many of its results. By default, the good ones."
    )

    def lit(self, collection: str) -> list[int] | None:
        """Return the ids of the search's results, their copies, and its relevant marks."""
        if not self.search:
            return None
        page = engine().searches.page(self.search, self.round, top=self.top or _LIT_RESULTS)
        relevant, _ = engine().searches.marked(self.search, self.round)
        found = _pictures_of(page.results) if self.top else _best(page, collection)
        return [each.id for each in (*relevant, *found)]


def _pictures_of(results: Iterable[Result]) -> list[Entry]:
    return [each for result in results for each in (result.picture, *result.copies)]


def _best(page: Page, name: str) -> list[Entry]:
    """Return the likely matches or else the first results, but never most of a collection."""
    collection = engine().collections.get(name)
    found = _pictures_of(each for each in page.results if each.tier != UNLIKELY)
    share = _LIKELY_SHARE if LIKELY in page.round.tiers else _RESULTS_SHARE
    most = max(int(share * collection.picture_count), 1)
    return [each for each in found if each.collection_id == collection.id][:most]


@blueprint.get("/collections/<name>/themes")
@endpoint
def themes(name: str, query: ThemesQuery) -> ThemesAnswer:
    """List a collection's themes, the largest first. Their sizes heed the other filters."""
    found = engine().overview.themes(name, query.within, **query.filters)
    job = engine().overview.pending(name)
    return ThemesAnswer(
        themes=list(map(ThemeAnswer.of, found)),
        method=engine().overview.method(name),
        job=JobAnswer.of(job) if job else None,
    )


@blueprint.post("/collections/<name>/themes")
@endpoint
def find_anew(name: str) -> JobAnswer:
    """Find the themes and lay out the map afresh. The old themes' ids stop working."""
    return JobAnswer.of(engine().overview.find_anew(name))


@blueprint.get("/collections/<name>/map")
@endpoint
def points(name: str, query: MapQuery) -> Response:
    """Download the map, with 16 little-endian bytes for each picture.

    They are its id and its theme's, in 32 bits each, and then in 16 bits each its column, its
    row, a checksum of its content, and 1 if the filters or the search light it up.
    """
    found = engine().overview.map(name, query.lit(name), **query.filters)
    return Response(found.tobytes(), mimetype="application/octet-stream")
