"""`engine.pictures` browses pictures, reads their files, and removes and restores them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO

from lookalike.derived import thumbnails
from lookalike.duplicates import detection
from lookalike.engine.service import Service
from lookalike.engine.visitors import methods_in_use
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.importing.jobs import restoring
from lookalike.jobs.queue import Job
from lookalike.library import (
    items,
    lookup,
    picture_files,
    picture_text,
    positions,
    raw_pairs,
    removals,
)
from lookalike.library.filtering import browsing
from lookalike.library.filtering.browsing import Listing, Order
from lookalike.library.filtering.filters import Filters, Value
from lookalike.library.filtering.matching import FACETS
from lookalike.library.filtering.phrases import Wanted
from lookalike.library.filtering.terms import Kind
from lookalike.library.lookup import Entry
from lookalike.library.picture_text import Passage
from lookalike.library.removals import Removal
from lookalike.library.scopes import Scope
from lookalike.media import preview
from lookalike.media.previews import PREVIEW_SIDE, preview_of_part
from lookalike.methods import Locates
from lookalike.pictures import Box, Position
from lookalike.retrieval import grouping, locating
from lookalike.retrieval.query import Example
from lookalike.row_lists import RowList


class Pictures(Service):
    """This service gives access to pictures, by id."""

    def get(self, picture_id: int) -> Entry:
        """Return what is known of a picture. One that has gone or been removed isn't found.

        >>> picture = engine.pictures.get(1)
        >>> picture.collection, picture.path, picture.width
        ('holiday', 'beach/0.jpg', 120)
        """
        return self._entry(picture_id)

    def browse(
        self,
        collection: str | Sequence[str] | None = None,
        limit: int | None = None,
        *,
        order: str = Order.PATH,
        after: int | None = None,
        before: int | None = None,
        **filters: Value,
    ) -> RowList[Entry]:
        """Return the pictures of one, several or all collections: every one, or up to `limit`.

        With an id, they come just `after` or `before` that picture.
        `order` is "path" or "newest", and `filters` are as for `Engine.search`.

        >>> [each.path for each in engine.pictures.browse("holiday", q="city", after=4)]
        ['city/4.jpg', 'city/5.jpg']
        >>> engine.pictures.browse("holiday").to_rows()[0]["label"]
        'beach'
        """
        return RowList(self.listing(collection, limit, (), order, after, before, filters).pictures)

    def count(self, collection: str | Sequence[str] | None = None, **filters: Value) -> int:
        """Return how many pictures pass the filters.

        >>> engine.pictures.count("holiday", q="each")
        3
        """
        with self._backend.reading() as db:
            return len(Scope.of(db, collection, **filters).matches(db).ids())

    def counts(
        self,
        collection: str | Sequence[str] | None,
        by: str,
        within: str = "",
        *,
        after: str = "",
        limit: int = 1000,
        **filters: Value,
    ) -> dict[str, int]:
        """Count the pictures by folder, date, camera, place, rating, label, kind or tag.

        `within` is a folder, a year, a month or a place, and the counts are of what lies one level
        below, in the order of the names. They heed every filter but that of `by` itself.

        >>> engine.pictures.counts("holiday", by="folder")
        {'beach': 3, 'city': 3}
        """
        with self._backend.reading() as db:
            matches = Scope.of(db, collection, **filters).matches(db)
            return matches.counts(_facet(by), within.strip("/"), after=after, limit=limit)

    def listing(
        self,
        collection: str | Sequence[str] | None,
        limit: int | None,
        by: Sequence[str] = (),
        order: str = Order.PATH,
        after: int | None = None,
        before: int | None = None,
        filters: Mapping[str, Value] | None = None,
        *,
        folders_after: str = "",
        folder_limit: int = 100,
    ) -> Listing:
        """Return what `browse`, `count` and `counts` would, and evaluate the filters only once.

        Each facet in `by` is counted at its top level, and at those that its filter has opened.

        >>> listing = engine.pictures.listing("holiday", 2, ["folder"], filters={"q": "city"})
        >>> len(listing.pictures), listing.total, listing.counts
        (2, 3, {'folder': {'': {'city': 3}}})
        """
        if order not in list(Order):
            raise InvalidInputError(f"There is no order {order!r}. Choose path or newest.")
        with self._backend.reading() as db:
            matches = Scope.of(db, collection, **filters or {}).matches(db)
            limit = len(matches.ids()) if limit is None else limit
            entries = browsing.page(db, matches, limit, Order(order), after=after, before=before)
            counts = matches.open_levels(list(map(_facet, by)), folders_after, folder_limit)
            return Listing(entries, len(matches.ids()), counts)

    def copies(self, picture_id: int) -> list[Entry]:
        """Return a picture's identical files, confirmed copies and RAW files, in any collection.

        >>> job = engine.import_path("photos", "backup", ["roi"])
        >>> [(each.collection, each.path) for each in engine.pictures.copies(1)]
        [('backup', 'beach/0.jpg')]
        """
        with self._backend.reading() as db:
            entry, scope = lookup.get(db, picture_id), Scope(tuple(Scope().ids(db)))
            shown = raw_pairs.among(db, scope, [entry.hash]).get(entry.hash, entry.hash)
            hashes = [entry.hash, shown, *grouping.followers(db, scope, [shown]).get(shown, ())]
            found = lookup.copies(db, None, hashes)
        every = (each for hash in dict.fromkeys(hashes) for each in found.get(hash, ()))
        return [each for each in every if each.id != entry.id]

    def thumbnail(
        self,
        picture_id: int,
        tile: int | None = None,
        *,
        time: float | None = None,
        page: int | None = None,
    ) -> bytes:
        """Return a JPEG of at most 448 pixels, without metadata; or that of one of its `tiles`.

        With `time` or `page`, it is that of the nearest frame or page that has been indexed.

        >>> engine.pictures.thumbnail(1)[6:10]
        b'JFIF'
        """
        entry = self._entry(picture_id)
        _, *tiles = items.for_picture(entry.hash, entry.tiles)
        if tile is not None and tile not in range(len(tiles)):
            raise NotFoundError(f"Picture {picture_id} has no tile {tile}.")
        with suppress(NotFoundError):  # A picture from an earlier release gets its tiles later.
            if tile is not None:
                return thumbnails.read(self._backend, tiles[tile].hash)
        return thumbnails.read_at(self._backend, entry.hash, self._position(entry, time, page))

    def example(
        self, picture_id: int, *, time: float | None = None, page: int | None = None
    ) -> Example:
        """Return a picture as an example for a query, or a frame or a page that its file has.

        >>> engine.pictures.example(1, page=2)
        Traceback (most recent call last):
        lookalike.errors.InvalidInputError: 0.jpg is a picture. Only a document has pages.
        """
        entry = self._entry(picture_id)
        return replace(Example.of_picture(entry), position=self._position(entry, time, page))

    def positions(self, picture_id: int) -> list[Position]:
        """Return the frames of a video or the pages of a document that have been indexed, in order.

        >>> engine.pictures.positions(1)
        []
        """
        with self._backend.reading() as db:
            entry = lookup.get(db, picture_id)
            return [] if entry.kind == "picture" else items.positions(db, entry.hash)

    def text(self, picture_id: int) -> list[str]:
        """Return the text of each page, of each frame with new words, or of a single picture.

        It is a PDF's own, or else what `ocr` has read. A visitor gets only the latter, and only
        if the collection has `public_text`.

        >>> engine.pictures.text(1)
        []
        """
        with self._backend.reading() as db:
            return picture_text.texts(db, lookup.get(db, picture_id))

    def passage(
        self, picture_id: int, q: str = "", *, time: float | None = None, page: int | None = None
    ) -> Passage:
        """Return the text of a picture, a frame or a page, and where it has the words of `q`.

        >>> engine.pictures.passage(1, "harbour").highlights
        []
        """
        position = self._position(entry := self._entry(picture_id), time, page)
        with self._backend.reading() as db:
            return picture_text.passage(db, entry, position, Wanted.parse(Filters.of(q=q).q))

    def positions_with(self, picture_id: int, q: str, limit: int = 100) -> list[Position]:
        """Return the first frames or pages with all these words, or else with the most of them.

        >>> engine.pictures.positions_with(1, "harbour")
        []
        """
        wanted = Wanted.parse(Filters.of(q=q).q)
        with self._backend.reading() as db:
            return picture_text.positions_with(db, lookup.get(db, picture_id), wanted)[:limit]

    def preview(
        self,
        picture_id: int,
        side: int = PREVIEW_SIDE,
        crop: Box | None = None,
        *,
        time: float | None = None,
        page: int | None = None,
    ) -> bytes:
        """Return a JPEG of at most `side` pixels, without metadata. A visitor's has at most 1,600.

        A very long picture is instead at most half of that wide. With `crop`, it shows only that
        part, which is cut from the original; for a visitor, from the preview. `time` or `page`
        chooses any frame of a video, or page of a document.

        >>> engine.pictures.preview(1)[6:10]
        b'JFIF'
        """
        position = self._position(entry := self._entry(picture_id), time, page)
        data = thumbnails.original_or_thumbnail(
            self._backend, entry.collection_id, entry.hash, position
        )
        decode, side = self._backend.decode, min(side, PREVIEW_SIDE) if self._for_visitor else side
        if not crop:
            return preview(data, decode, side)
        if self._for_visitor:  # Otherwise the parts would add up to the original.
            data = preview(data, decode)
        return preview_of_part(data, decode, side, crop)

    def region_at(
        self,
        picture_id: int,
        x: float,
        y: float,
        *,
        time: float | None = None,
        page: int | None = None,
    ) -> Box:
        """Return the box around the thing at a point of a picture, all in fractions.

        Some collection must have the method `objects`; for a visitor, some public one.

        >>> engine.pictures.region_at(1, 2, 0.5)
        Traceback (most recent call last):
        lookalike.errors.InvalidInputError: A point's x and y lie between 0 and 1.
        """
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise InvalidInputError("A point's x and y lie between 0 and 1.")
        entry, in_use = self._entry(picture_id), methods_in_use(self._backend)
        if not any(isinstance(m, Locates) and m.name in in_use for m in self._backend.methods):
            raise ConflictError("No collection has a method that can find the thing at a point.")
        return locating.box_at(self._backend, entry, x, y, self._position(entry, time, page))

    def original(self, picture_id: int) -> bytes:
        """Return a picture's file as it was imported.

        >>> engine.pictures.original(1) == Path("photos/beach/0.jpg").read_bytes()
        True
        """
        with self.open_original(picture_id) as file:
            return file.read()

    def open_original(self, picture_id: int) -> IO[bytes]:
        """Open a picture's file for reading, which suits a large one. The caller closes it.

        A video or a PDF isn't hashed first: it need only have its size and time of change still.

        >>> with engine.pictures.open_original(1) as file:
        ...     file.read(2).hex()
        'ffd8'
        """
        entry = self._entry(picture_id)
        content = self._backend, entry.collection_id, entry.hash
        if entry.is_streamed:
            with suppress(OSError):
                if path := picture_files.unchanged_path(*content):
                    return path.open("rb")
        elif file := picture_files.open_verified(*content):
            return file
        raise NotFoundError(f"{entry.full_path} is offline, or has changed since it was imported.")

    def remove(self, picture_id: int, *others: int) -> None:
        """Take pictures out of their collections, and out of rescans. A file in a folder stays.

        >>> engine.pictures.remove(1)
        >>> engine.import_path("photos", "holiday").tally["skipped"]
        1
        """
        with self._backend.writing() as db:
            for each in dict.fromkeys([picture_id, *others]):
                removals.remove(db, each)

    def removed(
        self, collection: str, limit: int | None = None, *, before: int | None = None
    ) -> list[Removal]:
        """Return all removals or up to `limit`, the latest first; with `before`, before that id.

        >>> engine.pictures.remove(1)
        >>> [each.path for each in engine.pictures.removed("holiday")]
        ['beach/0.jpg']
        """
        with self._reading(collection) as (db, collection_id):
            return removals.newest(db, collection_id, limit, before)

    def removed_thumbnail(self, removal_id: int) -> bytes:
        """Return the thumbnail of a removed picture, while it is retained.

        >>> engine.pictures.remove(1)
        >>> engine.pictures.removed_thumbnail(1)[6:10]
        b'JFIF'
        """
        with self._backend.reading() as db:
            rows = removals.pictures_of(db, removals.get(db, removal_id))
        found = (thumbnails.stored(self._backend, row.hash) for row in rows if row.hash)
        if not (data := next(filter(None, found), None)):
            raise NotFoundError("Its thumbnail is no longer there.")
        return data

    def restore(self, removal_id: int) -> Entry | list[Job]:
        """Undo a removal, and return the picture, or else the rescans that look for its file.

        >>> engine.pictures.remove(1)
        >>> engine.pictures.restore(engine.pictures.removed("holiday")[0].id).path
        'beach/0.jpg'
        """
        picture_id, job_ids = restoring.restore(self._backend, removal_id, detection.keep_up)
        return self.get(picture_id) if picture_id else list(map(self._job, job_ids))

    def purge(self, removal_id: int) -> None:
        """Delete at once what is retained of a removed picture, an upload's file included.

        >>> engine.pictures.remove(1)
        >>> engine.pictures.purge(1)
        >>> engine.pictures.removed("holiday")[0].retained
        False
        """
        with self._backend.writing() as db:
            removals.purge(self._backend, db, removals.get(db, removal_id))

    def _entry(self, picture_id: int) -> Entry:
        with self._backend.reading() as db:
            return lookup.get(db, picture_id)

    def _position(self, entry: Entry, time: float | None, page: int | None) -> Position | None:
        """Return the position that was asked for, and refuse one that the file doesn't have."""
        if not (position := Position.of(time, page)):
            return None
        with self._backend.reading() as db:
            return positions.checked(db, entry, position)


def _facet(name: str) -> Kind:
    if name not in FACETS:
        raise InvalidInputError(f"Pictures aren't counted by {name!r}. Choose {', '.join(FACETS)}.")
    return Kind(name)
