"""The JSON that the API and the commands answer with."""

import base64
from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, Field

from lookalike.arrays import Array
from lookalike.engine import (
    Album,
    Attachment,
    Collection,
    Coverage,
    Entry,
    Group,
    Job,
    Match,
    Page,
    Removal,
    Report,
    Result,
    Row,
    Setup,
    Source,
)
from lookalike.methods import Cost, Explanation, Listing, Method, Option, ReadsText
from lookalike.pictures import encode_png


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
    collection: str
    path: str = Field(description="Relative to the source.")
    source: str | None = Field(description="For the owner only.")
    label: str
    width: int
    height: int
    size: int
    offline: bool
    taken: str | None = Field(description="ISO 8601, in the camera's local time.")
    camera: str | None
    lens: str | None = None
    title: str | None = Field(description="Its record's, or else its file's.")
    caption: str | None = None
    keywords: list[str] = []
    rating: int | None = None
    place: str | None = Field(None, description="For the owner only.")
    position: list[float] | None = Field(None, description="Latitude and longitude; likewise.")
    fields: dict[str, str] = Field(description="Its columns in attached spreadsheets.")

    @classmethod
    def of(cls, entry: Entry) -> "PictureAnswer":
        return PictureAnswer(**{**entry.metadata, **_attributes(entry, PictureAnswer)})


class PicturesAnswer(BaseModel):
    pictures: list[PictureAnswer]


class CountsAnswer(BaseModel):
    counts: dict[str, int]


class AlbumAnswer(BaseModel):
    id: int
    name: str
    size: int
    url: str = Field(description="The album's page.")

    @classmethod
    def of(cls, album: Album) -> "AlbumAnswer":
        return AlbumAnswer(**vars(album), url=f"/albums/{album.id}")


class AlbumsAnswer(BaseModel):
    albums: list[AlbumAnswer]


class AlbumPageAnswer(AlbumAnswer):
    pictures: list[PictureAnswer]
    next: int | None


class RecordAnswer(BaseModel):
    picture_id: int
    path: str
    fields: dict[str, str]


class MissAnswer(BaseModel):
    line: int
    name: str
    reason: str


class AttachmentAnswer(BaseModel):
    applied: bool
    columns: list[str]
    matched: int
    first_matches: list[RecordAnswer]
    misses: list[MissAnswer] = Field(description="The rows that are left out.")

    @classmethod
    def of(cls, attachment: Attachment, *, applied: bool) -> Self:
        return cls(
            applied=applied,
            columns=attachment.columns,
            matched=len(attachment.matches),
            first_matches=[RecordAnswer(**each._asdict()) for each in attachment.matches[:10]],
            misses=[MissAnswer(**each._asdict()) for each in attachment.misses],
        )


class ResultAnswer(PictureAnswer):
    rank: int
    distance: float = Field(description="The method's own; it need not rise down an SVM's order.")
    tier: str | None
    copies: list[PictureAnswer] = Field(description="Identical files, confirmed copies, RAW files.")
    match: Match | None = Field(description="Where it shows the query, if that is confirmed.")

    @classmethod
    def of_result(cls, result: Result) -> Self:
        picture, *copies = map(PictureAnswer.of, [result.picture, *result.copies])
        own = {"rank": result.rank, "distance": result.distance, "tier": result.tier}
        return cls(**dict(picture), **own, copies=copies, match=result.match)


class PreviewAnswer(BaseModel):
    results: list[ResultAnswer]
    collection: str | None = Field(description="If the scope is a single one.")
    collections: list[str] = Field(description="Those that were searched.")
    not_searched: dict[str, str] = Field(description="The scope's others, each with the reason.")
    folder: str | None
    filters: dict[str, str]
    method: str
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
            round=page.round.number,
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
    public: bool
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
            public=collection.public,
            pictures=collection.picture_count,
            different_pictures=collection.content_count,
            indexed={each.method.name: each.indexed for each in coverages},
            sources=sources,
        )


class CollectionsAnswer(BaseModel):
    collections: list[CollectionAnswer]


class FoldersAnswer(BaseModel):
    folders: list[str]


class ListingAnswer(BaseModel):
    path: str
    parent: str | None
    folders: dict[str, str] = Field(description="Paths by name.")
    archives: dict[str, str]
    pictures: int = Field(description="Going by their names, and without those in subfolders.")
    collection: str = Field(description="A name to import it under.")


class GroupAnswer(BaseModel):
    id: str = Field(description="It changes whenever the group's pictures or keeper do.")
    kind: str = Field(description="copies, similar, or unchecked if an earlier release found it.")
    exact: bool
    pictures: list[PictureAnswer]
    keeper: int | None = Field(description="The id of the picture to keep.")
    reason: str
    accepted: bool

    @classmethod
    def of(cls, group: Group) -> Self:
        return cls(
            id=group.id,
            kind=group.kind,
            exact=group.is_exact,
            pictures=list(map(PictureAnswer.of, group.pictures)),
            keeper=group.keeper.id if group.keeper else None,
            reason=group.reason,
            accepted=group.is_accepted,
        )


class RowAnswer(BaseModel):
    query: str
    match: str = Field(
        description="same picture, same scene or object, looks similar, none, unknown or skipped."
    )
    picture: PictureAnswer | None
    score: float | None
    note: str

    @classmethod
    def of(cls, row: Row) -> Self:
        picture = PictureAnswer.of(row.picture) if row.picture else None
        return cls(
            query=row.query, match=row.verdict, picture=picture, score=row.score, note=row.note
        )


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

    @classmethod
    def of(cls, jobs: Iterable[Job]) -> Self:
        return cls(jobs=list(map(JobAnswer.of, jobs)))


class RemovalAnswer(BaseModel):
    id: int
    path: str
    source: str | None
    removed_at: float | None
    retained_until: float | None = Field(description="Until then, restoring needs no source.")

    @classmethod
    def of(cls, removal: Removal) -> Self:
        return cls(**_attributes(removal, cls))


class RemovalsAnswer(BaseModel):
    removals: list[RemovalAnswer]


class RestoredAnswer(BaseModel):
    picture: PictureAnswer | None = Field(description="If it is back at once.")
    jobs: list[JobAnswer] = Field(description="Otherwise, the rescans that look for its file.")
    message: str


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


class OriginalsAnswer(BaseModel):
    job: JobAnswer
    rows: list[RowAnswer]

    @classmethod
    def of(cls, job: Job, rows: Iterable[Row]) -> Self:
        return cls(job=JobAnswer.of(job), rows=list(map(RowAnswer.of, rows)))
