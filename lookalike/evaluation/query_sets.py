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
from lookalike.evaluation.matching import NameFinder, box_of, guess_note, listed
from lookalike.library import lookup, picture_files
from lookalike.library.file_names import File, FileNames
from lookalike.pictures import WHOLE, Box
from lookalike.storage.backend import Backend
from lookalike.storage.files import Staged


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
    pictures = NameFinder(FileNames.of_collection(db, collection_id), "the collection")
    own = _own_files(given)
    queries = (
        NameFinder(FileNames(own), "the pictures of the folder of queries") if own else pictures
    )
    judgements = charsets.decode(given.judgements, given.encoding)
    with judgements.naming_the_guess():
        grades, headings_note = _grades(judgements.text, queries, pictures)
    notes = [guess_note("judgements", judgements), headings_note]
    boxes: dict[File, list[float]] = {}
    if given.boxes is not None:
        with (decoded := charsets.decode(given.boxes, given.encoding)).naming_the_guess():
            boxes = _boxes(decoded.text, queries, own or grades)
        whole = listed("Queries without a box, which are used whole", grades.keys() - boxes.keys())
        notes += [guess_note("boxes", decoded), whole]
    notes += [
        queries.zeros_note or pictures.zeros_note,
        listed("Queries without judgements, which are left out", own.keys() - grades.keys()),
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
    text: str, queries: NameFinder, pictures: NameFinder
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


def _boxes(text: str, queries: NameFinder, known: Collection[File]) -> dict[File, list[float]]:
    boxes: dict[File, list[float]] = {}
    for line, name, sides in read_boxes(text):
        if (query := queries.find(name, line)) and boxes.setdefault(query, sides) != sides:
            raise InvalidInputError(f"Line {line} gives {name} a second box.")
    queries.refuse_unknown("boxes")
    if idle := [each.path for each in boxes if each not in known]:
        raise InvalidInputError(f"{idle[0]} has a box, but the judgements have no such query.")
    return boxes


def _size(backend: Backend, staged: Staged | None, hash: str) -> tuple[int, int] | None:
    """Return the picture's size, which also shows whether the file can be decoded."""
    data = (
        picture_files.encoded_at(staged.path)
        if staged
        else picture_files.encoded(backend, None, hash)
    )
    return backend.decode(data, WHOLE, 64).full_size if data else None


def _box(sides: list[float], size: tuple[int, int] | None) -> str:
    """Read a box: fractions up to 1, or else pixels, which may overshoot the edge a little."""
    if size is None:
        raise InvalidInputError("Its original is offline.")
    return str(box_of(sides, size) if max(sides) > 1 else Box(*sides))
