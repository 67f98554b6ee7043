"""These functions read ground truth: qrels or CSV, a box for each query, and objects' boxes."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lookalike import spreadsheets
from lookalike.errors import InvalidInputError
from lookalike.evaluation import headings
from lookalike.evaluation.headings import Columns
from lookalike.spreadsheets import Line

JUNK = -1
"""The grade of a picture that is taken out of the ranking before it is scored."""
EASY, HARD = 2, 1
_GRADES = {
    **dict.fromkeys(["junk", "ignore", "ignored", "unclear"], JUNK),
    **dict.fromkeys(["no", "false", "bad", "irrelevant", "not relevant", "n"], 0),
    **dict.fromkeys(["yes", "true", "ok", "hard", "relevant", "y"], HARD),
    **dict.fromkeys(["good", "easy"], EASY),
}
_QRELS_LINE = re.compile(r"(\S+)\s+(?:0|Q0|\d+)\s+(\S.*?)\s+(\S+)")


class Judgement(NamedTuple):
    line: int
    query: str
    picture: str
    grade: int


def read_judgements(text: str, is_name: Callable[[str], bool]) -> tuple[list[Judgement], str]:
    """Return the judgements, and any note on their headings, which `is_name` tells from data."""
    rows, note = _judged_columns(text, is_name)
    found = []
    for number, (query, picture, *grade) in rows:
        if not (query and picture):
            raise InvalidInputError(f"Line {number} of the judgements lacks a query or a picture.")
        found.append(Judgement(number, query, picture, _grade(grade[0], number) if grade else 1))
    if not found:
        raise InvalidInputError("The file holds no judgements.")
    return found, note


def read_boxes(text: str) -> Iterator[tuple[int, str, list[float]]]:
    """Return each line's number, query and sides."""
    lines = spreadsheets.read_lines(text, "\t;, ")
    rows, has_size = headings.of_boxes(lines) or (lines, False)
    if not rows:
        raise InvalidInputError("The file of boxes has no boxes in it.")
    for row in rows:
        yield row.number, row.cells[0], _sides(row, ["query"], has_size=has_size)


def read_objects(text: str) -> Iterator[tuple[int, str, str, list[float]]]:
    """Return each line's number, picture, class and sides."""
    leading = ["picture", "class"]
    # Without headings, corners can't be told from a corner and a size.
    if not (found := headings.of_objects(spreadsheets.read_lines(text))):
        raise InvalidInputError(f"The file of boxes lacks its headings. {_columns_note(leading)}")
    rows, has_size = found
    if not rows:
        raise InvalidInputError("The file of boxes has no boxes in it.")
    for row in rows:
        if not (row.cell(0) and row.cell(1)):
            raise InvalidInputError(f"Line {row.number} of the boxes lacks a picture or a class.")
        yield row.number, row.cell(0), row.cell(1), _sides(row, leading, has_size=has_size)


def _sides(row: Line, leading: Sequence[str], *, has_size: bool) -> list[float]:
    """Return the left, top, right and bottom, from the cells after the `leading` columns."""
    cells = row.cells[len(leading) :]
    try:
        left, top, x, y = (float(side.replace(",", ".")) for side in cells if side)
    except ValueError:
        raise InvalidInputError(
            f"Line {row.number} of the boxes needs four numbers. {_columns_note(leading)}"
        ) from None
    return [left, top, *((left + x, top + y) if has_size else (x, y))]


def _columns_note(leading: Sequence[str]) -> str:
    first = ", ".join(leading)
    return f"The columns are {first}, left, top, right, bottom, or {first}, x, y, width, height."


def _judged_columns(text: str, is_name: Callable[[str], bool]) -> Columns:
    if rows := _as_qrels(text):
        return Columns(rows)
    lines = spreadsheets.read_lines(text)
    return headings.of_judgements(lines, is_name, _is_grade) or Columns(_by_order(lines))


def _as_qrels(text: str) -> list[Line]:
    """Read the lines as TREC qrels. Nothing comes of it unless most lines have that form."""
    lines = {number: line.strip() for number, line in enumerate(text.splitlines(), 1)}
    filled = {number: line for number, line in lines.items() if line and line[0] != "#"}
    matches = {number: _QRELS_LINE.fullmatch(line) for number, line in filled.items()}
    rows = [Line(number, list(each.groups())) for number, each in matches.items() if each]
    if len(rows) <= len(filled) / 2 or any(re.search("[,;]", row.cells[2]) for row in rows):
        return []
    above = (line for number, line in filled.items() if number < rows[0].number)
    if any(line.count("\t") > 2 for line in above):  # Headings, which may give another order.
        return []
    if odd := [number for number, each in matches.items() if not each and number > rows[0].number]:
        raise InvalidInputError(f"Line {odd[0]} isn't of the form: query 0 picture grade.")
    return rows


def _by_order(lines: Sequence[Line]) -> list[Line]:
    width = max((at + 1 for _, cells in lines for at, cell in enumerate(cells) if cell), default=0)
    if width == 4 and all(line.cell(1) in {"0", "Q0"} for line in lines):
        return headings.pick(lines, [0, 2, 3])
    if width not in {2, 3}:
        raise InvalidInputError("The file needs the columns query, picture, relevance.")
    return headings.pick(lines, range(width))


def _is_grade(text: str) -> bool:
    """Return whether it is one of the usual grades, which an id or a year is not."""
    return text.lower() in _GRADES or bool(re.fullmatch(r"(-?\d|10)([.,]0+)?", text))


def _grade(text: str, line: int) -> int:
    if text.lower() in _GRADES:
        return _GRADES[text.lower()]
    if whole := re.fullmatch(r"([-+]?\d{1,3})([.,]0{1,2})?", text.replace("−", "-"), re.ASCII):
        return max(int(whole[1]), JUNK)
    raise InvalidInputError(
        f"Line {line} has the grade {text!r}. Write a whole number, or easy, hard or junk."
    )
