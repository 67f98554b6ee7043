"""This module finds a spreadsheet's headings, and the column that names the files."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from lookalike.errors import InvalidInputError
from lookalike.library.file_names import FileNames, has_picture_suffix
from lookalike.spreadsheets import LINES_BEFORE_HEADINGS, Line, squeezed

FILE_WORDS = (
    "file|path|image|img|picture|pic|photo|photograph|scan"
    "|datei|bild|foto|fichier|archivo|imagen|immagine|arquivo|bestand|plik"
)
"""This pattern matches the words by which a heading speaks of a picture's file."""
_FILE_HEADING = re.compile(rf"(source|original|full|relative)?({FILE_WORDS}){{1,3}}(name)?")
_NUMBER_HEADING = re.compile(rf"{_FILE_HEADING.pattern}(id|no|nr|number)")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_MAX_SEARCHED = 501


class Layout(NamedTuple):
    key: int
    """The place of the column that names the files."""
    heading: Line
    rows: list[Line]
    notes: list[str]


def find(lines: Sequence[Line], names: FileNames) -> Layout:
    """Return the layout. The first column names the files, unless another plainly does."""
    if (width := max((len(line.cells) for line in lines), default=0)) < 2:
        raise InvalidInputError(
            "The file needs a column of file names and at least one more, "
            "with commas, semicolons or tabs between them."
        )
    if len(lines) < 2:
        raise InvalidInputError("The file needs a row of headings, and rows below it.")
    first, *others = (_Column(at, lines, names) for at in range(min(width, _MAX_SEARCHED)))
    chosen, notes = _choose(first, others)
    if chosen is None:
        cells = (cell for line in lines[:LINES_BEFORE_HEADINGS] for cell in line.cells)
        causes = (f" As for {cell!r}, {why}." for cell in cells if (why := names.why_unknown(cell)))
        raise InvalidInputError(
            "No column names pictures of this collection. "
            f"The first has {', '.join(repr(line.cells[0]) for line in lines[:3])}. "
            f"If another names them, give it the heading 'file'.{next(causes, '')}"
        )
    if chosen.heading is None:
        raise InvalidInputError("The file needs a first row that names its columns.")
    return Layout(chosen.at, chosen.heading, chosen.rows, notes)


def title(heading: Line, at: int) -> str:
    return " ".join(heading.cell(at).split()) or f"Column {at + 1}"


