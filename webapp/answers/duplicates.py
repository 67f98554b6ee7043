"""These answers describe groups of duplicates, and removed pictures."""

from typing import Self

from pydantic import BaseModel, Field

from lookalike.engine import (
    Entry,
    Group,
    Removal,
)
from webapp.answers.common import attributes
from webapp.answers.jobs import JobAnswer
from webapp.answers.pictures import PictureAnswer


class GroupedPictureAnswer(PictureAnswer):
    has_sound: bool

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(**dict(PictureAnswer.of(entry)), has_sound=entry.has_sound)


class KeptAnswer(BaseModel):
    id: int
    reason: str


class SpareAnswer(BaseModel):
    id: int
    keeper: int = Field(description="The id of the kept picture that holds all that this one does.")
    freed: int
    accepted: bool


class GroupAnswer(BaseModel):
    id: str = Field(description="It changes whenever the group's pictures or plan do.")
    kind: str = Field(description="copies, similar or dismissed.")
    exact: bool
    pictures: list[GroupedPictureAnswer]
    keeper: int | None = Field(description="The id of the first picture to keep.")
    reason: str
    accepted: bool
    kept: list[KeptAnswer]
    spares: list[SpareAnswer]
    freed: int = Field(description="The bytes that its spares take.")

    @classmethod
    def of(cls, group: Group) -> Self:
        return cls(
            id=group.id,
            kind=group.kind,
            exact=group.is_exact,
            pictures=list(map(GroupedPictureAnswer.of, group.pictures)),
            keeper=group.keeper.id if group.keeper else None,
            reason=group.reason,
            accepted=group.is_accepted,
            kept=[KeptAnswer(id=each.picture.id, reason=each.reason) for each in group.kept],
            spares=[
                SpareAnswer(
                    id=each.picture.id,
                    keeper=each.keeper.id,
                    freed=each.freed,
                    accepted=each.is_accepted,
                )
                for each in group.spares
            ],
            freed=group.freed,
        )


class DuplicatesAnswer(BaseModel):
    job: JobAnswer | None
    groups: list[GroupAnswer]
    freed: int = Field(description="The bytes that the whole plan would free.")
    preferred_folder: str


class DismissedAnswer(BaseModel):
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
