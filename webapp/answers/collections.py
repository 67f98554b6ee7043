"""These answers describe collections, their methods and their folders."""

from typing import Any, Self

from pydantic import BaseModel, Field

from lookalike.engine import (
    Collection,
    Coverage,
    Source,
)
from lookalike.methods import Cost, Method, NamedPlan, Option, ReadsText
from webapp.answers.common import attributes


class MethodAnswer(BaseModel):
    name: str
    title: str
    good_for: str
    by_default: bool
    cost: Cost | None
    options: list[Option]
    reads_text: bool
    ranks: bool = Field(description="False if it only gives words, so that no search can name it.")

    @classmethod
    def of(cls, method: Method | NamedPlan) -> Self:
        of_plan: dict[str, Any] = {"by_default": False, "cost": None, "options": []}
        return cls(**of_plan | attributes(method, cls), reads_text=isinstance(method, ReadsText))


class MethodsAnswer(BaseModel):
    methods: list[MethodAnswer]


class CollectionAnswer(BaseModel):
    id: int
    name: str
    public: bool
    public_text: bool = Field(description="Whether visitors get the text that ocr has read.")
    awaits_consent: bool | None = Field(
        description="Whether it leaves out videos and documents for now. For the owner only."
    )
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
            public_text=collection.public_text,
            awaits_consent=None if sources is None else collection.awaits_consent,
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
