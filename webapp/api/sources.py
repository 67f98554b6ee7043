"""These calls move, rescan and remove one source."""

from flask import Blueprint
from pydantic import Field

from webapp.answers.common import Done
from webapp.answers.jobs import JobAnswer
from webapp.api.forms import Body, Form
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_sources", __name__)


class NewPlace(Body):
    path: str = Field(min_length=1)


class Watching(Body):
    watched: bool


class RescanQuery(Form):
    forget_offline: bool = Field(False, description="Count offline pictures as gone.")


@blueprint.patch("/sources/<int:source_id>")
@endpoint
def move(source_id: int, json: NewPlace) -> JobAnswer:
    """Point a folder or an archive at its new place, and rescan it."""
    return JobAnswer.of(engine().imports.move_source(source_id, json.path))


@blueprint.put("/sources/<int:source_id>/watched")
@endpoint
def watch(source_id: int, json: Watching) -> Done:
    """Say whether the server should look out for changes in a folder."""
    engine().imports.watch_source(source_id, json.watched)
    return Done()


@blueprint.post("/sources/<int:source_id>/rescans")
@endpoint
def rescan(source_id: int, query: RescanQuery) -> JobAnswer:
    """Look for new, changed and vanished files."""
    return JobAnswer.of(engine().imports.rescan_source(source_id, **query.model_dump()))


@blueprint.delete("/sources/<int:source_id>")
@endpoint
def remove(source_id: int) -> JobAnswer:
    """Take a source and its pictures out of the collection. A folder itself is never touched."""
    return JobAnswer.of(engine().imports.remove_source(source_id))
