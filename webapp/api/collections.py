"""These calls list and change collections and their methods."""

from flask import Blueprint
from pydantic import Field, StrictBool

from lookalike.engine import Collection
from lookalike.errors import InvalidInputError
from lookalike.methods import Method, NamedPlan
from webapp.access import for_visitors, is_owner
from webapp.answers.collections import (
    CollectionAnswer,
    CollectionsAnswer,
    FoldersAnswer,
    MethodAnswer,
    MethodsAnswer,
)
from webapp.answers.common import Done
from webapp.answers.jobs import JobsAnswer
from webapp.api.forms import Body, Form
from webapp.api.openapi import endpoint
from webapp.context import engine, of_each_collection

blueprint = Blueprint("api_collections", __name__)


class Changes(Body):
    name: str | None = None
    public: StrictBool | None = Field(
        None, description="Whether visitors may search and browse it."
    )
    public_text: StrictBool | None = Field(
        None, description="Whether they may also search and see the text that ocr has read."
    )


class SameCollection(Form):
    id: int | None = Field(None, description="Refuse unless the name still has this id.")


def _answer(collection: Collection) -> CollectionAnswer:
    collections, name = engine().collections, collection.name
    sources = collections.sources(name) if is_owner() else None
    return CollectionAnswer.of(collection, collections.coverage(name), sources)


@blueprint.get("/methods")
@for_visitors
@endpoint
def methods() -> MethodsAnswer:
    """List every method, with its options."""
    every: list[Method | NamedPlan] = [*engine().methods, engine().methods.auto]
    return MethodsAnswer(methods=list(map(MethodAnswer.of, every)))


@blueprint.get("/collections")
@for_visitors
@endpoint
def every() -> CollectionsAnswer:
    """List every collection."""
    return CollectionsAnswer(collections=list(of_each_collection(_answer).values()))


@blueprint.get("/collections/<name>")
@for_visitors
@endpoint
def one(name: str) -> CollectionAnswer:
    """Get a collection, and how much of it each method has indexed."""
    return _answer(engine().collections.get(name))


@blueprint.patch("/collections/<name>")
@endpoint
def change(name: str, json: Changes, query: SameCollection) -> CollectionAnswer:
    """Rename a collection, or make it or the text in its pictures public or private."""
    if json.name is None and json.public is None and json.public_text is None:
        raise InvalidInputError("Send at least one of the fields name, public and public_text.")
    collections = engine().collections
    if json.name is not None:
        name = collections.rename(name, json.name, expected_id=query.id).name
    if json.public_text is not None:
        collections.publish_text(name, json.public_text, expected_id=query.id)
    if json.public is not None:
        collections.publish(name, json.public, expected_id=query.id)
    return _answer(collections.get(name))


@blueprint.post("/collections/<name>/consent")
@endpoint
def consent(name: str, query: SameCollection) -> JobsAnswer:
    """Let a collection that awaits consent take in its videos and documents, and rescan it."""
    return JobsAnswer.of(engine().collections.consent(name, expected_id=query.id))


@blueprint.delete("/collections/<name>")
@endpoint
def delete(name: str, query: SameCollection) -> Done:
    """Delete a collection and what Lookalike stored for it. Source folders are never touched."""
    engine().collections.delete(name, expected_id=query.id)
    return Done()


@blueprint.put("/collections/<name>/methods/<method>")
@endpoint
def add_method(name: str, method: str) -> JobsAnswer:
    """Index the collection with a method, from now on."""
    return JobsAnswer.of(engine().collections.add_method(name, method))


@blueprint.delete("/collections/<name>/methods/<method>")
@endpoint
def drop_method(name: str, method: str) -> Done:
    """Stop indexing the collection with a method."""
    engine().collections.drop_method(name, method)
    return Done()


@blueprint.get("/collections/<name>/folders")
@for_visitors
@endpoint
def folders(name: str) -> FoldersAnswer:
    """List up to 500 folders that hold pictures, with the folders above them."""
    return FoldersAnswer(folders=engine().collections.folders(name))
