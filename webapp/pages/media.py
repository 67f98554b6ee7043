"""These views serve a picture's files. Only the original, for the owner alone, has metadata."""

from flask import Blueprint, Response, request

from lookalike.pictures import Box
from webapp import downloads
from webapp.access import for_visitors
from webapp.context import engine
from webapp.pages.frame import asked_position

blueprint = Blueprint("media", __name__, url_prefix="/pictures/<int:picture_id>")
_SIDES = {"card": 896, "screen": 1600, "zoom": 4000}


@blueprint.get("/thumbnail")
@for_visitors
def thumbnail(picture_id: int) -> Response:
    data = engine().pictures.thumbnail(
        picture_id, request.args.get("tile", type=int), **asked_position()
    )
    return downloads.image(data, lasting="v" in request.args)


@blueprint.get("/preview")
@for_visitors
def preview(picture_id: int) -> Response:
    side = _SIDES.get(request.args.get("size", ""), _SIDES["screen"])
    # An offline picture's thumbnail stands in, and must not be remembered.
    lasting = "v" in request.args and not engine().pictures.get(picture_id).offline
    crop = Box.parse(request.args["crop"]) if request.args.get("crop") else None
    return downloads.image(
        engine().pictures.preview(picture_id, side, crop, **asked_position()), lasting=lasting
    )


@blueprint.get("/original")
def original(picture_id: int) -> Response:
    entry, file = engine().pictures.get(picture_id), engine().pictures.open_original(picture_id)
    response = downloads.named_file(file, entry.name, entry.media_type, attachment=False)
    return downloads.in_ranges(response, entry.size, entry.hash)
