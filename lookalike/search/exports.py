"""A search's results as CSV, and its relevant pictures as a zip."""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator

from lookalike.catalog import Catalog, originals, thumbnails
from lookalike.catalog.lookup import Entry
from lookalike.catalog.names import Numbering
from lookalike.errors import NotFoundError
from lookalike.importing.uploads import clean_path
from lookalike.search.results import Page
from lookalike.spreadsheets import to_csv


def results_csv(page: Page) -> str:
    columns = ("rank", "id", "path", "source", "label", "distance", "tier", "copies", "collection")
    rows = (
        (
            result.rank,
            result.picture.id,
            result.picture.path,
            result.picture.source,
            result.picture.label,
            round(result.distance, 6),
            result.tier,
            len(result.copies),
            result.picture.collection,
        )
        for result in page.results
    )
    return to_csv([columns, *rows])


def zip_of(catalog: Catalog, entries: Iterable[Entry], *, with_originals: bool) -> Iterator[bytes]:
    """A picture whose original is offline, or not on offer, goes in as its thumbnail."""
    names = Numbering(key=str.casefold)
    with zipfile.ZipFile(pipe := _Pipe(), "w") as archive:
        for entry in entries:
            name = posixpath.basename(clean_path(entry.name.replace("\\", "_")) or "picture")
            data = (
                originals.read(catalog, entry.collection_id, entry.hash) if with_originals else None
            )
            if data is None:
                try:
                    data = thumbnails.read(catalog, entry.collection_id, entry.hash)
                    name = f"{posixpath.splitext(name)[0]} (thumbnail).jpg"
                except NotFoundError:  # Too late for an error: the download has begun.
                    data, name = b"The picture can't be read just now.", f"{name} is missing.txt"
            archive.writestr(names.claim(name), data)
            yield pipe.take()
    yield pipe.take()


class _Pipe(io.BytesIO):
    """Since it can't seek, zipfile never goes back, and what is written can be sent at once."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written
