"""A picture's files. Only the original, which is the owner's alone, carries metadata."""

from flask import Blueprint, Response, request

from lookalike import pictures as imaging
from lookalike.catalog import pictures, thumbnails
from lookalike.catalog.pictures import Entry
from lookalike.errors import NotFoundError
from webapp import downloads
from webapp.access import for_visitors
from webapp.context import catalog, reading

blueprint = Blueprint("media", __name__, url_prefix="/pictures/<int:picture_id>")


def _entry(picture_id: int) -> Entry:
    with reading() as db:
        return pictures.get(db, picture_id)


@blueprint.get("/thumbnail")
@for_visitors
def thumbnail(picture_id: int) -> Response:
    entry = _entry(picture_id)
    data = thumbnails.read(catalog(), entry.collection_id, entry.hash)
    return downloads.image(data, lasting="v" in request.args)


@blueprint.get("/preview")
@for_visitors
def preview(picture_id: int) -> Response:
    entry = _entry(picture_id)
    data = thumbnails.original_or_thumbnail(catalog(), entry.collection_id, entry.hash)
    return downloads.image(imaging.preview(data, catalog().decode))


@blueprint.get("/original")
def original(picture_id: int) -> Response:
    entry = _entry(picture_id)
    if (data := pictures.read_original(catalog(), entry.collection_id, entry.hash)) is None:
        raise NotFoundError(f"{entry.full_path} is offline, or has changed since it was imported.")
    return downloads.named_file(data, entry.name, entry.media_type, attachment=False)
