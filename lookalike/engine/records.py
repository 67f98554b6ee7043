"""`engine.records` attaches a spreadsheet's rows to pictures."""

from lookalike.engine.service import Service
from lookalike.library import collections, records
from lookalike.library.records import Attachment
from lookalike.spreadsheets import Readable, read_bytes


class Records(Service):
    """This service stores records, from a CSV file in which a column names the picture."""

    def attach(
        self,
        collection: str,
        file: Readable,
        *,
        encoding: str | None = None,
        preview: bool = False,
        expected_id: int | None = None,
    ) -> Attachment:
        """Give each row's other columns to its picture. With `preview`, nothing is changed.

        A file that isn't Unicode needs its `encoding`. Without it, there is only a preview, which
        has the best guess.

        >>> sheet = "file;price\\n0.jpg;£12".encode("cp1252")
        >>> engine.records.attach("holiday", sheet, preview=True).affected_cells
        [AffectedCell(line=2, column='price', text='£12')]
        >>> engine.records.attach("holiday", b"file;title\\n0.jpg;Dawn\\n9.jpg;Dusk").misses
        [Miss(line=3, name='9.jpg', reason='No picture has that name.')]
        >>> engine.pictures.get(1).fields
        {'title': 'Dawn'}
        """
        with self._backend.reading() as db:
            found = collections.named(db, collection, expected_id)
            attachment = records.read(db, found.id, read_bytes(file), encoding)
        if not preview:
            records.refuse_guess(attachment)
            records.save(self._backend, found.id, attachment.matches)
        return attachment

    def clear(self, collection: str, *, expected_id: int | None = None) -> None:
        """Delete the records of all a collection's pictures.

        >>> engine.records.clear("holiday")
        """
        with self._backend.reading() as db:
            found = collections.named(db, collection, expected_id)
        records.clear(self._backend, found.id)
