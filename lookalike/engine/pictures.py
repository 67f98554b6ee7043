"""`engine.pictures`."""

from lookalike.catalog import collections, lookup, originals, removals, thumbnails
from lookalike.catalog.lookup import Entry
from lookalike.catalog.removals import Removal
from lookalike.catalog.scopes import tidy_folder
from lookalike.engine.area import Area
from lookalike.errors import NotFoundError
from lookalike.jobs.imports import restoring
from lookalike.jobs.queue.records import Job
from lookalike.pictures import preview


class Pictures(Area):
    """Pictures, by id: their files, and removing and restoring them."""

    def get(self, picture_id: int) -> Entry:
        """What the catalogue knows of it. One that has gone or been removed isn't found.

        >>> picture = engine.pictures.get(1)
        >>> picture.collection, picture.path, picture.width
        ('holiday', 'beach/0.jpg', 120)
        """
        return self._shown([self._entry(picture_id)])[0]

    def browse(
        self,
        collection: str,
        limit: int = 100,
        *,
        label: str | None = None,
        folder: str | None = None,
        after: int | None = None,
        before: int | None = None,
    ) -> list[Entry]:
        """Up to `limit` pictures in the order of their paths, just `after` or `before` an id.

        `label` keeps those with that label, and `folder` those in it or in its subfolders.

        >>> [each.path for each in engine.pictures.browse("holiday", folder="city", after=4)]
        ['city/4.jpg', 'city/5.jpg']
        """
        with self._catalog.reading() as db:
            own, folder = collections.named(db, collection), tidy_folder(folder)
            place = {"after": after, "before": before}
            return self._shown(
                lookup.browse(db, own.id, limit, label=label, folder=folder, **place)
            )

    def thumbnail(self, picture_id: int) -> bytes:
        """A JPEG of at most 448 pixels, without metadata.

        >>> engine.pictures.thumbnail(1)[6:10]
        b'JFIF'
        """
        entry = self._entry(picture_id)
        return thumbnails.read(self._catalog, entry.collection_id, entry.hash)

    def preview(self, picture_id: int) -> bytes:
        """A JPEG of at most 1,600 pixels, without metadata.

        >>> engine.pictures.preview(1)[6:10]
        b'JFIF'
        """
        entry = self._entry(picture_id)
        data = thumbnails.original_or_thumbnail(self._catalog, entry.collection_id, entry.hash)
        return preview(data, self._catalog.decode)

    def original(self, picture_id: int) -> bytes:
        """The file as it was imported.

        >>> engine.pictures.original(1) == Path("photos/beach/0.jpg").read_bytes()
        True
        """
        entry = self._entry(picture_id)
        if (data := originals.read(self._catalog, entry.collection_id, entry.hash)) is None:
            path = self.get(picture_id).full_path
            raise NotFoundError(f"{path} is offline, or has changed since it was imported.")
        return data

    def remove(self, picture_id: int, *others: int) -> None:
        """Take pictures out of their collections, and out of rescans. A file in a folder stays.

        >>> engine.pictures.remove(1)
        >>> engine.import_path("photos", "holiday").tally
        {'unchanged': 5, 'skipped': 1}
        """
        with self._catalog.writing() as db:
            for each in dict.fromkeys([picture_id, *others]):
                removals.remove(db, each)

    def removed(
        self, collection: str, limit: int = 100, *, before: int | None = None
    ) -> list[Removal]:
        """Up to `limit` removals, the latest first; with `before`, those before that one's id.

        >>> engine.pictures.remove(1)
        >>> [each.path for each in engine.pictures.removed("holiday")]
        ['beach/0.jpg']
        """
        with self._catalog.reading() as db:
            return removals.newest(db, collections.named(db, collection).id, limit, before)

    def removed_thumbnail(self, removal_id: int) -> bytes:
        """The thumbnail of a removed picture, while it is retained.

        >>> engine.pictures.remove(1)
        >>> engine.pictures.removed_thumbnail(1)[6:10]
        b'JFIF'
        """
        with self._catalog.reading() as db:
            removal = removals.get(db, removal_id)
        if not (data := removal.hash and thumbnails.stored(self._catalog, removal.hash)):
            raise NotFoundError("Its thumbnail is no longer there.")
        return data

    def restore(self, removal_id: int) -> Entry | list[Job]:
        """Take a removal back. Returns the picture, or else the rescans that look for its file.

        >>> engine.pictures.remove(1)
        >>> engine.pictures.restore(engine.pictures.removed("holiday")[0].id).path
        'beach/0.jpg'
        """
        picture_id, job_ids = restoring.restore(self._catalog, removal_id)
        return self.get(picture_id) if picture_id else list(map(self._job, job_ids))

    def purge(self, removal_id: int) -> None:
        """Delete at once what is retained of a removed picture, an upload's file included.

        >>> engine.pictures.remove(1)
        >>> engine.pictures.purge(1)
        >>> engine.pictures.removed("holiday")[0].retained
        False
        """
        with self._catalog.writing() as db:
            removals.purge(self._catalog, db, removals.get(db, removal_id))

    def _entry(self, picture_id: int) -> Entry:
        with self._catalog.reading() as db:
            return lookup.get(db, picture_id)
