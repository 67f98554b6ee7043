"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """It starts with a byte order mark, without which Excel garbles names in other scripts."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows)
    return "\ufeff" + text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
