"""This module makes a figure's JPEG, which has no metadata, from its file or else its thumbnail."""

from contextlib import suppress
from typing import NamedTuple

from lookalike.derived import thumbnails
from lookalike.errors import LookalikeError
from lookalike.handover.figures import Figure
from lookalike.library import items, picture_files
from lookalike.library.lookup import Entry
from lookalike.media import preview
from lookalike.pictures import Position
from lookalike.retrieval import encoding
from lookalike.storage.backend import Backend

SIDE = 1024


class Image(NamedTuple):
    jpeg: bytes
    position: Position | None
    """The frame or page that it shows. If the file can't be read, it may not be the wanted one."""


def image_of(backend: Backend, figure: Figure, *, large: bool) -> Image | None:
    """Return a figure's image, or None if there is none to be had.

    It raises no expected error, since by now the download has begun.
    """
    subject = figure.subject
    with suppress(LookalikeError, OSError):
        if isinstance(subject, Entry):
            return _of_picture(backend, subject, figure.position, large=large)
        if subject:
            data = encoding.data_of(backend, subject)
            return Image(preview(data, backend.decode, SIDE), figure.position)
    return None


def _of_picture(backend: Backend, entry: Entry, position: Position | None, *, large: bool) -> Image:
    with backend.reading() as db:
        item = items.shown_at(db, entry.hash, position)
    # A very long picture's thumbnail is illegible, and only some frames have one.
    if large or entry.tiles or item.position != position:
        with suppress(LookalikeError, OSError):
            if data := picture_files.encoded(backend, None, entry.hash, position):
                return Image(preview(data, backend.decode, SIDE), position)
    return Image(thumbnails.read(backend, item.hash), item.position)
