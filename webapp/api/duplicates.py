"""These calls find copies and similar shots, and plan what to keep. None deletes a file."""

from flask import Blueprint, Response
from pydantic import Field, StrictInt

from webapp import downloads
from webapp.answers.common import Done
from webapp.answers.duplicates import DismissedAnswer, DuplicatesAnswer, GroupAnswer
from webapp.answers.jobs import JobAnswer
from webapp.api.forms import Body, Form
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_duplicates", __name__)


class GroupPageQuery(Form):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=1000)


class GroupsQuery(GroupPageQuery):
    similar: bool = Field(False, description="List similar shots instead of copies.")


class Preference(Body):
    folder: str = Field(
        max_length=4096, description="Its path in a source, or its full path. Empty for none."
    )


class Keeper(Body):
    keeper: StrictInt = Field(description="A picture's id.")


class Acceptance(Body):
    groups: list[str] | None = Field(None, description="Their ids. By default, all.")
    accepted: bool = True


@blueprint.post("/collections/<name>/duplicates")
@endpoint
def find(name: str) -> JobAnswer:
    """Start looking for copies and similar shots. This turns the method keypoints on."""
    return JobAnswer.of(engine().duplicates.find(name))


@blueprint.get("/collections/<name>/duplicates")
@endpoint
def groups(name: str, query: GroupsQuery) -> DuplicatesAnswer:
    """List the groups that were last found, those that free most space first."""
    job = engine().duplicates.latest_job(name)
    found = engine().duplicates.groups(name, **query.model_dump())
    return DuplicatesAnswer(
        job=JobAnswer.of(job) if job else None,
        groups=list(map(GroupAnswer.of, found)),
        freed=engine().duplicates.freed(name),
        preferred_folder=engine().duplicates.preferred_folder(name),
    )


@blueprint.patch("/collections/<name>/duplicates")
@endpoint
def accept(name: str, json: Acceptance) -> Done:
    """Agree to some groups' keepers, or to all; or take that back."""
    engine().duplicates.accept(name, json.groups, accepted=json.accepted)
    return Done()


@blueprint.patch("/collections/<name>/duplicates/<group_id>")
@endpoint
def choose_keeper(name: str, group_id: str, json: Keeper) -> Done:
    """Keep another picture of the group."""
    engine().duplicates.choose_keeper(name, group_id, json.keeper)
    return Done()


@blueprint.delete("/collections/<name>/duplicates/<group_id>")
@endpoint
def dismiss(name: str, group_id: str) -> Done:
    """Never group these pictures again. The pictures stay."""
    engine().duplicates.dismiss(name, group_id)
    return Done()


@blueprint.get("/collections/<name>/duplicates/dismissed")
@endpoint
def dismissed(name: str, query: GroupPageQuery) -> DismissedAnswer:
    """List the groups that were dismissed."""
    found = engine().duplicates.dismissed(name, query.offset, query.limit)
    return DismissedAnswer(groups=list(map(GroupAnswer.of, found)))


@blueprint.delete("/collections/<name>/duplicates/dismissed/<group_id>")
@endpoint
def undo_dismissal(name: str, group_id: str) -> Done:
    """Let a dismissed group's pictures be grouped again."""
    engine().duplicates.undo_dismissal(name, group_id)
    return Done()


@blueprint.put("/collections/<name>/duplicates/preferred-folder")
@endpoint
def prefer(name: str, json: Preference) -> Done:
    """Keep the files in this folder rather than their copies elsewhere."""
    engine().duplicates.prefer_folder(name, json.folder)
    return Done()


@blueprint.get("/collections/<name>/duplicates.csv")
@endpoint
def plan(name: str) -> Response:
    """Download every group of copies, with what to keep and what is spare."""
    return downloads.named_file(engine().duplicates.plan_csv(name), "duplicates.csv", "text/csv")
