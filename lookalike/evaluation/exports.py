"""A report as text, CSV or LaTeX, and a run in TREC's formats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lookalike.evaluation.protocol import Record
from lookalike.evaluation.report import Cell, Report, Table
from lookalike.spreadsheets import to_csv

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # After a row's end, these would start an argument.
    | {"<": "$<$", ">": "$>$", "|": "$|$", "\n": " ", "\r": " "}
    | {"±": r"$\pm$", "÷": r"$\div$", "×": r"$\times$", "−": "$-$"}
)


def tables_of(report: Report) -> list[Table]:
    overall = Table(
        title="Overall",
        note=f"Means over {report.queries:,} queries; ± is half the 95% confidence interval.",
        columns=["Figure", "Value", "±"],
        rows=[[each.name, each.value, each.margin] for each in report.figures],
    )
    return [overall, *report.tables]


def show(cell: Cell) -> str:
    if cell is None:
        return ""
    return f"{cell:.4f}" if isinstance(cell, float) else str(cell)


def report_csv(report: Report) -> str:
    """The tables one under another, each row starting with its table's title."""
    rows: list[list[Cell]] = []
    for table in tables_of(report):
        rows += [[table.title, *table.columns], *([table.title, *row] for row in table.rows)]
    return to_csv(rows)


def report_latex(report: Report, title: str) -> str:
    """Needs no package."""
    return "\n".join(_latex_table(table, title) for table in tables_of(report))


def trec_run(records: Iterable[Record], tag: str) -> Iterator[str]:
    """Scores fall with rank, since an SVM's order need not follow the distances."""
    for record in records:
        yield "".join(
            f"{record['id']} Q0 {picture} {rank} {-rank} {tag}\n"
            for rank, picture in enumerate(record["run"], 1)
        )


def trec_qrels(records: Iterable[Record], classes: Mapping[str, Sequence[int]]) -> Iterator[str]:
    for record in records:
        query = record["id"]
        yield "".join(
            f"{query} 0 {other} 1\n" for other in classes[record["label"]] if other != query
        )


def _latex_table(table: Table, title: str) -> str:
    def line(cells: Iterable[Cell]) -> str:
        return " & ".join(show(cell).translate(_LATEX) for cell in cells) + r" \\"

    caption = f"{title}. {table.title}. {table.note}".translate(_LATEX)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        r"\hline",
        line(table.columns),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
