"""These calls list, change and export albums."""

from flask import Blueprint, Response
from pydantic import Field, StrictInt

from webapp import downloads
from webapp.answers.common import Done
from webapp.answers.pictures import (
    AlbumAnswer,
    AlbumPageAnswer,
    AlbumsAnswer,
    MissingPicturesAnswer,
    PictureAnswer,
)
from webapp.api.forms import Body, Form
from webapp.api.openapi import endpoint
from webapp.context import engine

blueprint = Blueprint("api_albums", __name__)


class Picks(Body):
    pictures: list[StrictInt] = Field([], description="Picture ids.")
    search: str | None = Field(None, description="Also this search's relevant pictures.")
    round: int | None = Field(None, description="Of that search. By default, the current one.")
    theme: StrictInt | None = Field(None, description="Also the pictures of this theme.")

    def ids(self) -> list[int]:
        relevant = engine().searches.marked(self.search, self.round)[0] if self.search else []
        of_theme = [] if self.theme is None else engine().overview.picture_ids(self.theme)
        return [*self.pictures, *(each.id for each in relevant), *of_theme]


class Naming(Body):
    name: str


class NewAlbum(Naming, Picks):
    pass


class AlbumsQuery(Form):
    picture_id: int | None = Field(None, description="Only those that have this picture.")


class AlbumPageQuery(Form):
    after: int = Field(0, ge=0, lt=2**31, description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=1000)


@blueprint.get("/albums")
@endpoint
def every(query: AlbumsQuery) -> AlbumsAnswer:
    """List every album."""
    albums = engine().albums
    found = albums.all() if query.picture_id is None else albums.holding(query.picture_id)
    return AlbumsAnswer(albums=list(map(AlbumAnswer.of, found)))


@blueprint.post("/albums")
@endpoint
def create(json: NewAlbum) -> AlbumAnswer:
    """Make an album."""
    return AlbumAnswer.of(engine().albums.create(json.name, json.ids()))


@blueprint.get("/albums/<int:album_id>")
@endpoint
def one(album_id: int, query: AlbumPageQuery) -> AlbumPageAnswer:
    """Get an album, with a page of its pictures."""
    found = engine().albums.page(album_id, query.limit, query.after)
    return AlbumPageAnswer(
        **dict(AlbumAnswer.of(engine().albums.get(album_id))),
        pictures=list(map(PictureAnswer.of, found.values())),
        next=max(found) if len(found) == query.limit else None,
    )


@blueprint.get("/albums/<int:album_id>/missing")
@endpoint
def missing(album_id: int) -> MissingPicturesAnswer:
    """List an album's first 1,000 pictures that have been removed, or whose files have gone."""
    return MissingPicturesAnswer(pictures=list(map(vars, engine().albums.missing(album_id))))


@blueprint.patch("/albums/<int:album_id>")
@endpoint
def rename(album_id: int, json: Naming) -> AlbumAnswer:
    """Rename an album."""
    return AlbumAnswer.of(engine().albums.rename(album_id, json.name))


@blueprint.delete("/albums/<int:album_id>")
@endpoint
def delete(album_id: int) -> Done:
    """Delete an album. Its pictures stay in their collections."""
    engine().albums.delete(album_id)
    return Done()


@blueprint.post("/albums/<int:album_id>/pictures")
@endpoint
def add(album_id: int, json: Picks) -> AlbumAnswer:
    """Add pictures at its end."""
    return AlbumAnswer.of(engine().albums.add(album_id, json.ids()))


@blueprint.post("/albums/<int:album_id>/removals")
@endpoint
def remove(album_id: int, json: Picks) -> AlbumAnswer:
    """Take pictures out of it, missing ones too."""
    return AlbumAnswer.of(engine().albums.remove(album_id, json.ids()))


@blueprint.get("/albums/<int:album_id>/pictures.zip")
@endpoint
def to_zip(album_id: int) -> Response:
    """Download an album's original files."""
    name, pieces = engine().albums.get(album_id).name, engine().albums.to_zip(album_id)
    return downloads.streamed_file(pieces, f"{name}.zip", "application/zip")


@blueprint.get("/albums/<int:album_id>/pictures.csv")
@endpoint
def to_csv(album_id: int) -> Response:
    """Download a list of an album's pictures, with their facts and fields."""
    name, pieces = engine().albums.get(album_id).name, engine().albums.to_csv(album_id)
    return downloads.streamed_file(map(str.encode, pieces), f"{name}.csv", "text/csv")
