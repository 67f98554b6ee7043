"""These answers describe what an audit has found."""

from typing import Self

from pydantic import BaseModel, Field

from lookalike.engine import Findings, Job
from webapp.answers.jobs import JobAnswer


class OutlierAnswer(BaseModel):
    id: int
    path: str
    distance: float = Field(description="The mean to its three nearest.")


class MislabelledAnswer(BaseModel):
    id: int
    path: str
    label: str
    suggested: str
    support: float = Field(description="The share of its surroundings that has its label.")


class AuditAnswer(BaseModel):
    job: JobAnswer | None = Field(description="The latest. The lists are of the last to finish.")
    method: str | None = None
    mislabelled: list[MislabelledAnswer] = []
    outliers: list[OutlierAnswer] = []
    totals: dict[str, int] = Field({}, description="The length of each whole list.")

    @classmethod
    def of(cls, job: Job | None, found: Findings | None) -> Self:
        answer = JobAnswer.of(job) if job else None
        if not found:
            return cls(job=answer)
        return cls(
            job=answer,
            method=found.method,
            mislabelled=found.mislabelled.to_rows(),
            outliers=found.outliers.to_rows(),
            totals=found.totals,
        )
