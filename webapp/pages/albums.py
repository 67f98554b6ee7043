"""These views show the albums, and one album's pictures."""

from flask import Blueprint, render_template, request

from webapp.context import engine
from webapp.pages.frame import shown

blueprint = Blueprint("albums", __name__, url_prefix="/albums")
_PER_PAGE = 80
_COVER_PICTURES = 6


@blueprint.get("")
def overview() -> str:
    albums = engine().albums
    covers = {each: albums.page(each.id, _COVER_PICTURES).values() for each in albums.all()}
    return render_template("albums/overview.html", covers=covers)


@blueprint.get("/<int:album_id>")
def album(album_id: int) -> str:
    count, after = shown(_PER_PAGE), min(max(request.args.get("after", 0, int), 0), 2**31 - 1)
    return render_template(
        "albums/album.html",
        album=engine().albums.get(album_id),
        entries=engine().albums.page(album_id, count, after),
        missing=[] if after else engine().albums.missing(album_id),
        count=count,
    )
