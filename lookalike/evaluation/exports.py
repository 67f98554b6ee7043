"""These functions write tables as CSV, and a run in TREC's formats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

from lookalike.evaluation.protocol import Trial
from lookalike.evaluation.report import Cell, Table
from lookalike.spreadsheets import to_csv


def tables_csv(title: str, tables: Sequence[Table], notes: Iterable[str]) -> str:
    """Write the tables one under another, each row led by its table's title; then the notes."""
    rows: list[list[Cell]] = []
    for table in tables:
        rows += [[table.title, *table.columns], *([table.title, *row] for row in table.rows)]
    remarks = [title, *(f"{each.title}: {each.note}" for each in tables if each.note), *notes]
    return to_csv([*rows, *(["Note", remark] for remark in remarks)])


def trec_run(trials: Iterable[Trial], tag: str) -> Iterator[str]:
    """Write a TREC run. Scores fall with rank, since an SVM's order need not follow distances."""
    for trial in trials:
        query = _name(trial)
        yield "".join(
            f"{query} Q0 {picture} {rank} {-rank} {tag}\n"
            for rank, picture in enumerate(trial["run"], 1)
        )


def trec_qrels(trials: Iterable[Trial], classes: Mapping[str, Sequence[int]]) -> Iterator[str]:
    for trial in trials:
        query = _name(trial)
        if (grades := trial.get("grades")) is None:
            grades = [(each, 1) for each in classes[trial["label"]] if each != trial["id"]]
        if any(grade for _, grade in grades):
            yield "".join(f"{query} 0 {picture} {grade}\n" for picture, grade in grades)


def _name(trial: Trial) -> str:
    return quote(str(trial.get("query") or trial["id"]))
