"""Collections, their pictures, their methods and their duplicates."""

from flask import Blueprint
from pydantic import Field

from lookalike.catalog import collections, pictures, sources
from lookalike.catalog.collections import Collection
from lookalike.jobs import deletion, indexing
from lookalike.jobs import duplicates as duplicates_job
from lookalike.search import coverage, duplicates
from webapp.access import for_visitors, is_owner
from webapp.answers import (
    CollectionAnswer,
    CollectionsAnswer,
    Done,
    DuplicatesAnswer,
    GroupAnswer,
    JobAnswer,
    JobsAnswer,
    MethodAnswer,
    MethodsAnswer,
    PictureAnswer,
    PicturesAnswer,
)
from webapp.api.forms import Body, Form
from webapp.api.jobs import job_answer
from webapp.api.openapi import endpoint
from webapp.context import catalog, collection_named, reading

blueprint = Blueprint("api_collections", __name__)


class Renaming(Body):
    name: str


class SameCollection(Form):
    id: int | None = Field(None, description="Refuse unless the name still has this id.")


class BrowseQuery(Form):
    label: str | None = None
    after: int | None = Field(None, description="The id of the previous page's last picture.")
    limit: int = Field(100, ge=1, le=1000)


class GroupsQuery(Form):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=1000)


def _answer(collection: Collection) -> CollectionAnswer:
    with reading() as db:
        own = sources.of_collection(db, collection.id) if is_owner() else None
        return CollectionAnswer.of(
            collection, coverage.of_collection(catalog(), db, collection), own
        )


@blueprint.get("/methods")
@for_visitors
@endpoint
def methods() -> MethodsAnswer:
    """Every method, with its options."""
    return MethodsAnswer(methods=list(map(MethodAnswer.of, catalog().methods)))


@blueprint.get("/collections")
@for_visitors
@endpoint
def every() -> CollectionsAnswer:
    """Every collection."""
    with reading() as db:
        found = collections.every(db)
    return CollectionsAnswer(collections=list(map(_answer, found)))


@blueprint.get("/collections/<name>")
@for_visitors
@endpoint
def one(name: str) -> CollectionAnswer:
    """A collection, and how much of it each method has indexed."""
    return _answer(collection_named(name))


@blueprint.patch("/collections/<name>")
@endpoint
def rename(name: str, json: Renaming, query: SameCollection) -> CollectionAnswer:
    """Rename a collection."""
    with catalog().writing() as db:
        collections.rename(db, collections.named(db, name, query.id), json.name)
    return _answer(collection_named(json.name))


@blueprint.delete("/collections/<name>")
@endpoint
def delete(name: str, query: SameCollection) -> Done:
    """Delete a collection and what Lookalike stored for it. Source folders are never touched."""
    deletion.delete_collection(catalog(), name, query.id)
    return Done()


@blueprint.put("/collections/<name>/methods/<method>")
@endpoint
def add_method(name: str, method: str) -> JobsAnswer:
    """Index the collection with a method, from now on."""
    return JobsAnswer(jobs=list(map(job_answer, indexing.add_methods(catalog(), name, [method]))))


@blueprint.delete("/collections/<name>/methods/<method>")
@endpoint
def drop_method(name: str, method: str) -> Done:
    """Stop indexing the collection with a method."""
    indexing.drop_method(catalog(), name, method)
    return Done()


@blueprint.get("/collections/<name>/pictures")
@for_visitors
@endpoint
def browse(name: str, query: BrowseQuery) -> PicturesAnswer:
    """A page of pictures, in the order of their paths."""
    with reading() as db:
        collection_id = collections.named(db, name).id
        entries = pictures.browse(
            db, collection_id, query.limit, label=query.label, after=query.after
        )
    return PicturesAnswer(pictures=PictureAnswer.of_each(entries, for_owner=is_owner()))


@blueprint.get("/pictures/<int:picture_id>")
@for_visitors
@endpoint
def picture(picture_id: int) -> PictureAnswer:
    """One picture. Its files are at /pictures/{id}/thumbnail, /preview and /original."""
    with reading() as db:
        return PictureAnswer.of(pictures.get(db, picture_id), for_owner=is_owner())


@blueprint.post("/collections/<name>/duplicates")
@endpoint
def find_duplicates(name: str) -> JobAnswer:
    """Start looking for exact and near copies."""
    return job_answer(duplicates_job.start(catalog(), name))


@blueprint.get("/collections/<name>/duplicates")
@endpoint
def list_duplicates(name: str, query: GroupsQuery) -> DuplicatesAnswer:
    """The groups that were last found."""
    with reading() as db:
        collection_id = collections.named(db, name).id
        job = duplicates_job.latest(db, collection_id)
        groups = duplicates.groups_between(
            catalog(), db, collection_id, query.offset, query.offset + query.limit
        )
    return DuplicatesAnswer(
        job=JobAnswer.of(job) if job else None,
        groups=[
            GroupAnswer(
                exact=group.is_exact, pictures=PictureAnswer.of_each(group.pictures, for_owner=True)
            )
            for group in groups
        ],
    )
