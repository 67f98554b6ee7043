"""These functions find the columns of ground truth, by their headings or else by their order."""

import re
from collections.abc import Callable, Iterable, Sequence
from string import digits
from typing import NamedTuple

from lookalike.errors import InvalidInputError
from lookalike.library.file_column import FILE_WORDS
from lookalike.library.file_names import has_picture_suffix
from lookalike.spreadsheets import LINES_BEFORE_HEADINGS, Line, squeezed

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_ID = "id|no|nr|num|number|index|idx"
_FILLER = f"(?:(?:{FILE_WORDS}|name|{_ID})s?){{0,3}}"


def _heading(words: str) -> re.Pattern[str]:
    return re.compile(f"{_FILLER}(?:{words})(?:e?s)?{_FILLER}")


_QUERY = _heading("query|queries|q|qry|topic|probe|anchor|search|input|anfrage|requ[eê]te|consulta")
_RESULT = _heading(
    "doc|document|result|corpus|gallery|candidate|retrieved|database|db|reference|ref|target"
    "|answer|hit|item|expected|treffer"
)
_FILE = _heading(f"{FILE_WORDS}|name")
_GRADE = _heading(
    "(?:rel|relevance|relevancy|relevanz|pertinence|relevancia|grade|score|judge?ment|label"
    "|rating|gain|similarity|verdict)(?:grade|score|level|label|judge?ment)?"
)
_RESULT_OR_GRADE = _heading("(?:is)?(?:relevant|match|matching|similar|positive|correct|same)")
_CLASS = re.compile(f"(?:object)?(?:class|category|label|klasse|classe|clase)(?:name|{_ID})?")
_OBJECT = re.compile("object(?:name|type)?|type|kind|tag")
_REMARK = re.compile(
    f"(?:row|line|pair)?(?:{_ID})|row|unnamed0|q0|iter|iteration|rank|order|position|distance"
    "|(?:note|comment|remark)s?|description|title|date|year|assessor|annotator|judge"
)
_SIDES = [
    ("left", "top", "right", "bottom"),
    ("xmin|minx", "ymin|miny", "xmax|maxx", "ymax|maxy"),
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
]
_CORNER_AND_SIZE = ("x|left|xmin|x0|x1", "y|top|ymin|y0|y1", "w|width", "h|height")


class Columns(NamedTuple):
    rows: list[Line]
    """With only the wanted cells, in the wanted order."""
    note: str = ""
    """How columns were read whose headings left it open."""


def of_judgements(
    lines: Sequence[Line], is_name: Callable[[str], bool], is_grade: Callable[[str], bool]
) -> Columns | None:
    """Return the query, the picture and any grade, or None if no line has headings."""
    if (heading := _heading_line(lines, lambda cell: is_name(cell) or is_grade(cell))) is None:
        return None
    rows = _rows_below(heading, lines)
    filled = sorted({at for row in [heading, *rows] for at, cell in enumerate(row.cells) if cell})
    # A column without a heading, in front of the others, numbers the rows.
    free = {at: squeezed(heading.cell(at)) for at in filled if at or heading.cell(at)}
    query, grade = _take(free, _QUERY), _take(free, _GRADE)
    free = {at: each for at, each in free.items() if not _REMARK.fullmatch(each)}
    picture = _take(free, _RESULT, *([] if query is None else [_FILE, _RESULT_OR_GRADE]))
    is_plain = None not in {query, picture}
    query = _take(free, _FILE, None) if query is None and picture is not None else query
    query = _take(free, None) if query is None else query
    picture = _take(free, None) if picture is None else picture
    if query is None or picture is None:
        missing = "query" if query is None else "picture"
        raise InvalidInputError(f"Line {heading.number} has no heading {missing!r}.")
    grade = _take(free, _RESULT_OR_GRADE) if grade is None else grade
    if grade is None and (left := _left_over(heading, free, [query, picture])):
        # To ignore grades would spoil the figures, and so would to take another column for them.
        grades = [at for at in left if all(is_grade(row.cell(at)) for row in rows)]
        if len(grades) != 1:
            raise InvalidInputError(
                f"Line {heading.number} has no heading 'relevance'. Give it to the column of "
                "grades, or delete all columns but the query's and the picture's."
            )
        grade, is_plain = grades[0], False
    places = [query, picture, *([] if grade is None else [grade])]
    roles = zip(places, ("query", "picture", "grade"), strict=False)
    read = ", ".join(f"{heading.cell(at) or at + 1!r} is the {role}" for at, role in roles)
    note = f"Of the columns in line {heading.number} of the judgements, {read}."
    return Columns(pick(rows, places), "" if is_plain else note)


