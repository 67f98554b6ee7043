"""`engine.records` attaches a spreadsheet's rows to pictures."""

from lookalike.engine.service import Service
from lookalike.library import collections, records
from lookalike.library.records import Attachment
from lookalike.spreadsheets import Readable, read_bytes


class Records(Service):
    """This service stores records, from a CSV file whose first column names the picture."""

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
            found = collections.named(db, collection, expected_id)
            attachment = records.read(db, found.id, read_bytes(file))
        if not preview:
            records.save(self._backend, found.id, attachment.matches)
        return attachment

    def clear(self, collection: str, *, expected_id: int | None = None) -> None:
        """Delete the records of all a collection's pictures.

        >>> engine.records.clear("holiday")
        """
        with self._backend.reading() as db:
            found = collections.named(db, collection, expected_id)
        records.clear(self._backend, found.id)
