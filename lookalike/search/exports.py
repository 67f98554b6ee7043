"""A search's results as CSV, and its relevant pictures as a zip."""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator

from lookalike.catalog import Catalog, pictures
from lookalike.catalog.pictures import Entry
from lookalike.importing.uploads import clean_path, numbered
from lookalike.search.results import Page
from lookalike.spreadsheets import to_csv


def results_csv(page: Page) -> str:
    columns = ("rank", "id", "path", "source", "label", "distance", "tier", "copies")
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
        )
        for result in page.results
    )
    return to_csv([columns, *rows])


def zip_of(catalog: Catalog, entries: Iterable[Entry], *, originals: bool) -> Iterator[bytes]:
    """A picture whose original is offline, or not on offer, goes in as its thumbnail."""
    taken: set[str] = set()
    with zipfile.ZipFile(pipe := _Pipe(), "w") as archive:
        for entry in entries:
            name = posixpath.basename(clean_path(entry.name) or "picture")
            data = (
                pictures.read_original(catalog, entry.collection_id, entry.hash)
                if originals
                else None
            )
            if data is None:
                data = pictures.read_thumbnail(catalog, entry.hash)
                name = f"{posixpath.splitext(name)[0]} (thumbnail).jpg"
            name = next(each for each in numbered(name) if each.casefold() not in taken)
            taken.add(name.casefold())
            archive.writestr(name, data)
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
