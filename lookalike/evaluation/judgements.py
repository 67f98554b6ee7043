"""These functions read ground truth: TREC qrels or CSV, and a box for each query."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lookalike import spreadsheets
from lookalike.errors import InvalidInputError
from lookalike.spreadsheets import Line

JUNK = -1
"""The grade of a picture that is taken out of the ranking before it is scored."""
EASY, HARD = 2, 1
_GRADES = {
    **dict.fromkeys(["junk", "ignore", "ignored", "unclear"], JUNK),
    **dict.fromkeys(["no", "false", "bad", "irrelevant"], 0),
    **dict.fromkeys(["yes", "true", "ok", "hard", "relevant"], HARD),
    **dict.fromkeys(["good", "easy"], EASY),
}
_QUERY = "query|qid|topic"
_JUDGEMENT_HEADINGS = {
    "query": _QUERY,
    "picture": "picture|image|doc|file|path|result|photo|corpus",
    "relevance": "rel|grade|score|judge?ment|label|rating",
}
_BOX_HEADINGS = {
    "query": f"{_QUERY}|file|image|name",
    "left": "left|x ?1|x ?min",
    "top": "top|y ?1|y ?min",
    "right": "right|x ?2|x ?max",
    "bottom": "bottom|y ?2|y ?max",
}
_QRELS_LINE = re.compile(r"(\S+)\s+(?:0|Q0|\d+)\s+(\S.*?)\s+(\S+)")
_LINES_BEFORE_HEADINGS = 30


class Judgement(NamedTuple):
    line: int
    query: str
    picture: str
    grade: int


def read_judgements(data: bytes) -> list[Judgement]:
    text = spreadsheets.decode(data)
    rows = _as_qrels(text) or _columns(spreadsheets.read_lines(text), _JUDGEMENT_HEADINGS, 2)
    found = []
    for number, (query, picture, *grade) in rows:
        if not (query and picture):
            raise InvalidInputError(f"Line {number} of the judgements lacks a query or a picture.")
        found.append(Judgement(number, query, picture, _grade(grade[0], number) if grade else 1))
    if not found:
        raise InvalidInputError("The file holds no judgements.")
    return found


def read_boxes(data: bytes) -> Iterator[tuple[int, str, list[float]]]:
    """Return each line's number, query and sides."""
    lines = spreadsheets.read_lines(spreadsheets.decode(data), "\t;, ")
    for number, (query, *sides) in _columns(lines, _BOX_HEADINGS, len(_BOX_HEADINGS)):
        try:
            yield number, query, [float(side.replace(",", ".")) for side in sides]
        except ValueError:
            raise InvalidInputError(f"Line {number} of the boxes needs four numbers.") from None


def _as_qrels(text: str) -> list[Line]:
    """Read the lines as TREC qrels. Nothing comes of it unless most lines have that form."""
    lines = {number: line.strip() for number, line in enumerate(text.splitlines(), 1)}
    filled = {number: line for number, line in lines.items() if line and line[0] != "#"}
    matches = {number: _QRELS_LINE.fullmatch(line) for number, line in filled.items()}
    rows = [Line(number, list(each.groups())) for number, each in matches.items() if each]
    if len(rows) <= len(filled) / 2 or any(re.search("[,;]", row.cells[2]) for row in rows):
        return []
    if odd := [number for number, each in matches.items() if not each and number > rows[0].number]:
        raise InvalidInputError(f"Line {odd[0]} isn't of the form: query 0 picture grade.")
    return rows


def _columns(lines: Sequence[Line], headings: Mapping[str, str], needed: int) -> list[Line]:
    """Return the wanted columns, by their headings, or by their order if there are none."""
    for at, line in enumerate(lines[:_LINES_BEFORE_HEADINGS]):
        if len(places := _places(line, headings)) >= needed:
            rows = [row for row in lines[at + 1 :] if row.cells != line.cells]
            if len(places) < min(len(headings), sum(map(bool, line.cells))):
                missing = list(headings)[-1]
                raise InvalidInputError(f"Line {line.number} has no heading {missing!r}.")
            return [Line(n, ["".join(cells[p : p + 1]) for p in places]) for n, cells in rows]
        if len(places) == 1 and re.fullmatch(_QUERY, line.cells[0], re.IGNORECASE):
            raise InvalidInputError(f"Line {line.number} has no heading {list(headings)[1]!r}.")
    width = max((at + 1 for _, cells in lines for at, cell in enumerate(cells) if cell), default=0)
    is_qrels = (width, len(headings)) == (4, 3) and all(
        each.cells[1:2] in (["0"], ["Q0"]) for each in lines
    )
    if not is_qrels and not needed <= width <= len(headings):
        raise InvalidInputError(f"The file needs the columns {', '.join(headings)}.")
    wanted = [0, 2, 3] if is_qrels else range(width)
    return [Line(n, ["".join(cells[p : p + 1]) for p in wanted]) for n, cells in lines]


def _places(line: Line, headings: Mapping[str, str]) -> list[int]:
    places: list[int] = []
    for words in headings.values():
        form = rf"({words})(evance|evant|ument)?[ _-]?(id|no|name|path|file|image|picture)?"
        fitting = (
            at for at, cell in enumerate(line.cells) if re.fullmatch(form, cell, re.IGNORECASE)
        )
        if (place := next((at for at in fitting if at not in places), None)) is None:
            break
        places.append(place)
    return places


def _grade(text: str, line: int) -> int:
    if text.lower() in _GRADES:
        return _GRADES[text.lower()]
    if whole := re.fullmatch(r"([-+]?\d{1,3})([.,]0{1,2})?", text.replace("−", "-"), re.ASCII):
        return max(int(whole[1]), JUNK)
    raise InvalidInputError(
        f"Line {line} has the grade {text!r}. Write a whole number, or easy, hard or junk."
    )
