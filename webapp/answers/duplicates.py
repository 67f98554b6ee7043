"""Groups of duplicates, and removed pictures."""

from typing import Self

from pydantic import BaseModel, Field

from lookalike.engine import (
    Group,
    Removal,
)
from webapp.answers.common import attributes
from webapp.answers.jobs import JobAnswer
from webapp.answers.pictures import PictureAnswer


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


class DuplicatesAnswer(BaseModel):
    job: JobAnswer | None
    groups: list[GroupAnswer]


class RemovalAnswer(BaseModel):
    id: int
    path: str
    title: str | None
    source: str | None
    is_gone: bool = Field(description="Its file has gone. If restored, it returns when that does.")
    removed_at: float | None
    retained_until: float | None = Field(description="Until then, restoring needs no source.")

    @classmethod
    def of(cls, removal: Removal) -> Self:
        return cls(**attributes(removal, cls))


class RemovalsAnswer(BaseModel):
    removals: list[RemovalAnswer]


class RestoredAnswer(BaseModel):
    picture: PictureAnswer | None = Field(description="If it is back at once.")
    jobs: list[JobAnswer] = Field(description="Otherwise, the rescans that look for its file.")
    message: str
