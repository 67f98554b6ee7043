"""These functions write results and albums as CSV, and their pictures as a zip."""

import io
import posixpath
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO

from lookalike.derived import thumbnails
from lookalike.errors import NotFoundError
from lookalike.importing.uploads import clean_path
from lookalike.library import picture_files
from lookalike.library.lookup import Entry
from lookalike.searches.results import FILE_FACTS, Page, Result
from lookalike.spreadsheets import csv_pieces, to_csv
from lookalike.storage.backend import Backend
from lookalike.storage.files import chunks_of
from lookalike.storage.names import Numbering

_FACTS = ("taken", "camera", "lens", "title", "caption", "keywords", "rating")


def results_csv(
    page: Page, relevant: Sequence[Entry] = (), irrelevant: Sequence[Entry] = ()
) -> str:
    """Write results as CSV. Marked pictures that aren't among them come first, without a rank."""
    marks = {each.hash: "relevant" for each in relevant} | {
        each.hash: "irrelevant" for each in irrelevant
    }
    ranked = {each.picture.hash for each in page.results}
    listed: list[tuple[Entry, Result | None]] = [
        *((each, None) for each in (*relevant, *irrelevant) if each.hash not in ranked),
        *((each.picture, each) for each in page.results),
    ]

    def cells(entry: Entry, result: Result | None) -> list[object]:
        rank, *ranking = (
            (result.rank, round(result.distance, 6), result.tier, len(result.copies))
            if result
            else (None,) * 4
        )
        where = entry.id, entry.path, entry.source, entry.label
        return [rank, *where, *ranking, entry.collection, marks.get(entry.hash)]

    columns = ["rank", "id", "path", "source", "label", "distance", "tier", "copies"]
    columns += ["collection", "mark"]
    fields = _field_names(entry for entry, _ in listed)
    # These come last, so that every older column keeps its place.
    last = ["region", "time", "page", "hits", *FILE_FACTS]
    rows = (
        [*cells(entry, result), *_facts(entry, fields), *_place(result), *_file_facts(entry)]
        for entry, result in listed
    )
    return to_csv([_headings(columns, fields, last), *rows])


def pictures_csv(
    entries: Callable[[], Iterable[Entry]],
    more: Mapping[str, Callable[[Entry], object]] | None = None,
) -> Iterator[str]:
    """Write pictures as CSV, with `more` columns at the end.

    They are listed twice, since the first row names every field.
    """
    fields, more = _field_names(entries()), more or {}
    rows = (
        [each.full_path, each.id, each.collection, *_facts(each, fields), *_file_facts(each)]
        + [cell(each) for cell in more.values()]
        for each in entries()
    )
    headings = _headings(["path", "id", "collection"], fields, [*FILE_FACTS, *more])
    return csv_pieces(chain([headings], rows))


def _field_names(entries: Iterable[Entry]) -> list[str]:
    return list(dict.fromkeys(name for each in entries for name in each.fields if name != "title"))


def _headings(columns: list[str], fields: list[str], last: Sequence[str]) -> list[str]:
    taken = {*columns, *_FACTS, *last}
    named = (f"{name} (record)" if name in taken else name for name in fields)
    return [*columns, *_FACTS, *named, *last]


def _facts(entry: Entry, fields: list[str]) -> list[object]:
    keywords = "; ".join(entry.metadata.get("keywords", ()))
    facts = {**entry.metadata, "title": entry.title, "keywords": keywords}
    return [*map(facts.get, _FACTS), *map(entry.fields.get, fields)]


def _file_facts(entry: Entry) -> list[object]:
    return [getattr(entry, name) for name in FILE_FACTS]


def _place(result: Result | None) -> list[object]:
    if not result:
        return [None] * 4
    hits = "; ".join(str(each.page or each.time) for each in result.hits)
    return [str(result.region or ""), result.time, result.page, hits]


def zip_of(backend: Backend, entries: Iterable[Entry], *, with_originals: bool) -> Iterator[bytes]:
    """Yield a zip in pieces. An original that is offline or withheld goes in as its thumbnail."""
    names = Numbering(key=str.casefold)
    with zipfile.ZipFile(pipe := _Pipe(), "w") as archive:
        for entry in entries:
            name = posixpath.basename(clean_path(entry.name.replace("\\", "_")) or "picture")
            file = (
                picture_files.open_verified(backend, None, entry.hash) if with_originals else None
            )
            if file is None:
                name, file = _stand_in(backend, entry, name)
            member = zipfile.ZipInfo(names.claim(name), time.localtime()[:6])
            member.file_size = entry.size  # So that zipfile knows whether it needs ZIP64.
            with file, archive.open(member, "w") as target:
                for chunk in chunks_of(file):
                    target.write(chunk)
                    yield pipe.take()
    yield pipe.take()


def _stand_in(backend: Backend, entry: Entry, name: str) -> tuple[str, IO[bytes]]:
    try:
        data = thumbnails.read(backend, entry.hash)
    except NotFoundError:  # Too late for an error: the download has begun.
        return f"{name} is missing.txt", io.BytesIO(b"The picture can't be read just now.")
    return f"{posixpath.splitext(name)[0]} (thumbnail).jpg", io.BytesIO(data)


class _Pipe(io.BytesIO):
    """This buffer can't seek, so zipfile never goes back, and its output can be sent at once."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written
