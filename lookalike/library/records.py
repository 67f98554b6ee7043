"""These functions attach records: the rows of a spreadsheet in which a column names the file."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from lookalike import charsets, spreadsheets
from lookalike.errors import InvalidInputError
from lookalike.library import annotations, collections, file_column
from lookalike.library.file_names import File, FileNames, zeros_note
from lookalike.library.tables import pictures, records
from lookalike.spreadsheets import Line
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_new

_MAX_COLUMNS = 500
_SPECIAL = ("title", "url")
_AFFECTED_SHOWN = 20
_EXCERPT_LENGTH = 80


class Match(NamedTuple):
    picture_id: int
    path: str
    fields: dict[str, str]
    """An empty value clears that field."""


class Miss(NamedTuple):
    line: int
    name: str
    reason: str


class AffectedCell(NamedTuple):
    line: int
    column: str
    text: str
    """An excerpt, if the cell is long."""


@dataclass(frozen=True)
class Attachment:
    """An Attachment is what a spreadsheet says of a collection's pictures."""

    columns: list[str]
    matches: list[Match] = field(repr=False)
    misses: list[Miss]
    """The rows that are left out."""
    file_column: str
    """The heading of the column that names the files."""
    encoding: str
    encoding_is_guess: bool
    affected_cells: list[AffectedCell]
    """Cells that another encoding would change. Unicode has none."""
    notes: list[str]


def read(db: Connection, collection_id: int, data: bytes, encoding: str | None) -> Attachment:
    decoded, names = charsets.decode(data, encoding), FileNames.of_collection(db, collection_id)
    with decoded.naming_the_guess():
        lines = spreadsheets.read_lines(decoded.text)
        key, heading, rows, notes = file_column.find(lines, names)
        columns = _columns(heading, rows, key)
    matches, misses, zeros = _match(rows, key, columns, names)
    return Attachment(
        list(columns.values()),
        matches,
        misses,
        file_column.title(heading, key),
        decoded.encoding,
        decoded.is_guess,
        [] if decoded.is_unicode else _affected_cells(heading, rows),
        notes + zeros,
    )


def refuse_guess(attachment: Attachment) -> None:
    """Refuse text that may be garbled, since nothing would show it once it is stored."""
    if attachment.encoding_is_guess and (cells := attachment.affected_cells[:3]):
        shown = ", ".join(f"“{each.text}” (line {each.line})" for each in cells)
        others = [each for each in ("cp1252", "cp1250", "mac-roman") if each != attachment.encoding]
        raise InvalidInputError(
            "Nothing is attached: the file isn't Unicode, so its encoding is only a guess. "
            f"As {charsets.title_of(attachment.encoding)}, it has {shown}. If that is right, "
            f"give the encoding, as in --encoding {attachment.encoding}. If not, give another, "
            f"such as {' or '.join(others[:2])}, or save the file as CSV in UTF-8."
        )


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


def _match(
    rows: Sequence[Line], key: int, columns: Mapping[int, str], names: FileNames
) -> tuple[list[Match], list[Miss], list[str]]:
    """Return the matches, the misses, and a note if any name has lost its zeros."""
    found, misses = defaultdict(list), []
    notes: list[str] = []
    for row in rows:
        exact = names.find(name := row.cell(key))
        if len(files := exact or names.find_by_number(name)) == 1:
            values = {title: row.cell(at) for at, title in columns.items()}
            found[files[0]].append((row.number, name, values))
            if not (exact or notes):
                notes.append(zeros_note(name, files[0]))
        else:
            misses.append(Miss(row.number, name, _why_missed(name, files, names)))
    matches = []
    for file, file_rows in found.items():
        (first, _, fields), (last, *_) = file_rows[0], file_rows[-1]
        if all(values == fields for *_, values in file_rows):
            matches.append(Match(file.id, file.path, fields))
        else:
            reason = f"Lines {first} and {last} disagree about {file.path}."
            misses += [Miss(number, name, reason) for number, name, _ in file_rows]
    return matches, sorted(misses), notes


def _why_missed(name: str, files: Sequence[File], names: FileNames) -> str:
    if not files:
        cause = names.why_unknown(name)
        return f"No picture has that name: {cause}." if cause else "No picture has that name."
    subject = "It" if names.find(name) else "With leading zeros, it"
    return f"{subject} fits {len(files):,} files: {', '.join(each.path for each in files[:5])}"


def _affected_cells(heading: Line, rows: Sequence[Line]) -> list[AffectedCell]:
    """Return the first cells that each show another character beyond ASCII."""
    cells, seen = [], set(map(chr, range(128)))
    for row in [heading, *rows]:
        for at, text in enumerate(row.cells):
            if new := set(text) - seen:
                start = max(min(map(text.index, new)) - _EXCERPT_LENGTH // 2, 0)
                seen.update(excerpt := text[start : start + _EXCERPT_LENGTH])
                cells.append(AffectedCell(row.number, file_column.title(heading, at), excerpt))
                if len(cells) == _AFFECTED_SHOWN:
                    return cells
    return cells


def _columns(heading: Line, rows: Sequence[Line], key: int) -> dict[int, str]:
    """Return the titles of the columns besides the file's, by their places."""
    width = len(heading.cells)
    if longer := next((row for row in rows if any(row.cells[width:])), None):
        raise InvalidInputError(
            f"Line {longer.number} has more cells than the {width} headings in line "
            f"{heading.number}. A value with the separator in it needs quotation marks."
        )
    filled = {at for row in [heading, *rows] for at, cell in enumerate(row.cells) if cell}
    titles = {at: file_column.title(heading, at) for at in sorted(filled - {key})}
    columns = {
        at: each.lower() if each.lower() in _SPECIAL else each for at, each in titles.items()
    }
    if not 0 < len(columns) <= _MAX_COLUMNS:
        raise InvalidInputError(f"The file needs 1 to {_MAX_COLUMNS} columns besides the names.")
    title, count = Counter(columns.values()).most_common(1)[0]
    if count > 1:
        raise InvalidInputError(f"{count} columns are named {title!r}. Give each its own name.")
    return columns
