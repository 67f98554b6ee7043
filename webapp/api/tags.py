"""These calls make, teach, change and export tags."""

from flask import Blueprint, Response
from pydantic import Field, StrictBool, StrictInt

from webapp import downloads
from webapp.answers.common import Done
from webapp.answers.tags import QuestionsAnswer, TagAnswer, TagMarksAnswer, TagsAnswer
from webapp.api.forms import Body, Form
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_tags", __name__)


class NewTag(Body):
    name: str
    search: str = Field(description="It starts from this search's query, scope and marks.")
    round: int | None = Field(None, description="Of that search. By default, the current one.")


class TagChanges(Body):
    name: str | None = None
    public: StrictBool | None = Field(None, description="Whether visitors may filter by it.")
    seen: StrictBool = Field(False, description="Mark its current pictures as seen.")
    remove_filters: list[str] = Field([], description="The names of the filters to take off.")


class TagMarks(Body):
    relevant: list[StrictInt] = Field([], description="Picture ids.")
    irrelevant: list[StrictInt] = Field([], description="Picture ids.")
    cleared: list[StrictInt] = Field([], description="These are left to its guess again.")


class QuestionsQuery(Form):
    top: int = 20


class SidecarsQuery(Form):
    style: str = Field("digikam", description="digikam for a.cr2.xmp, or lightroom for a.xmp.")


@blueprint.get("/tags")
@endpoint
def every() -> TagsAnswer:
    """List every tag."""
    return TagsAnswer(tags=list(map(TagAnswer.of, engine().tags.all())))


@blueprint.post("/tags")
@endpoint
def create(json: NewTag) -> TagAnswer:
    """Save a search as a tag."""
    return TagAnswer.of(engine().tags.create(json.name, json.search, json.round))


@blueprint.get("/tags/<name>")
@endpoint
def one(name: str) -> TagAnswer:
    """Get a tag's counts and its estimate. The filter `tag` lists its pictures."""
    return TagAnswer.of(engine().tags.get(name))


@blueprint.patch("/tags/<name>")
@endpoint
def change(name: str, json: TagChanges) -> TagAnswer:
    """Rename or publish a tag, take filters off it, or say that you have seen its new pictures."""
    changed = engine().tags.change(
        name,
        new_name=json.name,
        public=json.public,
        seen=json.seen,
        remove_filters=json.remove_filters,
    )
    return TagAnswer.of(changed)


@blueprint.delete("/tags/<name>")
@endpoint
def delete(name: str) -> Done:
    """Delete a tag with its marks. Its pictures stay in their collections."""
    engine().tags.delete(name)
    return Done()


@blueprint.get("/tags/<name>/questions")
@endpoint
def questions(name: str, query: QuestionsQuery) -> QuestionsAnswer:
    """List the pictures to mark next."""
    return QuestionsAnswer.of(engine().tags.questions(name, query.top))


@blueprint.post("/tags/<name>/marks")
@endpoint
def mark(name: str, json: TagMarks) -> TagAnswer:
    """Say yes or no to pictures, and let the tag learn from that."""
    return TagAnswer.of(engine().tags.mark(name, json.relevant, json.irrelevant, json.cleared))


@blueprint.get("/tags/<name>/marks")
@endpoint
def marks(name: str) -> TagMarksAnswer:
    """List the pictures that you have said yes or no to."""
    found = engine().tags.marks(name)
    return TagMarksAnswer(
        relevant=[id for id in found if found[id]], irrelevant=[id for id in found if not found[id]]
    )


@blueprint.get("/tags/<name>/pictures.csv")
@endpoint
def to_csv(name: str) -> Response:
    """Download a list of a tag's pictures, with their facts, and whether each is a guess."""
    pieces = engine().tags.to_csv(name)
    return downloads.streamed_file(map(str.encode, pieces), f"{name}.csv", "text/csv")


@blueprint.get("/tags/<name>/sidecars.zip")
@endpoint
def to_xmp_zip(name: str, query: SidecarsQuery) -> Response:
    """Download XMP sidecars that give a tag's pictures its name as a keyword.

    The headers `Sidecars-Written` and `Sidecars-Left-Out` count them. If none can be written, the
    answer is a 409 with the reason.
    """
    made = engine().tags.to_xmp_zip(name, query.style)
    response = downloads.named_file(made.data, f"{name} (XMP).zip", "application/zip")
    response.headers["Sidecars-Written"] = str(made.written)
    response.headers["Sidecars-Left-Out"] = str(made.left_out)
    return response
