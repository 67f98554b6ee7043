"""A report holds what an evaluation found, in one form for all protocols, pages and exports."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from lookalike import notebooks

Cell: TypeAlias = str | int | float | None


class Metric(BaseModel):
    name: str
    value: float
    margin: float | None
    """Half the width of the 95% confidence interval."""
    formula: str
    scores: dict[str, float] = Field({}, exclude=True, repr=False)
    """By query: its name in a query set, or else its picture's id."""


class Table(BaseModel):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]

    def to_rows(self) -> list[dict[str, Cell]]:
        """Return rows for a data frame. A column "±" is named after the one before it."""
        names = [
            f"{self.columns[at - 1]} ±" if name == "±" else name
            for at, name in enumerate(self.columns)
        ]
        return [dict(zip(names, row, strict=True)) for row in self.rows]

    def _repr_html_(self) -> str:
        return notebooks.table(
            self.title, self.note, self.columns, (map(show, row) for row in self.rows)
        )


class Chart(BaseModel):
    kind: Literal["lines", "bars", "matrix"]
    title: str
    note: str
    x_label: str
    y_label: str
    x: list[float] | list[str]
    series: dict[str, list[float]]
    """The first is the method's own, which stands for it when runs are compared."""


class WorstQuery(BaseModel):
    picture_id: int | None
    path: str
    label: str
    score: float
    crop: str | None = None
    """The part of it that was the query."""
    file: str | None = None
    """The hash of a query that is no picture of the collection."""


class Report(BaseModel):
    queries: int
    figures: list[Metric]
    tables: list[Table]
    charts: list[Chart]
    worst: list[WorstQuery] = []
    worst_by: str = ""
    notes: list[str] = []
    snapshot: str = ""
    """Names the pictures, labels and judgements that were measured."""
    run_id: int | None = None

    @property
    def every_table(self) -> list[Table]:
        overall = Table(
            title="Overall",
            note=f"Means over {self.queries:,} queries; ± is half the 95% confidence interval.",
            columns=["Figure", "Value", "±"],
            rows=[[each.name, each.value, each.margin] for each in self.figures],
        )
        return [overall, *self.tables]

    def to_rows(self) -> list[dict[str, Cell]]:
        """Return each query's scores, for a data frame."""
        queries = dict.fromkeys(query for each in self.figures for query in each.scores)
        return [
            {"query": query, **{each.name: each.scores.get(query) for each in self.figures}}
            for query in queries
        ]

    def _repr_html_(self) -> str:
        return notebooks.document((each._repr_html_() for each in self.every_table), self.notes)


def show(cell: Cell) -> str:
    if cell is None:
        return ""
    return f"{cell:.4f}" if isinstance(cell, float) else str(cell)
