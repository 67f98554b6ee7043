"""This module writes LaTeX tables that need no package, fit the page and suit any engine."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from anyascii import anyascii

from lookalike.evaluation.report import Table, show
from lookalike.storage.names import composed

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # After a row's end, these would start an argument.
    | {"<": "$<$", ">": "$>$", "|": "$|$"}
    | {"±": r"$\pm$", "÷": r"$\div$", "×": r"$\times$", "−": "$-$", "₂": "$_2$"}
)
_FOREIGN = re.compile("([^ -~±÷×−₂àáâäçèéêëîïñóôöøùúûüßÀÁÄÅÇÉÖØÜåæœ]+)")
# Text in another script is set as it is if the font has it, and is transliterated otherwise.
_DEFINITION = (
    r"\providecommand{\lookalikescript}[3]{\ifdefined\Umathcode"
    r"\iffontchar\font#1\relax#2\else#3\fi\else#3\fi}"
)
_CHARACTERS_A_LINE = 74
"""Digits in a small size, across the narrowest of the standard classes."""
_GAP, _NARROWEST, _WIDEST = 3, 8, 26
_LINES_A_TABLE = 30
_FLOATS_AT_ONCE = 12
_LONGEST_WORD = 12


def document(title: str, tables: Iterable[Table], notes: Iterable[str]) -> str:
    floats = [each for table in tables for each in _floats(title, table)]
    # LaTeX gives up if too many floats wait for a page.
    paged = (
        each + "\\clearpage\n" * (n % _FLOATS_AT_ONCE == 0) for n, each in enumerate(floats, 1)
    )
    remarks = (rf"{{\noindent\raggedright\small {_text(note)}\par}}" for note in notes)
    return "\n".join([_DEFINITION, *paged, *remarks, ""])


def _floats(title: str, table: Table) -> Iterator[str]:
    """Write a table as floats. One that is too large is split, with the first column in each."""
    first, *others = _columns(table)
    parts = [(group, rows) for group in _groups(first, others) for rows in _runs_of_rows(group)]
    for number, (group, rows) in enumerate(parts, 1):
        part = f" ({number} of {len(parts)})" if parts[1:] else ""
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{_text(f'{title}. {table.title}{part}. {table.note}')}}}",
            rf"\begin{{tabular}}{{{''.join(map(_format, group))}}}",
            r"\hline",
            _line(group, 0),
            r"\hline",
            *(_line(group, row) for row in rows),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
        yield "\n".join(lines) + "\n"


def _columns(table: Table) -> list[list[str]]:
    """Return the columns, each with its heading first. A margin joins the value before it."""
    columns: list[list[str]] = []
    for at, heading in enumerate(table.columns):
        cells = [heading, *(show(row[at]) for row in table.rows)]
        if heading == "±":
            pairs = zip(columns[-1][1:], cells[1:], strict=True)
            columns[-1][1:] = [
                f"{value} ± {margin}" if margin else value for value, margin in pairs
            ]
        else:
            columns.append(cells)
    return columns


def _width(column: Sequence[str]) -> int:
    words = (len(word) for word in column[0].split())
    longest = max([_NARROWEST, *(len(anyascii(cell)) for cell in column[1:]), *words])
    return min(longest + 1, _WIDEST)


def _groups(first: list[str], others: Sequence[list[str]]) -> Iterator[list[list[str]]]:
    group = [first]
    for column in others:
        if group[1:] and sum(_width(each) + _GAP for each in [*group, column]) > _CHARACTERS_A_LINE:
            yield group
            group = [first]
        group.append(column)
    yield group


def _runs_of_rows(group: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    widths, rows, used = list(map(_width, group)), list[int](), 0
    for row in range(1, len(group[0])):
        shares = (
            len(anyascii(each[row])) / width for each, width in zip(group, widths, strict=True)
        )
        height = math.ceil(1.4 * longest) if (longest := max(shares)) > 0.9 else 1
        if rows and used + height > _LINES_A_TABLE:
            yield rows
            rows, used = [], 0
        rows.append(row)
        used += height
    yield rows


def _format(column: Sequence[str]) -> str:
    return rf"p{{{_width(column) / _CHARACTERS_A_LINE:.3f}\linewidth}}"


def _line(group: Sequence[Sequence[str]], row: int) -> str:
    first, *others = (_text(column[row]) for column in group)
    cells = [rf"\raggedright {first}", *(rf"\raggedleft {each}" for each in others)]
    return " & ".join(cells) + r"\tabularnewline"


def _text(text: str) -> str:
    words = "".join(char if char.isprintable() else " " for char in composed(text)).split()
    return " ".join(
        r"\allowbreak{}".join(map(_escaped, word))
        if len(anyascii(word)) > _LONGEST_WORD
        else _escaped(word)
        for word in words
    )


def _escaped(word: str) -> str:
    return "".join(
        rf"\lookalikescript{{{max(map(ord, run))}}}{{{run}}}{{{anyascii(run).translate(_ESCAPES)}}}"
        if at % 2
        else run.translate(_ESCAPES)
        for at, run in enumerate(_FOREIGN.split(word))
    )
