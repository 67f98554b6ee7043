"""This module finds the file that a spreadsheet's cell names."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from sqlalchemy import Connection, select

from lookalike.library import sources
from lookalike.library.disk.other_files import IMPORTED_SUFFIXES
from lookalike.library.lookup import present_in
from lookalike.library.tables import pictures
from lookalike.storage.names import composed

_ABSOLUTE = re.compile(r"/|~|[a-z]:/|file:", re.IGNORECASE)
_NUMBER = re.compile(r"(0|[1-9]\d*)(?:[.,]0+)?", re.ASCII)
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")


class File(NamedTuple):
    id: int
    path: str
    root: str = ""
    """Of its source."""


class FileNames:
    """This class indexes files by the ends of their paths."""

    def __init__(self, files: Iterable[File]) -> None:
        self._files = list(files)
        self._names: set[str] = set()
        self._extensions_by_stem: dict[str, set[str]] = defaultdict(set)
        self._by_path: dict[str, list[int]] = defaultdict(list)
        # Written backwards and sorted, the paths that end alike stand together.
        self._backwards: list[tuple[str, int]] = []
        for number, file in enumerate(self._files):
            path = _folded(file.path)
            self._names.add(name := path.rpartition("/")[2])
            self._extensions_by_stem[posixpath.splitext(name)[0]].add(
                posixpath.splitext(file.path)[1]
            )
            self._by_path[path].append(number)
            self._backwards.append((f"/{_folded(file.root)}/{path}"[::-1], number))
        self._backwards.sort()
        self._longest = max(map(len, self._by_path), default=0)
        self._found: dict[str, list[File]] = {}
        self._by_number: dict[str, list[File]] = defaultdict(list)
        for file in self._files:
            if (stem := _stem(file.path)).isdecimal():
                self._by_number[_LEADING_ZEROS.sub("", stem)].append(file)

    @classmethod
    def of_collection(cls, db: Connection, collection_id: int) -> Self:
        roots = {each.id: each.location for each in sources.of_collection(db, collection_id)}
        query = select(*pictures.c["id", "path", "source_id"]).where(present_in(collection_id))
        rows = db.execute(query.order_by("path", "id"))
        return cls(File(id, path, roots[source]) for id, path, source in rows if source in roots)

    def __contains__(self, cell: str) -> bool:
        return bool(self.find(cell) or self.find_by_number(cell))

    def find(self, cell: str) -> list[File]:
        """Return the files that fit a cell best.

        The cell may leave out folders or the extension.
        """
        written = composed(cell).replace("\\", "/").removeprefix("./")
        if written not in self._found:  # A name that many files share may fill many rows too.
            self._found[written] = self._best_fits(written)
        return self._found[written]

    def find_by_number(self, cell: str) -> list[File]:
        """Return the files whose name a spreadsheet takes for this number: 0012.jpg for 12."""
        return self._by_number.get(number[1], []) if (number := _NUMBER.fullmatch(cell)) else []

    def why_unknown(self, cell: str) -> str:
        """Return how a spreadsheet may have spoilt a name that fits no file, or else nothing."""
        if _ROUNDED_NUMBER.fullmatch(cell):
            return "the spreadsheet has rounded a long number, so format that column as text"
        alike = self._by_number.get(_LEADING_ZEROS.sub("", stem := _stem(cell)))
        if alike and _stem(alike[0].path) != stem:
            return f"{alike[0].path} has other leading zeros, which spreadsheets drop"
        return ""

    def _best_fits(self, written: str) -> list[File]:
        name = written.casefold().rpartition("/")[2]
        has_extension = name in self._names
        extensions = {""} if has_extension else self._extensions_by_stem.get(name, set())
        numbers = {at for each in extensions for at in self._candidates(_folded(written + each))}
        fits = defaultdict(list)
        for file in (self._files[number] for number in sorted(numbers)):
            extension = "" if has_extension else posixpath.splitext(file.path)[1]
            if fit := _fit(file, written + extension):
                fits[fit].append(file)
        return fits[max(fits)] if fits else []

    def _candidates(self, wanted: str) -> Iterator[int]:
        """Yield the numbers of the files whose path ends with `wanted`, or is the end of it."""
        start = f"/{wanted.lstrip('/')}"[::-1]
        at = bisect_left(self._backwards, (start, 0))
        while at < len(self._backwards) and self._backwards[at][0].startswith(start):
            yield self._backwards[at][1]
            at += 1
        tail = wanted[-self._longest - 1 :]
        for slash in re.finditer("/", tail):
            yield from self._by_path.get(tail[slash.end() :], ())


def has_picture_suffix(cell: str) -> bool:
    return cell.lower().endswith(IMPORTED_SUFFIXES)


def zeros_note(cell: str, file: File) -> str:
    """Return the sentence that tells of a match by `find_by_number`."""
    return (
        "Spreadsheets drop leading zeros, so numbers are matched by their value: "
        f"{cell} is {file.path}."
    )


def _stem(path: str) -> str:
    return posixpath.splitext(path.replace("\\", "/").rpartition("/")[2])[0]


def _fit(file: File, written: str) -> tuple[int, bool] | None:
    """Return how surely that is the file, and whether the letter case agrees too."""
    path, wanted = _folded(file.path), _folded(written)
    whole, is_exact = f"{_folded(file.root)}/{path}", written.endswith(composed(file.path))
    if wanted.lstrip("/") in {path, whole.lstrip("/")}:
        return 10**6, is_exact
    if whole.endswith(f"/{wanted.lstrip('/')}"):
        return 10**5, composed(file.path).endswith(written)
    # A path on the machine where the spreadsheet was made.
    if _ABSOLUTE.match(wanted) and wanted.endswith(f"/{path}"):
        return len(path), is_exact
    return None


def _folded(path: str) -> str:
    return composed(path).replace("\\", "/").casefold()
