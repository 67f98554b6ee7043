"""Removing pictures, and restoring them."""

from flask import Blueprint
from pydantic import Field

from lookalike.catalog import collections, pictures, removals
from lookalike.jobs import restoring
from webapp.answers import Done, PictureAnswer, RemovalAnswer, RemovalsAnswer, RestoredAnswer
from webapp.api.forms import Form
from webapp.api.jobs import job_answer
from webapp.api.openapi import endpoint
from webapp.context import catalog, reading

blueprint = Blueprint("api_removals", __name__)


class RemovalsQuery(Form):
    before: int | None = Field(None, description="The id of the previous page's last removal.")
    limit: int = Field(100, ge=1, le=1000)


@blueprint.delete("/pictures/<int:picture_id>")
@endpoint
def remove(picture_id: int) -> Done:
    """Take a picture out of its collection. It can be restored, and a file in a folder stays."""
    with catalog().writing() as db:
        removals.remove(db, picture_id)
    return Done()


@blueprint.get("/collections/<name>/removals")
@endpoint
def every(name: str, query: RemovalsQuery) -> RemovalsAnswer:
    """Removed pictures, the latest first."""
    with reading() as db:
        found = removals.newest(db, collections.named(db, name).id, query.limit, query.before)
    return RemovalsAnswer(removals=list(map(RemovalAnswer.of, found)))


@blueprint.post("/removals/<int:removal_id>/restore")
@endpoint
def restore(removal_id: int) -> RestoredAnswer:
    """Bring a removed picture back."""
    picture_id, job_id = restoring.restore(catalog(), removal_id)
    with reading() as db:
        entry = pictures.get(db, picture_id) if picture_id else None
    return RestoredAnswer(
        picture=PictureAnswer.of(entry, for_owner=True) if entry else None,
        job=job_answer(job_id) if job_id else None,
    )


@blueprint.delete("/removals/<int:removal_id>")
@endpoint
def purge(removal_id: int) -> Done:
    """Delete at once what is retained of a removed picture, an upload's file included."""
    with catalog().writing() as db:
        removals.purge(catalog(), db, removals.get(db, removal_id))
    return Done()
