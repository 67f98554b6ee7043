"""Tables as CSV, and a run in TREC's formats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

from lookalike.evaluation.protocol import Record
from lookalike.evaluation.report import Cell, Table
from lookalike.spreadsheets import to_csv


def tables_csv(title: str, tables: Sequence[Table], notes: Iterable[str]) -> str:
    """The tables one under another, each row starting with its table's title; then the notes."""
    rows: list[list[Cell]] = []
    for table in tables:
        rows += [[table.title, *table.columns], *([table.title, *row] for row in table.rows)]
    remarks = [title, *(f"{each.title}: {each.note}" for each in tables if each.note), *notes]
    return to_csv([*rows, *(["Note", remark] for remark in remarks)])


def trec_run(records: Iterable[Record], tag: str) -> Iterator[str]:
    """Scores fall with rank, since an SVM's order need not follow the distances."""
    for record in records:
        query = _name(record)
        yield "".join(
            f"{query} Q0 {picture} {rank} {-rank} {tag}\n"
            for rank, picture in enumerate(record["run"], 1)
        )


def trec_qrels(records: Iterable[Record], classes: Mapping[str, Sequence[int]]) -> Iterator[str]:
    for record in records:
        query = _name(record)
        if (grades := record.get("grades")) is None:
            grades = [(each, 1) for each in classes[record["label"]] if each != record["id"]]
        if any(grade for _, grade in grades):
            yield "".join(f"{query} 0 {picture} {grade}\n" for picture, grade in grades)


def _name(record: Record) -> str:
    return quote(str(record.get("query") or record["id"]))
