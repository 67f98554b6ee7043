"""`engine.records`."""

from lookalike.engine.service import Service
from lookalike.library import collections, records
from lookalike.library.records import Attachment
from lookalike.spreadsheets import Readable, read_bytes


class Records(Service):
    """Catalogue records, from a CSV file whose first column names the picture."""

    def attach(
        self,
        collection: str,
        file: Readable,
        *,
        preview: bool = False,
        expected_id: int | None = None,
    ) -> Attachment:
        """Give each row's other columns to its picture. With `preview`, nothing is changed.

        >>> engine.records.attach("holiday", b"file;title\\n0.jpg;Dawn\\n9.jpg;Dusk").misses
        [Miss(line=3, name='9.jpg', reason='No picture has that name.')]
        >>> engine.pictures.get(1).fields
        {'title': 'Dawn'}
        """
        with self._backend.reading() as db:
            own = collections.named(db, collection, expected_id)
            attachment = records.read(db, own.id, read_bytes(file))
        if not preview:
            records.save(self._backend, own.id, attachment.matches)
        return attachment

    def clear(self, collection: str, *, expected_id: int | None = None) -> None:
        """Delete the fields of all its pictures.

        >>> engine.records.clear("holiday")
        """
        with self._backend.reading() as db:
            own = collections.named(db, collection, expected_id)
        records.clear(self._backend, own.id)
