"""The JSON that the API and the commands answer with."""

import base64
from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, Field

from lookalike.arrays import Array
from lookalike.catalog.collections import Collection
from lookalike.catalog.pictures import Entry
from lookalike.catalog.removals import Removal
from lookalike.catalog.sources import Source
from lookalike.evaluation.bench import Setup
from lookalike.evaluation.report import Report
from lookalike.jobs.records import Job
from lookalike.methods import Method, ReadsText
from lookalike.methods.base import Cost, Option
from lookalike.methods.explanation import Explanation, Listing
from lookalike.pictures import encode_png
from lookalike.search.coverage import Coverage
from lookalike.search.results import Page, Result


def _attributes(source: object, model: type[BaseModel]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in model.model_fields if hasattr(source, name)}


def _data_url(pixels: Array) -> str:
    return f"data:image/png;base64,{base64.b64encode(encode_png(pixels)).decode()}"


class Failure(BaseModel):
    status: int
    message: str


class ErrorAnswer(BaseModel):
    error: Failure


class Done(BaseModel):
    done: bool = True


class PictureAnswer(BaseModel):
    id: int
    path: str = Field(description="Relative to the source.")
    source: str | None = Field(description="For the owner only.")
    label: str
    width: int
    height: int
    size: int
    offline: bool

    @classmethod
    def of(cls, entry: Entry, *, for_owner: bool) -> "PictureAnswer":
        hidden = {} if for_owner else {"source": None}
        return PictureAnswer(**_attributes(entry, PictureAnswer) | hidden)

    @classmethod
    def of_each(cls, entries: Iterable[Entry], *, for_owner: bool) -> list["PictureAnswer"]:
        return [cls.of(entry, for_owner=for_owner) for entry in entries]


class PicturesAnswer(BaseModel):
    pictures: list[PictureAnswer]


class ResultAnswer(PictureAnswer):
    rank: int
    distance: float = Field(description="The method's own; it need not rise down an SVM's order.")
    tier: str | None
    copies: list[PictureAnswer] = Field(description="Other files with the very same bytes.")

    @classmethod
    def of_result(cls, result: Result, *, for_owner: bool) -> Self:
        picture, *copies = cls.of_each([result.picture, *result.copies], for_owner=for_owner)
        own = {"rank": result.rank, "distance": result.distance, "tier": result.tier}
        return cls(**dict(picture), **own, copies=copies)


class SearchAnswer(BaseModel):
    id: str
    results: list[ResultAnswer]
    url: str = Field(description="The search's page.")
    collection: str
    method: str
    round: int
    total: int = Field(description="How many results there are to page through.")
    indexed: int = Field(description="Of the collection's different pictures, so far.")
    collection_size: int
    advice: str | None

    @classmethod
    def of(cls, page: Page, *, for_owner: bool) -> Self:
        return cls(
            id=page.search.id,
            results=[
                ResultAnswer.of_result(result, for_owner=for_owner) for result in page.results
            ],
            url=f"/searches/{page.search.id}?round={page.round.number}",
            collection=page.collection.name,
            method=page.search.method,
            round=page.round.number,
            total=page.round.total,
            indexed=page.coverage.indexed,
            collection_size=page.coverage.total,
            advice=page.advice,
        )


class MarkedAnswer(Done):
    id: str = Field(description="The search that has the marks: for a visitor, it may be a copy.")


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
        return cls(**_attributes(explanation, cls) | {"panels": panels})


class MethodAnswer(BaseModel):
    name: str
    title: str
    good_for: str
    by_default: bool
    cost: Cost | None
    options: list[Option]
    reads_text: bool

    @classmethod
    def of(cls, method: Method) -> Self:
        return cls(**_attributes(method, cls), reads_text=isinstance(method, ReadsText))


class MethodsAnswer(BaseModel):
    methods: list[MethodAnswer]


class CollectionAnswer(BaseModel):
    id: int
    name: str
    pictures: int
    different_pictures: int
    indexed: dict[str, int] = Field(description="By method, the default first.")
    sources: list[Source] | None = Field(description="For the owner only.")

    @classmethod
    def of(
        cls, collection: Collection, coverages: list[Coverage], sources: list[Source] | None
    ) -> Self:
        return cls(
            id=collection.id,
            name=collection.name,
            pictures=collection.picture_count,
            different_pictures=collection.content_count,
            indexed={each.method.name: each.indexed for each in coverages},
            sources=sources,
        )


class CollectionsAnswer(BaseModel):
    collections: list[CollectionAnswer]


class GroupAnswer(BaseModel):
    exact: bool
    pictures: list[PictureAnswer]


class JobAnswer(BaseModel):
    id: int
    url: str = Field(description="The job's page.")
    kind: str
    title: str
    collection: str | None
    state: str = Field(description="running, done, failed or cancelled.")
    waiting: bool = Field(description="Running, but nobody is at work on it just now.")
    total: int
    done: int
    rate: float | None
    seconds_left: float | None
    note: str
    tally: dict[str, int]

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(**_attributes(job, cls), url=f"/admin/jobs/{job.id}")


class JobsAnswer(BaseModel):
    jobs: list[JobAnswer]


class RemovalAnswer(BaseModel):
    id: int
    path: str
    source: str
    removed_at: float | None
    retained_until: float | None = Field(description="Until then, restoring needs no source.")

    @classmethod
    def of(cls, removal: Removal) -> Self:
        return cls(**_attributes(removal, cls))


class RemovalsAnswer(BaseModel):
    removals: list[RemovalAnswer]


class RestoredAnswer(BaseModel):
    picture: PictureAnswer | None = Field(description="If it is back at once.")
    job: JobAnswer | None = Field(description="Otherwise, the rescan that looks for its file.")


class DuplicatesAnswer(BaseModel):
    job: JobAnswer | None
    groups: list[GroupAnswer]


class EvaluationAnswer(BaseModel):
    id: int
    url: str
    collection: str | None
    state: str
    note: str
    setup: Setup
    method_version: str
    report: Report | None

    @classmethod
    def of(cls, job: Job, report: Report | None = None) -> Self:
        own = {"setup": job.params["setup"], "method_version": job.params["method_key"]}
        return cls(**_attributes(job, cls), **own, url=f"/evaluations/{job.id}", report=report)


class EvaluationsAnswer(BaseModel):
    evaluations: list[EvaluationAnswer]
