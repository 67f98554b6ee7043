"""This module decodes, large enough to be read, only those items that may show text."""

from dataclasses import replace
from functools import cached_property

from sqlalchemy import select

from lookalike.derived import thumbnails
from lookalike.derived.content import Content
from lookalike.library import lookup
from lookalike.library.items import Item
from lookalike.library.tables import contents
from lookalike.methods import Transcribes
from lookalike.pictures import Bitmap
from lookalike.storage.backend import Backend

_LEAST_OWN_LETTERS = 100
"""A page with fewer may be a scan that was only stamped with a heading or a number."""


class LegiblePixels:
    """This class supplies one content's pixels to a method that reads text."""

    def __init__(self, backend: Backend, content: Content) -> None:
        self._backend, self._content = backend, content

    def of(self, item: Item, method: Transcribes) -> Bitmap | None:
        """Return an item's pixels, or None if it shows no text, or is a page that has its own."""
        if (item.position.page if item.position else 1) in self._pages_with_text:
            return None
        size, media_type = self._size_and_type
        small = thumbnails.pixels(self._backend, self._content, item)
        side = method.side_to_read(replace(small, full_size=size, media_type=media_type))
        return self._content.pixels(side, item) if side else None

    @cached_property
    def _pages_with_text(self) -> set[int]:
        with self._backend.reading() as db:
            pages = enumerate(lookup.page_texts(db, self._content.hash), 1)
        return {page for page, text in pages if sum(map(str.isalnum, text)) >= _LEAST_OWN_LETTERS}

    @cached_property
    def _size_and_type(self) -> tuple[tuple[int, int], str]:
        query = select(*contents.c["width", "height", "media_type"])
        with self._backend.reading() as db:
            row = db.execute(query.where(contents.c.hash == self._content.hash)).first()
        if row is None:  # It is being imported.
            picture = self._content.pixels()
            return picture.full_size, picture.media_type
        return (row.width, row.height), row.media_type
