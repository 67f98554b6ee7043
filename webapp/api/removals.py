"""These calls remove pictures, and restore them."""

from flask import Blueprint
from pydantic import Field

from lookalike.engine import Entry
from webapp.answers.common import Done
from webapp.answers.duplicates import RemovalAnswer, RemovalsAnswer, RestoredAnswer
from webapp.answers.jobs import JobAnswer
from webapp.answers.pictures import PictureAnswer
from webapp.api.forms import Form
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_removals", __name__)


class Companions(Form):
    also: list[int] = Field([], description="Other pictures to go with it, such as its RAW file.")


class RemovalsQuery(Form):
    before: int | None = Field(None, description="The id of the previous page's last removal.")
    limit: int = Field(100, ge=1, le=1000)


@blueprint.delete("/pictures/<int:picture_id>")
@endpoint
def remove(picture_id: int, query: Companions) -> Done:
    """Take a picture out of its collection. It can be restored, and a file in a folder stays."""
    engine().pictures.remove(picture_id, *query.also)
    return Done()


@blueprint.get("/collections/<name>/removals")
@endpoint
def every(name: str, query: RemovalsQuery) -> RemovalsAnswer:
    """List removed pictures, the latest first."""
    found = engine().pictures.removed(name, **query.model_dump())
    return RemovalsAnswer(removals=list(map(RemovalAnswer.of, found)))


@blueprint.post("/removals/<int:removal_id>/restore")
@endpoint
def restore(removal_id: int) -> RestoredAnswer:
    """Bring a removed picture back."""
    restored = engine().pictures.restore(removal_id)
    if isinstance(restored, Entry):
        return RestoredAnswer(
            picture=PictureAnswer.of(restored), jobs=[], message=f"{restored.path} is back."
        )
    message = (
        "Its file isn't where it was. It returns when its file does, and a rescan has begun."
        if restored
        else "Lookalike has no copy of it any more. It returns when you import it again."
    )
    return RestoredAnswer(picture=None, jobs=list(map(JobAnswer.of, restored)), message=message)


@blueprint.delete("/removals/<int:removal_id>")
@endpoint
def purge(removal_id: int) -> Done:
    """Delete at once what is retained of a removed picture, an upload's file included."""
    engine().pictures.purge(removal_id)
    return Done()
