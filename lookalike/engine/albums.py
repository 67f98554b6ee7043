"""This module provides `engine.albums`."""

from collections.abc import Iterable, Iterator
from functools import partial

from sqlalchemy import Connection

from lookalike.engine.service import Service
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.library import albums, lookup
from lookalike.library.albums import Album, MissingPicture
from lookalike.library.lookup import Entry
from lookalike.retrieval.query import MAX_PICTURES, Example
from lookalike.searches import exports

_AT_ONCE = 1000


class Albums(Service):
    """These calls manage albums, by id. They are the owner's: a visitor is told of none."""

    def all(self) -> list[Album]:
        """Return every album, in the order of their names.

        >>> engine.albums.all()
        [Album(id=1, name='Picks', size=2)]
        """
        with self._backend.reading() as db:
            return [] if self._for_visitor else albums.every(db)

    def get(self, album_id: int) -> Album:
        """Return the album with that id.

        >>> engine.albums.get(1).name
        'Picks'
        """
        with self._backend.reading() as db:
            return self._album(db, album_id)

    def holding(self, picture_id: int) -> list[Album]:
        """Return the albums that have this picture, or an identical file.

        >>> [album.name for album in engine.albums.holding(4)]
        ['Picks']
        """
        with self._backend.reading() as db:
            return [] if self._for_visitor else albums.holding(db, lookup.get(db, picture_id))

    def create(self, name: str, picture_ids: Iterable[int] = ()) -> Album:
        """Make an album, with any first pictures.

        >>> engine.albums.create("Covers", [2, 3, 5]).size
        3
        """
        with self._backend.writing() as db:
            albums.add(db, album := albums.create(db, name), _entries(db, picture_ids))
            return albums.get(db, album.id)

    def rename(self, album_id: int, name: str) -> Album:
        """Give it another name.

        >>> engine.albums.rename(1, "Sent").name
        'Sent'
        """
        with self._backend.writing() as db:
            albums.rename(db, self._album(db, album_id), name)
            return albums.get(db, album_id)

    def delete(self, album_id: int) -> None:
        """Delete the album. Its pictures stay in their collections.

        >>> engine.albums.delete(1)
        """
        with self._backend.writing() as db:
            albums.drop(db, self._album(db, album_id))

    def add(self, album_id: int, picture_ids: Iterable[int]) -> Album:
        """Add pictures at its end. Identical files count once.

        >>> engine.albums.add(1, [1, 2]).size
        3
        """
        with self._backend.writing() as db:
            albums.add(db, self._album(db, album_id), _entries(db, picture_ids))
            return albums.get(db, album_id)

    def remove(self, album_id: int, picture_ids: Iterable[int]) -> Album:
        """Take pictures out of it, missing ones too.

        >>> engine.albums.remove(1, [1]).size
        1
        """
        with self._backend.writing() as db:
            albums.remove(db, self._album(db, album_id), list(picture_ids))
            return albums.get(db, album_id)

    def page(self, album_id: int, limit: int = 100, after: int = 0) -> dict[int, Entry]:
        """Return up to `limit` pictures, by their numbers in it, from the one `after` that number.

        >>> [each.path for each in engine.albums.page(1, after=1).values()]
        ['city/3.jpg']
        """
        with self._backend.reading() as db:
            return albums.page(db, self._album(db, album_id).id, limit, after)

    def pictures(self, album_id: int) -> Iterator[Entry]:
        """Yield its pictures that are still in a collection, in the order in which they were added.

        >>> [each.id for each in engine.albums.pictures(1)]
        [1, 4]
        """
        return self._every_picture(self.get(album_id).id)

    def missing(self, album_id: int, limit: int = 1000) -> list[MissingPicture]:
        """Return up to `limit` of its pictures that have been removed, or whose files have gone.

        >>> engine.pictures.remove(1)
        >>> engine.albums.missing(1)
        [MissingPicture(id=1, path='beach/0.jpg')]
        """
        with self._backend.reading() as db:
            return albums.missing(db, self._album(db, album_id).id, limit)

    def examples(self, album_id: int) -> list[Example]:
        """Return its pictures for a `Query`. Of over 100, that many are taken from all through it.

        >>> engine.searches.start(Query(engine.albums.examples(1))).total
        6
        """
        if not (every := list(map(Example.of_picture, self.pictures(album_id)))):
            raise InvalidInputError("That album has no pictures to search by.")
        count = min(len(every), MAX_PICTURES)
        return [every[number * len(every) // count] for number in range(count)]

    def to_zip(self, album_id: int) -> Iterator[bytes]:
        """Return a zip of its original files, in pieces.

        >>> b"".join(engine.albums.to_zip(1))[:2]
        b'PK'
        """
        return exports.zip_of(self._backend, self.pictures(album_id), with_originals=True)

    def to_csv(self, album_id: int) -> Iterator[str]:
        """Return its pictures with their facts and fields, for a spreadsheet, in pieces.

        >>> len("".join(engine.albums.to_csv(1)).splitlines())
        3
        """
        return exports.pictures_csv(partial(self._every_picture, self.get(album_id).id))

    def _every_picture(self, album_id: int) -> Iterator[Entry]:
        after = 0
        while True:
            with self._backend.reading() as db:
                found = albums.page(db, album_id, _AT_ONCE, after)
            if not found:
                return
            yield from found.values()
            after = max(found)

    def _album(self, db: Connection, album_id: int) -> Album:
        if self._for_visitor:
            raise NotFoundError("There is no such album.")
        return albums.get(db, album_id)


def _entries(db: Connection, picture_ids: Iterable[int]) -> list[Entry]:
    """Return the pictures with these ids, without any that has left since it was picked."""
    found = lookup.by_ids(db, ids := list(picture_ids))
    lookup.refuse_unknown(db, set(ids) - found.keys())
    return [found[each] for each in ids if each in found]
