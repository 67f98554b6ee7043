"""These answers describe tags and their questions."""

from typing import Self
from urllib.parse import quote

from pydantic import BaseModel, Field

from lookalike.engine import Question, Tag, sides_of
from webapp.answers.common import attributes
from webapp.answers.pictures import PictureAnswer


class EstimateAnswer(BaseModel):
    precision: tuple[float, float] = Field(description="The share of its pictures that belong.")
    recall: tuple[float, float] = Field(description="The share of those that belong that it has.")


class TagAnswer(BaseModel):
    name: str
    public: bool
    has_public_collection: bool = Field(description="Without one, visitors see nothing of it.")
    method: str = Field(description="The method that ranked its search.")
    collections: list[str] | None = Field(description="Those that it looks in, or null for all.")
    filters: dict[str, str] = Field(description="It guesses only pictures that pass these.")
    size: int = Field(description="How many pictures have it.")
    relevant: int = Field(description="How many you have said yes to. The others are guesses.")
    irrelevant: int
    new: int = Field(description="How many of its guesses have arrived since it was last `seen`.")
    estimate: EstimateAnswer | None = Field(description="90% ranges, once it has enough marks.")
    is_updating: bool = Field(description="Whether a job has yet to make its guesses again.")
    note: str = Field(description="What keeps it from judging its whole scope, if anything.")
    url: str = Field(description="The page that teaches it.")

    @classmethod
    def of(cls, tag: Tag) -> Self:
        estimate = tag.estimate and tag.estimate._asdict()
        url = f"/tags/{quote(tag.name, safe='')}"
        return cls.model_validate(attributes(tag, cls) | {"estimate": estimate, "url": url})


class TagsAnswer(BaseModel):
    tags: list[TagAnswer]


class QuestionAnswer(PictureAnswer):
    region: list[float] | None = Field(description="The part that is in doubt, in fractions.")
    time: float | None = Field(description="The frame that is in doubt, in seconds.")
    page: int | None


class QuestionsAnswer(BaseModel):
    pictures: list[QuestionAnswer]

    @classmethod
    def of(cls, questions: list[Question]) -> Self:
        pictures = [
            dict(PictureAnswer.of(each.picture))
            | {"region": sides_of(each.region), "time": None, "page": None}
            | (vars(each.position) if each.position else {})
            for each in questions
        ]
        return cls.model_validate({"pictures": pictures})


class TagMarksAnswer(BaseModel):
    relevant: list[int]
    irrelevant: list[int]
