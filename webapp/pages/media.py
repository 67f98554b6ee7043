"""A picture's files. Only the original, which is the owner's alone, carries metadata."""

from flask import Blueprint, Response, request

from webapp import downloads
from webapp.access import for_visitors
from webapp.context import engine

blueprint = Blueprint("media", __name__, url_prefix="/pictures/<int:picture_id>")


@blueprint.get("/thumbnail")
@for_visitors
def thumbnail(picture_id: int) -> Response:
    return downloads.image(engine().pictures.thumbnail(picture_id), lasting="v" in request.args)


@blueprint.get("/preview")
@for_visitors
def preview(picture_id: int) -> Response:
    return downloads.image(engine().pictures.preview(picture_id))


@blueprint.get("/original")
def original(picture_id: int) -> Response:
    entry, data = engine().pictures.get(picture_id), engine().pictures.original(picture_id)
    return downloads.named_file(data, entry.name, entry.media_type, attachment=False)
