"""This module reads a file of objects' boxes, and derives the queries of `objects` from it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from lookalike import charsets
from lookalike.errors import InvalidInputError
from lookalike.evaluation.judgements import read_objects
from lookalike.evaluation.matching import OVERSHOOT, NameFinder, box_of, guess_note
from lookalike.library import lookup
from lookalike.library.file_names import FileNames
from lookalike.pictures import Box

MIN_QUERY_AREA = 0.01
MIN_PICTURES = 4
PEOPLE = ("person", "people")
"""They are in so many photos that they would outweigh all other classes."""
QUERY_RULE = (
    f"A query is a picture's largest box of one class, if that covers at least {MIN_QUERY_AREA:.0%}"
    f" of it and the class is in {MIN_PICTURES} pictures or more. "
    f"The classes {' and '.join(PEOPLE)} give no queries."
)


class Annotation(NamedTuple):
    """An Annotation says where a picture shows an object of some class."""

    picture_id: int
    path: str
    label: str
    box: str

    @property
    def area(self) -> float:
        return Box.parse(self.box).area


@dataclass(frozen=True)
class ObjectsFile:
    data: bytes
    encoding: str | None = None


class Annotations:
    """This class groups annotations by class and picture."""

    def __init__(self, every: Iterable[Annotation]) -> None:
        self.by_class: dict[str, dict[int, list[Annotation]]] = defaultdict(dict)
        """By class and then by picture id, the largest first."""
        for each in sorted(every, key=lambda each: (-each.area, each.box)):
            self.by_class[each.label].setdefault(each.picture_id, []).append(each)

    @cached_property
    def queries(self) -> list[Annotation]:
        """Return the boxes that QUERY_RULE picks, by path and then by class."""
        largest = (
            boxes[0]
            for label, pictures in self.by_class.items()
            if len(pictures) >= MIN_PICTURES and label.casefold() not in PEOPLE
            for boxes in pictures.values()
        )
        wanted = (each for each in largest if each.area >= MIN_QUERY_AREA)
        return sorted(wanted, key=lambda each: (each.path, each.label))


def resolve(
    db: Connection, collection_id: int, given: ObjectsFile
) -> tuple[Sequence[Annotation], list[str]]:
    """Return the file's boxes in the collection's pictures, and notes on how it was read."""
    finder = NameFinder(FileNames.of_collection(db, collection_id), "the collection")
    with (decoded := charsets.decode(given.data, given.encoding)).naming_the_guess():
        rows = list(read_objects(decoded.text))
        files = [finder.find(name, line) for line, name, _, _ in rows]
        finder.refuse_unknown("boxes")
    entries = lookup.by_ids(db, {file.id for file in files if file})
    # One unit holds for the whole file, so that a mistyped fraction isn't taken for pixels.
    in_pixels = sum(max(sides) > 1 + OVERSHOOT for *_, sides in rows) > len(rows) / 2
    found, spellings = [], dict[str, str]()
    for (line, _, label, sides), file in zip(rows, filter(None, files), strict=True):
        entry = entries[file.id]
        try:
            box = box_of(sides, (entry.width, entry.height) if in_pixels else None)
        except InvalidInputError as error:
            raise InvalidInputError(f"Line {line} of the boxes, {file.path}: {error}") from error
        spelling = spellings.setdefault(label.casefold(), label)
        found.append(Annotation(file.id, file.path, spelling, str(box)))
    if not Annotations(found).queries:
        raise InvalidInputError(f"None of these boxes is a query. {QUERY_RULE}")
    unit_note = "The boxes were read as pixels." if in_pixels else ""
    return found, list(filter(None, [guess_note("boxes", decoded), finder.zeros_note, unit_note]))
