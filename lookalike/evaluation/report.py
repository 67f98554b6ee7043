"""What an evaluation finds, in a form that pages and exports can show for any protocol."""

from typing import Literal, TypeAlias

from pydantic import BaseModel

Cell: TypeAlias = str | int | float | None


class Metric(BaseModel):
    name: str
    value: float
    margin: float | None
    """Half the width of the 95% confidence interval."""
    formula: str


class Table(BaseModel):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]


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
    picture_id: int
    path: str
    label: str
    score: float


class Report(BaseModel):
    queries: int
    figures: list[Metric]
    tables: list[Table]
    charts: list[Chart]
    worst: list[WorstQuery] = []
    worst_by: str = ""
    notes: list[str] = []
