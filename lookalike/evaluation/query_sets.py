"""This module matches a query set's ground truth to files and to a collection's pictures."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from lookalike import charsets
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.evaluation.judgements import read_boxes, read_judgements
from lookalike.library import lookup, picture_files
from lookalike.library.file_names import File, FileNames, zeros_note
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
    folder: str = ""
    """The name of the files' folder, unless their paths start with it, as a browser's do."""
    encoding: str | None = None
    """Of the judgements and the boxes."""


class Resolved(NamedTuple):
    queries: Sequence[JudgedQuery] = ()
    files: Mapping[str, Staged] = {}
    """The set's own files that are judged, by the query's name."""
    notes: Sequence[str] = ()


def resolve(backend: Backend, db: Connection, collection_id: int, given: QuerySet) -> Resolved:
    pictures = _Finder(FileNames.of_collection(db, collection_id), "the collection")
    own = _own_files(given)
    queries = _Finder(FileNames(own), "the pictures of the folder of queries") if own else pictures
    judgements = charsets.decode(given.judgements, given.encoding)
    with judgements.naming_the_guess():
        grades, headings_note = _grades(judgements.text, queries, pictures)
    notes = [_guess_note("judgements", judgements), headings_note]
    boxes: dict[File, list[float]] = {}
    if given.boxes is not None:
        with (decoded := charsets.decode(given.boxes, given.encoding)).naming_the_guess():
            boxes = _boxes(decoded.text, queries, own or grades)
        whole = _listed("Queries without a box, which are used whole", grades.keys() - boxes.keys())
        notes += [_guess_note("boxes", decoded), whole]
    notes += [
        queries.zeros_note or pictures.zeros_note,
        _listed("Queries without judgements, which are left out", own.keys() - grades.keys()),
    ]
    entries = {} if own else lookup.by_ids(db, (each.id for each in grades))
    found = []
    for query in sorted(grades, key=lambda each: each.path):
        staged, box = own.get(query), None
        hash = staged.hash if staged else entries[query.id].hash
        try:
            size = _size(backend, staged, hash) if staged or query in boxes else None
            box = _box(boxes[query], size) if query in boxes else None
        except LookalikeError as error:
            raise InvalidInputError(f"{query.path}: {error}") from error
        picture_id = None if staged else query.id
        found.append(JudgedQuery(query.path, hash, picture_id, box, list(grades[query].items())))
    files = {file.path: staged for file, staged in own.items() if file in grades}
    return Resolved(found, files, list(filter(None, notes)))


def _own_files(given: QuerySet) -> dict[File, Staged]:
    """Name the files from their common folder, so that an upload's names are a folder's too."""
    paths = [posixpath.join(given.folder, path) for path in given.files]
    root = posixpath.commonpath(list(map(posixpath.dirname, paths))) if paths else ""
    return {
        File(number, path.removeprefix(f"{root}/"), root): staged
        for number, (path, staged) in enumerate(zip(paths, given.files.values(), strict=True))
    }


def _grades(
    text: str, queries: "_Finder", pictures: "_Finder"
) -> tuple[dict[File, dict[int, int]], str]:
    """Return each query's grades by picture id, and any note on the headings."""
    judgements, note = read_judgements(text, lambda cell: cell in queries or cell in pictures)
    grades: dict[File, dict[int, int]] = defaultdict(dict)
    for line, query_name, picture_name, grade in judgements:
        query, picture = queries.find(query_name, line), pictures.find(picture_name, line)
        if query and picture and grades[query].setdefault(picture.id, grade) != grade:
            raise InvalidInputError(
                f"Line {line} gives {picture_name} a second grade for {query_name}."
            )
    for finder in (queries, pictures):
        finder.refuse_unknown("judgements")
    return grades, note


def _boxes(text: str, queries: "_Finder", known: Collection[File]) -> dict[File, list[float]]:
    boxes: dict[File, list[float]] = {}
    for line, name, sides in read_boxes(text):
        if (query := queries.find(name, line)) and boxes.setdefault(query, sides) != sides:
            raise InvalidInputError(f"Line {line} gives {name} a second box.")
    queries.refuse_unknown("boxes")
    if idle := [each.path for each in boxes if each not in known]:
        raise InvalidInputError(f"{idle[0]} has a box, but the judgements have no such query.")
    return boxes


def _guess_note(what: str, decoded: charsets.Decoded) -> str:
    if not decoded.is_guess:
        return ""
    return (
        f"The {what} aren't Unicode. They were read as {charsets.title_of(decoded.encoding)}, "
        "a guess by which every name fits a file."
    )


def _listed(what: str, files: Collection[File]) -> str:
    paths = sorted(each.path for each in files)
    more = f" and {len(paths) - _NAMED:,} more" if paths[_NAMED:] else ""
    return f"{what}: {', '.join(paths[:_NAMED])}{more}." if paths else ""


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
        self.zeros_note = ""

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def find(self, name: str, line: int) -> File | None:
        exact = self._names.find(name)
        if len(files := exact or self._names.find_by_number(name)) == 1:
            if not (exact or self.zeros_note):
                self.zeros_note = zeros_note(name, files[0])
            return files[0]
        if files:
            fault = f"fits {len(files)} files of {self._place}"
            cause = "" if exact else "it may have lost its leading zeros"
        else:
            fault, cause = f"is not in {self._place}", self._names.why_unknown(name)
        self._faults.setdefault(name, f"{name!r} (line {line}) {fault}{cause and f' ({cause})'}")
        return None

    def refuse_unknown(self, what: str) -> None:
        """Refuse unknown names, since leaving them out would give figures that only look right."""
        if faults := list(self._faults.values()):
            more = f"; and {len(faults) - _NAMED:,} more" if faults[_NAMED:] else ""
            raise InvalidInputError(f"In the {what}, {'; '.join(faults[:_NAMED])}{more}.")
