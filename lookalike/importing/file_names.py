"""Which file a spreadsheet's cell means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from sqlalchemy import Connection, select

from lookalike.catalog import sources
from lookalike.catalog.lookup import present_in
from lookalike.catalog.names import composed
from lookalike.catalog.schema import pictures

_ABSOLUTE = re.compile(r"/|~|[a-z]:/|file:", re.IGNORECASE)


class File(NamedTuple):
    id: int
    path: str
    root: str = ""
    """Of its source."""


class FileNames:
    def __init__(self, files: Iterable[File]) -> None:
        self._by_name, self._by_stem = defaultdict(list), defaultdict(list)
        for file in files:
            name = _folded(file.path).rpartition("/")[2]
            self._by_name[name].append(file)
            self._by_stem[posixpath.splitext(name)[0]].append(file)

    @classmethod
    def of_collection(cls, db: Connection, collection_id: int) -> Self:
        roots = {each.id: each.location for each in sources.of_collection(db, collection_id)}
        query = select(*pictures.c["id", "path", "source_id"]).where(present_in(collection_id))
        rows = db.execute(query.order_by("path", "id"))
        return cls(File(number, path, roots[own]) for number, path, own in rows if own in roots)

    def find(self, cell: str) -> list[File]:
        """The files that fit it best. It may leave out folders, or the extension."""
        written = composed(cell).replace("\\", "/").removeprefix("./")
        wanted = written.casefold()
        name = wanted.rpartition("/")[2]
        named = self._by_name.get(name)
        fits = defaultdict(list)
        for file in named or self._by_stem.get(name, []):
            ending = "" if named else posixpath.splitext(file.path)[1]
            if fit := _fit(file, written + ending):
                fits[fit].append(file)
        return fits[max(fits)] if fits else []


def _fit(file: File, written: str) -> tuple[int, bool] | None:
    """How surely that is the file, and whether the letter case agrees too."""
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