class _Column:
    """A _Column reads the sheet as if it were the one that names the files."""

    def __init__(self, at: int, lines: Sequence[Line], names: FileNames) -> None:
        self.at, self._lines, self._names = at, lines, names

    @cached_property
    def heading(self) -> Line | None:
        """Return the fullest line before the first that names a file. Titles may stand above."""
        top = self._lines[:LINES_BEFORE_HEADINGS]
        start = next((at for at in range(len(top)) if self._starts_the_rows(at)), len(top))

        def likelihood(line: Line) -> tuple[bool, int]:
            others = sum(map(bool, line.cells)) - bool(cell := line.cell(self.at))
            return others > 0 and _is_heading(cell), others

        return max(top[:start], key=likelihood, default=None)

    @cached_property
    def rows(self) -> list[Line]:
        number, cells = self.heading or (0, [])
        return [line for line in self._lines if line.number > number and line.cells != cells]

    @cached_property
    def cells(self) -> list[str]:
        return [cell for row in self.rows if (cell := row.cell(self.at))]

    @property
    def title(self) -> str:
        return title(self.heading or Line(0, []), self.at)

    @property
    def heading_rank(self) -> int:
        """Return 2 for a heading such as "file", 1 for one such as "image id", and else 0."""
        return 2 if _FILE_HEADING.fullmatch(squeezed(self.title)) else int(_is_heading(self.title))

    @cached_property
    def fits(self) -> int:
        """Return how many different cells name a picture as they stand."""
        return sum(bool(self._names.find(cell)) for cell in set(self.cells))

    @cached_property
    def fits_as_numbers(self) -> bool:
        return any(map(self._names.find_by_number, self.cells))

    @cached_property
    def has_suffixes(self) -> bool:
        return any(map(has_picture_suffix, self.cells))

    @cached_property
    def is_numeric(self) -> bool:
        return all(map(_NUMBER.fullmatch, self.cells))

    @property
    def counts_rows(self) -> bool:
        numbers = [int(cell) for cell in self.cells if cell.isdecimal() and len(cell) < 10]
        return list(map(str, numbers)) == self.cells and all(
            after == before + 1 for before, after in pairwise(numbers)
        )

    @property
    def is_about_files(self) -> bool:
        return self.heading_rank == 2 or self.has_suffixes

    @property
    def is_candidate(self) -> bool:
        """Return whether it names pictures on purpose. A price or a title may fit one by chance."""
        if self.heading_rank or self.has_suffixes:
            return bool(self.fits or self.fits_as_numbers)
        is_padded = self.is_numeric and any(re.match(r"0\d", cell) for cell in self.cells)
        return (is_padded or not self.is_numeric) and self.fits * 2 > len(set(self.cells))

    def differs_from(self, other: "_Column") -> bool:
        find = self._names.find
        pairs = ((find(row.cell(self.at)), find(row.cell(other.at))) for row in self.rows)
        return any(len(one) == len(two) == 1 and one != two for one, two in pairs)

    def _starts_the_rows(self, at: int) -> bool:
        if has_picture_suffix(cell := self._lines[at].cell(self.at)):
            return True
        if _is_heading(cell) or cell not in self._names:
            return False
        # A picture may have the name of a heading, such as title.jpg.
        return at > 0 or not any(map(self._heads_names, range(len(self._lines[0].cells))))

    def _heads_names(self, at: int) -> bool:
        """Return whether the first line's cell in that column is plainly above files' names."""
        top, *below = (line.cell(at) for line in self._lines[:4])
        if _is_heading(top):
            return any(cell in self._names for cell in below)
        return not has_picture_suffix(top) and any(map(has_picture_suffix, below))


def _choose(first: _Column, others: Sequence[_Column]) -> tuple[_Column | None, list[str]]:
    if first.is_about_files and (first.fits or first.fits_as_numbers):
        return first, []
    rivals = [each for each in others if each.is_candidate]
    if first.is_about_files or first.fits or first.fits_as_numbers:
        rivals = [each for each in rivals if each.heading_rank or each.has_suffixes]
    rivals.sort(key=lambda each: (each.heading_rank, each.has_suffixes, each.fits), reverse=True)
    if first.fits:
        return _first_or_rival(first, rivals or [each for each in others if each.has_suffixes])
    if rivals:
        best, *rest = rivals
        for each in rest:
            is_equal = (each.heading_rank, each.has_suffixes) == (
                best.heading_rank,
                best.has_suffixes,
            )
            if is_equal and best.differs_from(each):
                raise _ambiguous(best, each)
        return best, []
    # The rows of a column that fits nothing are listed as misses, which says more than a refusal.
    unfitting = (each for each in [first, *others] if each.is_about_files and not each.is_numeric)
    return next(unfitting, first if first.fits_as_numbers or first.is_about_files else None), []


def _first_or_rival(first: _Column, rivals: Sequence[_Column]) -> tuple[_Column, list[str]]:
    """Choose between a first column of bare names, which may be mere ids, and the others."""
    if not rivals:
        return first, []
    rival = rivals[0]
    is_headed = rival.heading_rank > first.heading_rank and rival.is_candidate
    if is_headed and (rival.fits >= first.fits or (first.is_numeric and rival.has_suffixes)):
        return rival, []
    if rival.fits and not first.differs_from(rival):
        return first, []
    if rival.fits and first.counts_rows:
        raise _ambiguous(first, rival)
    return first, [
        f"The column {first.title!r} names the files. If {rival.title!r} should, "
        "move it to the front."
    ]


def _ambiguous(one: _Column, other: _Column) -> InvalidInputError:
    return InvalidInputError(
        f"The columns {one.title!r} and {other.title!r} name different pictures. "
        "Move the one that the rows describe to the front, with the heading 'file'."
    )


def _is_heading(cell: str) -> bool:
    return any(form.fullmatch(squeezed(cell)) for form in (_FILE_HEADING, _NUMBER_HEADING))
