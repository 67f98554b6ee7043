"""These functions attach records: the rows of a spreadsheet whose first column names the file."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from lookalike import spreadsheets
from lookalike.errors import InvalidInputError
from lookalike.library import annotations, collections
from lookalike.library.disk.other_files import PICTURE_SUFFIXES
from lookalike.library.file_names import FileNames
from lookalike.library.tables import pictures, records
from lookalike.spreadsheets import Line
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_new

_MAX_COLUMNS = 500
_SPECIAL = ("title", "url")
_LINES_BEFORE_HEADINGS = 30


class Match(NamedTuple):
    picture_id: int
    path: str
    fields: dict[str, str]
    """An empty value clears that field."""


class Miss(NamedTuple):
    line: int
    name: str
    reason: str


@dataclass(frozen=True)
class Attachment:
    """An Attachment is what a spreadsheet says of a collection's pictures."""

    columns: list[str]
    matches: list[Match] = field(repr=False)
    misses: list[Miss]
    """The rows that are left out."""


def read(db: Connection, collection_id: int, data: bytes) -> Attachment:
    lines = spreadsheets.read_lines(spreadsheets.decode(data))
    names = FileNames.of_collection(db, collection_id)
    heading = _heading(lines, names)
    rows = [line for line in lines if line.number > heading.number and line.cells != heading.cells]
    columns = _columns(heading, rows)
    found, misses = defaultdict(list), []
    for number, (name, *cells) in rows:
        if len(files := names.find(name)) == 1:
            values = {title: "".join(cells[at : at + 1]) for at, title in columns.items()}
            found[files[0]].append((number, name, values))
        else:
            some = ", ".join(each.path for each in files[:5])
            reason = (
                f"It fits {len(files):,} files: {some}" if files else "No picture has that name."
            )
            misses.append(Miss(number, name, reason))
    matches = []
    for file, file_rows in found.items():
        (first, _, fields), (last, *_) = file_rows[0], file_rows[-1]
        if all(values == fields for *_, values in file_rows):
            matches.append(Match(file.id, file.path, fields))
        else:
            reason = f"Lines {first} and {last} say different things of {file.path}."
            misses += [Miss(number, name, reason) for number, name, _ in file_rows]
    return Attachment(list(columns.values()), matches, sorted(misses))


def save(backend: Backend, collection_id: int, matches: Sequence[Match]) -> None:
    """Store the matched records. A picture's fields from other spreadsheets stay."""
    for chunk in in_chunks(matches):
        with backend.writing() as db:
            collections.by_id(db, collection_id)
            ids = [each.picture_id for each in chunk]
            query = select(records.c.picture_id, records.c.fields).where(
                records.c.picture_id.in_(ids)
            )
            old = dict(db.execute(query).all())
            merged = {each.picture_id: old.get(each.picture_id, {}) | each.fields for each in chunk}
            _replace(db, collection_id, merged)


def clear(backend: Backend, collection_id: int) -> None:
    query = select(records.c.picture_id).where(records.c.collection_id == collection_id)
    with backend.reading() as db:
        picture_ids = db.scalars(query).all()
    for ids in in_chunks(picture_ids):
        with backend.writing() as db:
            _replace(db, collection_id, {each: {} for each in ids})


def _replace(db: Connection, collection_id: int, by_id: Mapping[int, Mapping[str, str]]) -> None:
    db.execute(delete(records).where(records.c.picture_id.in_(by_id)))
    rows = [
        {"picture_id": picture_id, "collection_id": collection_id, "fields": filled}
        for picture_id, fields in by_id.items()
        if (filled := {name: value for name, value in fields.items() if value})
    ]
    insert_new(db, records, rows)
    annotations.refresh(db, pictures.c.id.in_(by_id))


def _heading(lines: Sequence[Line], names: FileNames) -> Line:
    """Return the fullest line before the first that names a file. A title may stand above it."""
    if all(len(line.cells) < 2 for line in lines):
        raise InvalidInputError(
            "The file needs a column of file names and at least one more, "
            "with commas, semicolons or tabs between them."
        )
    first = next((at for at, line in enumerate(lines) if _names_a_file(line, names)), None)
    if first is None:
        examples = ", ".join(repr(line.cells[0]) for line in lines[:3])
        raise InvalidInputError(
            f"The first column must name the files, but it has {examples}. "
            "If another column names them, move it to the front."
        )
    if not (above := lines[: min(first, _LINES_BEFORE_HEADINGS)]):
        raise InvalidInputError("The file needs a first row that names its columns.")
    counts = [sum(map(bool, line.cells[1:])) for line in above]
    return above[counts.index(max(counts))]


def _names_a_file(line: Line, names: FileNames) -> bool:
    name = line.cells[0]
    return name.lower().endswith(tuple(PICTURE_SUFFIXES)) or bool(name and names.find(name))


def _columns(heading: Line, rows: Sequence[Line]) -> dict[int, str]:
    """Return the columns' titles, by their place after the first column."""
    titles = [" ".join(cell.split()) for cell in heading.cells[1:]]
    if longer := next((row for row in rows if any(row.cells[len(titles) + 1 :])), None):
        raise InvalidInputError(
            f"Line {longer.number} has more cells than the {len(titles) + 1} headings in line "
            f"{heading.number}. A value with the separator in it needs quotation marks."
        )
    columns = {
        at: title.lower() if title.lower() in _SPECIAL else title or f"Column {at + 2}"
        for at, title in enumerate(titles)
        if title or any("".join(row.cells[at + 1 : at + 2]) for row in rows)
    }
    if not 0 < len(columns) <= _MAX_COLUMNS:
        raise InvalidInputError(f"The file needs 1 to {_MAX_COLUMNS} columns besides the first.")
    title, count = Counter(columns.values()).most_common(1)[0]
    if count > 1:
        raise InvalidInputError(f"{count} columns are named {title!r}. Give each its own name.")
    return columns
