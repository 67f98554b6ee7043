"""These calls start imports. Each answers at once, with a job to follow."""

from flask import Blueprint
from pydantic import Field

from lookalike.engine import Target
from lookalike.errors import InvalidInputError
from webapp.access import takes_up_to
from webapp.answers.collections import ListingAnswer
from webapp.answers.jobs import JobAnswer, JobsAnswer
from webapp.api.forms import Form, Upload
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_imports", __name__)


class ImportForm(Form):
    """Give one of path, archive, download and files."""

    collection: str
    path: str | None = Field(None, description="A folder, zip or tar on the server.")
    archive: Upload | None = None
    download: bool = Field(False, description="Fetch Wang from the configured address.")
    files: list[Upload] = Field([], description="A file's name may hold its folder.")
    job: int | None = Field(None, description="Add these files to an earlier upload's job.")
    total: int | None = Field(
        None, ge=1, le=10**9, description="How many files that whole upload has."
    )
    methods: list[str] = Field([], description="By default, a new collection gets all but text.")
    methods_if_new: bool = Field(False, description="Give an existing collection no new methods.")
    collection_id: int | None = Field(None, description="That collection, even if it was renamed.")
    wang: bool = Field(False, description="This is a re-encoded copy of the Wang data set.")


class FolderQuery(Form):
    path: str = "~"


@blueprint.post("/imports")
@takes_up_to(lambda settings: settings.max_upload_bytes)
@endpoint
def start(form: ImportForm) -> JobAnswer:
    """Import into a collection, which is created if need be."""
    if sum(map(bool, (form.path, form.archive, form.download, form.files))) != 1:
        raise InvalidInputError(
            "Give one thing to import: a path, an archive, files or the download."
        )
    methods = [name for names in form.methods for name in names.split(",")]
    target = Target(
        form.collection, methods or None, form.wang, form.methods_if_new, form.collection_id
    )
    imports = engine().imports
    if form.path:
        job = imports.from_path(form.path, target)
    elif form.archive:
        job = imports.from_archive(form.archive.filename or "", form.archive.stream, target)
    elif form.files:
        files = [(file.filename or "", file.stream) for file in form.files]
        job = imports.from_files(files, target, job_id=form.job, total=form.total)
    else:
        job = imports.from_wang_download(target)
    return JobAnswer.of(job)


@blueprint.get("/server-folders")
@endpoint
def list_folder(query: FolderQuery) -> ListingAnswer:
    """List what there is to import in a folder of the server."""
    listing = engine().imports.list_folder(query.path)
    return ListingAnswer(**vars(listing), collection=engine().imports.collection_for(query.path))


@blueprint.post("/imports/samples")
@endpoint
def samples() -> JobAnswer:
    """Import the sample photographs."""
    return JobAnswer.of(engine().imports.from_samples())


@blueprint.post("/collections/<name>/rescans")
@endpoint
def rescan(name: str) -> JobsAnswer:
    """Look for new, changed and vanished files in each of the collection's sources."""
    return JobsAnswer.of(engine().imports.rescan(name))
