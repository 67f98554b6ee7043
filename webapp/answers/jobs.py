"""These answers describe jobs, and what each kind has found."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, Field

from lookalike.engine import (
    Job,
    Report,
    Row,
    Setup,
)
from webapp.answers.common import attributes
from webapp.answers.pictures import PictureAnswer


class JobAnswer(BaseModel):
    id: int
    url: str = Field(description="The job's page.")
    kind: str
    title: str
    collection: str | None
    state: str = Field(description="running, done, failed or cancelled.")
    waiting: bool = Field(description="Running, but nobody is at work on it just now.")
    awaits_drive: bool = Field(description="It has done what it can until a drive is back.")
    total: int
    done: int
    rate: float | None
    seconds_left: float | None
    note: str
    tally: dict[str, int]

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(**attributes(job, cls), url=f"/admin/jobs/{job.id}")


class JobsAnswer(BaseModel):
    jobs: list[JobAnswer]

    @classmethod
    def of(cls, jobs: Iterable[Job]) -> Self:
        return cls(jobs=list(map(JobAnswer.of, jobs)))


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
        params = {"setup": job.params["setup"], "method_version": job.params["method_key"]}
        return cls(**attributes(job, cls), **params, url=f"/evaluations/{job.id}", report=report)


class EvaluationsAnswer(BaseModel):
    evaluations: list[EvaluationAnswer]


class RowAnswer(BaseModel):
    query: str
    match: str = Field(
        description="One of `same picture`, `same form, other entries`, `same scene or object`, "
        "`looks similar`, `none`, `unknown` and `skipped`."
    )
    picture: PictureAnswer | None
    score: float | None
    note: str
    copies: list[PictureAnswer] = Field(description="The picture's other files, up to 100.")
    time: float | None = Field(
        description="In a video: the second of the frame, or a clip's start."
    )
    page: int | None = Field(description="In a document, from 1.")

    @classmethod
    def of(cls, row: Row) -> Self:
        picture = PictureAnswer.of(row.picture) if row.picture else None
        return cls(
            query=row.query,
            match=row.verdict,
            picture=picture,
            score=row.score,
            note=row.note,
            copies=list(map(PictureAnswer.of, row.copies)),
            time=row.time,
            page=row.page,
        )


class OriginalsAnswer(BaseModel):
    job: JobAnswer
    rows: list[RowAnswer]

    @classmethod
    def of(cls, job: Job, rows: Iterable[Row]) -> Self:
        return cls(job=JobAnswer.of(job), rows=list(map(RowAnswer.of, rows)))
