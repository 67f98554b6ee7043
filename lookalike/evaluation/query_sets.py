"""This module matches a query set's ground truth to files and to a collection's pictures."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.evaluation.judgements import read_boxes, read_judgements
from lookalike.library import lookup, picture_files
from lookalike.library.file_names import File, FileNames
from lookalike.pictures import WHOLE, Box
from lookalike.storage.backend import Backend
from lookalike.storage.files import Staged

_NAMED = 5


class JudgedQuery(NamedTuple):
    name: str
    hash: str
    picture_id: int | None
    """None for a file of the set's own."""
    box: str | None
    grades: list[tuple[int, int]]
    """Each judged picture's id and grade."""


@dataclass(frozen=True)
class QuerySet:
    judgements: bytes
    files: Mapping[str, Staged] = field(default_factory=dict)
    """By path. Without any, the queries are pictures of the collection."""
    boxes: bytes | None = None


def resolve(
    backend: Backend, db: Connection, collection_id: int, given: QuerySet
) -> list[JudgedQuery]:
    pictures = _Finder(FileNames.of_collection(db, collection_id), "the collection")
    files = FileNames(File(number, path) for number, path in enumerate(given.files))
    queries = _Finder(files, "the pictures of the folder of queries") if given.files else pictures
    grades: dict[File, dict[int, int]] = defaultdict(dict)
    for line, query_name, picture_name, grade in read_judgements(given.judgements):
        query, picture = queries.find(query_name, line), pictures.find(picture_name, line)
        if query and picture and grades[query].setdefault(picture.id, grade) != grade:
            raise InvalidInputError(
                f"Line {line} gives {picture_name} a second grade for {query_name}."
            )
    for finder in (queries, pictures):
        finder.refuse_unknown("judgements")
    boxes = (
        {queries.find(name, line): sides for line, name, sides in read_boxes(given.boxes)}
        if given.boxes
        else {}
    )
    queries.refuse_unknown("boxes")
    if idle := [each.path for each in boxes if each and each not in grades]:
        raise InvalidInputError(f"{idle[0]} has a box, but the judgements have no such query.")
    entries = {} if given.files else lookup.by_ids(db, (each.id for each in grades))
    found = []
    for query in sorted(grades, key=lambda each: each.path):
        staged, box = given.files.get(query.path), None
        hash = staged.hash if staged else entries[query.id].hash
        try:
            size = _size(backend, staged, hash) if staged or query in boxes else None
            box = _box(boxes[query], size) if query in boxes else None
        except LookalikeError as error:
            raise InvalidInputError(f"{query.path}: {error}") from error
        picture_id = None if staged else query.id
        found.append(JudgedQuery(query.path, hash, picture_id, box, list(grades[query].items())))
    return found


def _size(backend: Backend, staged: Staged | None, hash: str) -> tuple[int, int] | None:
    """Return the picture's size, which also shows whether the file can be decoded."""
    data = staged.path.read_bytes() if staged else picture_files.read(backend, None, hash)
    return backend.decode(data, WHOLE, 64).full_size if data else None


def _box(sides: list[float], size: tuple[int, int] | None) -> str:
    """Read a box: fractions up to 1, or else pixels, which may overshoot the edge a little."""
    if size is None:
        raise InvalidInputError("Its original is offline.")
    if max(sides) > 1:
        shares = [side / length for side, length in zip(sides, size * 2, strict=True)]
        if not all(-0.02 < share < 1.02 for share in shares):
            box = ",".join(f"{side:g}" for side in sides)
            raise InvalidInputError(f"The box {box} overshoots its {size[0]} × {size[1]} pixels.")
        sides = [min(max(share, 0), 1) for share in shares]
    return str(Box(*sides))


class _Finder:
    def __init__(self, names: FileNames, place: str) -> None:
        self._names, self._place = names, place
        self._faults: dict[str, str] = {}

    def find(self, name: str, line: int) -> File | None:
        if len(files := self._names.find(name)) == 1:
            return files[0]
        fault = f"fits {len(files)} files of" if files else "is not in"
        self._faults.setdefault(name, f"{name!r} (line {line}) {fault} {self._place}")
        return None

    def refuse_unknown(self, what: str) -> None:
        """Refuse unknown names, since leaving them out would give figures that only look right."""
        if faults := list(self._faults.values()):
            more = f"; and {len(faults) - _NAMED:,} more" if faults[_NAMED:] else ""
            raise InvalidInputError(f"In the {what}, {'; '.join(faults[:_NAMED])}{more}.")
