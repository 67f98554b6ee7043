"""These models are the API's results, marks and explanations."""

import base64
from typing import Self

from pydantic import BaseModel, Field

from lookalike.arrays import Array
from lookalike.engine import (
    Hit,
    Match,
    Page,
    Result,
    sides_of,
)
from lookalike.media import encode_png
from lookalike.methods import Explanation, Listing
from webapp.answers.common import Done, attributes
from webapp.answers.pictures import PictureAnswer


class HitAnswer(BaseModel):
    time: float | None
    page: int | None
    distance: float
    region: list[float] | None

    @classmethod
    def of(cls, hit: Hit) -> Self:
        return cls(**attributes(hit, cls) | {"region": sides_of(hit.region)})


class MatchAnswer(BaseModel):
    """A match says where a picture shows the query, in fractions of each one's width and height."""

    likeness: str
    score: float = Field(description="The share of the query's detail that agrees.")
    quality: float = Field(description="The share of the common part's detail that agrees.")
    outline: list[list[float]] = Field(description="Of the shared part, in this picture.")
    transform: list[list[float]] = Field(description="The homography from the cropped query.")
    example: int | None = Field(description="Which example it matches; null for a relevant mark.")
    side: int
    is_page: bool
    tile: str | None
    is_partial: bool
    time: float | None
    page: int | None

    @classmethod
    def of(cls, match: Match) -> Self:
        return cls(**attributes(match, cls))


class ResultAnswer(PictureAnswer):
    rank: int
    distance: float = Field(description="The method's own; it need not rise down an SVM's order.")
    tier: str | None
    copies: list[PictureAnswer] = Field(description="Identical files, confirmed copies, RAW files.")
    match: MatchAnswer | None = Field(description="Where it shows the query, if that is confirmed.")
    region: list[float] | None = Field(
        description="The part that matched, as left, top, right and bottom in fractions."
    )
    time: float | None = Field(description="A video's best moment, in seconds.")
    page: int | None = Field(description="A document's best page, from 1.")
    hits: list[HitAnswer] = Field(description="The file's other good moments or pages, in order.")

    @classmethod
    def of_result(cls, result: Result) -> Self:
        picture, *copies = map(PictureAnswer.of, [result.picture, *result.copies])
        hits, region = list(map(HitAnswer.of, result.hits)), sides_of(result.region)
        plain = ("rank", "distance", "tier", "time", "page")
        found = {name: getattr(result, name) for name in plain}
        found["match"] = result.match and MatchAnswer.of(result.match)
        return cls(**dict(picture), **found, copies=copies, hits=hits, region=region)


class PreviewAnswer(BaseModel):
    results: list[ResultAnswer]
    collection: str | None = Field(description="If the scope is a single one.")
    collections: list[str] = Field(description="Those that were searched.")
    not_searched: dict[str, str] = Field(description="Those that weren't ranked, with the reason.")
    folder: str | None
    filters: dict[str, str]
    method: str
    ranked_by: str | None = Field(description="The method that ranked by likeness, if one did.")
    ranking_note: str | None = Field(description="Why a better method didn't rank, if one didn't.")
    rerank: bool
    total: int = Field(description="How many results there are to page through.")
    indexed: int = Field(description="Of the collections' different pictures, so far.")
    collection_size: int
    advice: str | None = Field(description="Why the query suits the method badly, if it does.")
    better_method: str | None = Field(description="One that would then do better.")
    is_poor: bool = Field(description="Whether even the nearest result is little like the query.")
    has_copy: bool | None = Field(description="Whether the very picture is there; null if unknown.")


class SearchAnswer(PreviewAnswer):
    id: str
    url: str = Field(description="The search's page.")
    round: int
    name: str | None = Field(description="What the owner has named it. Visitors aren't told.")
    new_pictures: int = Field(description="Those that arrived or changed since it was ranked.")

    @classmethod
    def of(cls, page: Page) -> Self:
        return cls(
            id=page.search.id,
            results=[ResultAnswer.of_result(result) for result in page.results],
            url=f"/searches/{page.search.id}?round={page.round.number}",
            collection=page.collections[0] if page.search.scope.only_collection_id else None,
            collections=page.collections,
            not_searched=page.not_searched,
            folder=page.search.scope.filters.folder or None,
            filters=page.search.scope.filters.given,
            method=page.search.method,
            ranked_by=page.ranked_by,
            ranking_note=page.ranking_note,
            round=page.round.number,
            name=page.search.name or None,
            new_pictures=page.new_pictures,
            total=page.total,
            indexed=page.coverage.indexed,
            collection_size=page.coverage.total,
            rerank=page.reranked,
            advice=page.advice,
            better_method=page.better_method,
            is_poor=page.is_poor,
            has_copy=page.has_copy,
        )


class MarkedAnswer(Done):
    id: str = Field(description="The search that has the marks: for a visitor, it may be a copy.")


class RegionsAnswer(MarkedAnswer):
    regions: dict[int, list[float] | None] = Field(description="As they are now, by picture id.")


class MarksAnswer(BaseModel):
    relevant: list[PictureAnswer]
    irrelevant: list[PictureAnswer]


class MethodRow(BaseModel):
    method: str
    results: list[ResultAnswer]
    error: str | None


class ComparisonAnswer(BaseModel):
    methods: list[MethodRow]


class PanelAnswer(BaseModel):
    title: str
    caption: str
    pictures: dict[str, str] = Field(description="PNG data URLs.")


class ExplanationAnswer(BaseModel):
    method: str = Field(description="The one that gave the picture its place.")
    notes: list[str]
    distance: float
    shares: dict[str, float]
    panels: list[PanelAnswer]
    listings: list[Listing]

    @classmethod
    def of(cls, explanation: Explanation) -> Self:
        panels = [
            PanelAnswer(
                title=panel.title,
                caption=panel.caption,
                pictures={name: _data_url(pixels) for name, pixels in panel.pictures.items()},
            )
            for panel in explanation.panels
        ]
        return cls(**attributes(explanation, cls) | {"panels": panels})


def _data_url(pixels: Array) -> str:
    return f"data:image/png;base64,{base64.b64encode(encode_png(pixels)).decode()}"