def of_boxes(lines: Sequence[Line]) -> tuple[list[Line], bool] | None:
    """Return the query and four numbers, and whether the last two are the box's size.

    None means that no line has headings.
    """
    return _before_sides(lines, lambda free: [_take(free, _QUERY, _FILE, None)])


def of_objects(lines: Sequence[Line]) -> tuple[list[Line], bool] | None:
    """Return what `of_boxes` does, with a picture and a class in place of the query."""

    def picture_and_class(free: dict[int, str]) -> list[int | None]:
        label = _take(free, _CLASS, _OBJECT)
        picture = _take(free, _FILE, _QUERY)
        return [picture, _take(free, re.compile("name")) if label is None else label]

    return _before_sides(lines, picture_and_class)


def _before_sides(
    lines: Sequence[Line], take_others: Callable[[dict[int, str]], list[int | None]]
) -> tuple[list[Line], bool] | None:
    """Return the columns that `take_others` finds, followed by the four of a box."""
    for heading in lines[:LINES_BEFORE_HEADINGS]:
        for sides in [*_SIDES, _CORNER_AND_SIZE]:
            free = {at: squeezed(cell) for at, cell in enumerate(heading.cells) if cell}
            found = [_take(free, re.compile(f"(?:b?box|crop)?(?:{each})(?:px)?")) for each in sides]
            found = [*take_others(free), *found]
            if len(places := [at for at in found if at is not None]) == len(found):
                return pick(_rows_below(heading, lines), places), sides == _CORNER_AND_SIZE
    return None


def pick(rows: Iterable[Line], places: Sequence[int]) -> list[Line]:
    return [Line(row.number, [row.cell(at) for at in places]) for row in rows]


def _heading_line(lines: Sequence[Line], is_data: Callable[[str], bool]) -> Line | None:
    """Return the likeliest of the lines above the first judgement."""
    candidates = []
    for line in lines[:LINES_BEFORE_HEADINGS]:
        cells = [cell for cell in line.cells if cell]
        unknown = [cell for cell in cells if not _is_known(cell)]
        known = len(cells) - len(unknown)
        values = sum(bool(_NUMBER.fullmatch(each)) or has_picture_suffix(each) for each in unknown)
        data = max(values, sum(map(is_data, unknown)))
        if len(cells) > 1 and (not data or (known > 1 and not values)):
            candidates.append(((known, len(cells), line.number), line))
        elif data > 1 or (data and candidates and max(candidates)[0][0] > 1):
            break
    return max(candidates)[1] if candidates else None


def _is_known(cell: str) -> bool:
    forms = (_QUERY, _RESULT, _FILE, _GRADE, _RESULT_OR_GRADE, _REMARK)
    return any(form.fullmatch(squeezed(cell)) for form in forms)


def _rows_below(heading: Line, lines: Sequence[Line]) -> list[Line]:
    return [row for row in lines if row.number > heading.number and row.cells != heading.cells]


def _take(free: dict[int, str], *forms: re.Pattern[str] | None) -> int | None:
    """Remove and return the column that fits the earliest form. None fits any column."""
    for form in forms:
        if fitting := [at for at, each in free.items() if form is None or form.fullmatch(each)]:
            # "Query image" names a file more surely than "query id" beside it.
            named = (at for at in fitting if form is None or not re.search(f"({_ID})$", free[at]))
            del free[place := next(named, fitting[0])]
            return place
    return None


def _left_over(heading: Line, free: dict[int, str], used: Sequence[int]) -> list[int]:
    """Return the columns whose headings say nothing, and refuse "match 2" beside "match 1"."""
    stems = {squeezed(heading.cell(at)).rstrip(digits) for at in used}
    if any(each.rstrip(digits) in stems for each in free.values()):
        raise InvalidInputError(
            f"Line {heading.number} has several columns of pictures. Give each picture its own row."
        )
    return [at for at, each in free.items() if not _is_known(each)]
