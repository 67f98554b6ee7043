"""This module reads CSV as spreadsheets save it, and writes CSV that they open rightly."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from lookalike.errors import InvalidInputError, TooLargeError

Readable: TypeAlias = str | os.PathLike[str] | bytes
"""A file's path, or its bytes."""
MAX_BYTES = 256 * 2**20
_FORMULA_STARTS = ("=", "+", "-", "@")
_SEPARATORS = "\t;,|"
_ROWS_SAMPLED = 200
LINES_BEFORE_HEADINGS = 30


class Line(NamedTuple):
    number: int
    """From 1, as an editor counts."""
    cells: list[str]

    def cell(self, at: int) -> str:
        """Return the cell in that column. A row may end before its empty cells."""
        return self.cells[at] if at < len(self.cells) else ""


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    return "".join(csv_pieces(rows))


def csv_pieces(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield CSV after a byte order mark, without which Excel garbles other scripts."""
    yield "\ufeff"
    remaining = iter(rows)
    while some := list(islice(remaining, 1000)):
        csv.writer(text := io.StringIO()).writerows(map(_as_text, row) for row in some)
        yield text.getvalue()


def read_bytes(file: Readable) -> bytes:
    if not isinstance(file, bytes):
        try:
            with Path(file).expanduser().open("rb") as stream:
                file = stream.read(MAX_BYTES + 1)
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"That file can't be read: {error}") from error
    if len(file) > MAX_BYTES:
        raise TooLargeError(f"The file is larger than {MAX_BYTES >> 20} MiB.")
    return file


def read_lines(text: str, separators: str = _SEPARATORS) -> list[Line]:
    """Return the rows that aren't empty, without empty columns or spaces around cells."""
    if stated := re.match(r'"?sep=(.)"?', text, re.IGNORECASE):  # Excel's hint.
        separators, text = stated[1], text[stated.end() :]
    separator = max(separators, key=lambda each: _regularity(text, each))
    reader, lines, start = _reader(text, separator, strict=True), [], 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                lines.append(Line(start, stripped))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInputError(
            f"Line {start} can't be read ({error}). Look for a stray quotation mark."
        ) from None
    indent = min(
        (next(at for at, cell in enumerate(cells) if cell) for _, cells in lines), default=0
    )
    return [Line(number, cells[indent:]) for number, cells in lines]


def squeezed(heading: str) -> str:
    """Return a heading's letters and digits, so that "File name" and "file_name" are alike."""
    return re.sub(r"[\W_]", "", heading.casefold())


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """Return how many rows split into the commonest number of cells, and that number."""
    try:
        rows = list(islice(_reader(text[:1_000_000], separator, strict=False), _ROWS_SAMPLED))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _reader(text: str, separator: str, *, strict: bool) -> Any:
    stream = io.StringIO(text, newline=None)
    return csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
