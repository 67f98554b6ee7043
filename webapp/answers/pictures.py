"""These answers describe pictures, their albums and their records."""

from typing import Self

from pydantic import BaseModel, Field

from lookalike.engine import (
    Album,
    Attachment,
    DateSource,
    Entry,
    Passage,
)
from webapp.answers.common import attributes


class PictureAnswer(BaseModel):
    id: int
    collection: str
    path: str = Field(description="Relative to the source.")
    source: str | None = Field(description="For the owner only.")
    label: str
    width: int
    height: int
    size: int
    offline: bool
    kind: str = Field(description="picture, video or document.")
    duration: float | None = Field(description="A video's length, in seconds.")
    pages: int | None = Field(description="How many a document has.")
    damage: str | None = Field(description="Why only a part of it could be read, if that is so.")
    text: str | None = Field(
        None,
        description="What was read in it, or a PDF's own text. Only /pictures/{id} has that of a "
        "video or a document, with a form feed between frames or pages.",
    )
    taken: str | None = Field(description="ISO 8601, in the camera's local time.")
    date_source: DateSource | None = Field(None, description="Where `taken` came from.")
    is_utc: bool = Field(False, description="No local time is known, so `taken` is in UTC.")
    camera: str | None
    lens: str | None = None
    title: str | None = Field(description="Its record's, or else its file's.")
    caption: str | None = None
    keywords: list[str] = []
    people: list[str] = Field([], description="For the owner only.")
    rating: int | None = None
    place: str | None = Field(None, description="For the owner only.")
    position: list[float] | None = Field(None, description="Latitude and longitude; likewise.")
    fields: dict[str, str] = Field(description="Its columns in attached spreadsheets.")

    @classmethod
    def of(cls, entry: Entry) -> "PictureAnswer":
        return PictureAnswer(**{**entry.metadata, **attributes(entry, PictureAnswer)})


class RegionAnswer(BaseModel):
    region: list[float] = Field(description="Left, top, right and bottom, in fractions.")


class LineAnswer(BaseModel):
    text: str
    outline: list[list[float]] = Field(description="Four corners, in fractions of the picture.")


class PassageAnswer(BaseModel):
    text: str
    lines: list[LineAnswer] = Field(description="Those that ocr has read.")
    highlights: list[list[list[float]]] = Field(description="The outlines of the matches of `q`.")

    @classmethod
    def of(cls, passage: Passage) -> Self:
        lines = [attributes(each, LineAnswer) for each in passage.transcript.lines]
        return cls.model_validate(attributes(passage, cls) | {"lines": lines})


class TimesAnswer(BaseModel):
    times: list[float] = Field(description="In seconds, and in order.")


class PagesAnswer(BaseModel):
    pages: list[int] = Field(description="From 1, and in order.")


class PicturesAnswer(BaseModel):
    pictures: list[PictureAnswer]


class BrowseAnswer(PicturesAnswer):
    total: int = Field(description="How many pictures pass the filters, on all pages.")


class AlbumAnswer(BaseModel):
    id: int
    name: str
    size: int
    missing: int = Field(description="How many more it has that are in no collection just now.")
    url: str = Field(description="The album's page.")

    @classmethod
    def of(cls, album: Album) -> "AlbumAnswer":
        return AlbumAnswer(**vars(album), url=f"/albums/{album.id}")


class AlbumsAnswer(BaseModel):
    albums: list[AlbumAnswer]


class MissingPictureAnswer(BaseModel):
    id: int
    path: str | None = Field(description="Where it was last seen.")
    removed_from: str | None = Field(description="Its collection, if you removed it from that.")


class MissingPicturesAnswer(BaseModel):
    pictures: list[MissingPictureAnswer]


class AlbumPageAnswer(AlbumAnswer):
    pictures: list[PictureAnswer]
    next: int | None


class RecordAnswer(BaseModel):
    picture_id: int
    path: str
    fields: dict[str, str]


class MissAnswer(BaseModel):
    line: int
    name: str
    reason: str


class AffectedCellAnswer(BaseModel):
    line: int
    column: str
    text: str


class AttachmentAnswer(BaseModel):
    applied: bool
    columns: list[str]
    matched: int
    first_matches: list[RecordAnswer]
    misses: list[MissAnswer] = Field(description="The rows that are left out.")
    file_column: str = Field(description="The heading of the column that names the files.")
    encoding: str
    encoding_is_guess: bool = Field(description="If so, send an encoding to attach the file.")
    affected_cells: list[AffectedCellAnswer] = Field(
        description="Cells that another encoding would change. Unicode has none."
    )
    notes: list[str]

    @classmethod
    def of(cls, attachment: Attachment, *, applied: bool) -> Self:
        return cls(
            applied=applied,
            columns=attachment.columns,
            matched=len(attachment.matches),
            first_matches=[RecordAnswer(**each._asdict()) for each in attachment.matches[:10]],
            misses=[MissAnswer(**each._asdict()) for each in attachment.misses],
            file_column=attachment.file_column,
            encoding=attachment.encoding,
            encoding_is_guess=attachment.encoding_is_guess,
            affected_cells=[
                AffectedCellAnswer(**each._asdict()) for each in attachment.affected_cells
            ],
            notes=attachment.notes,
        )
