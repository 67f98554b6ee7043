"""This module sets runs side by side, and tests whether their differences are real."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from lookalike import notebooks
from lookalike.evaluation import PROTOCOLS, charts
from lookalike.evaluation.dataset import Setup
from lookalike.evaluation.metrics import confidence_half_width
from lookalike.evaluation.report import Cell, Chart, Metric, Report, Table

_WINS_LISTED = 10
_TIE = 1e-12


@dataclass(frozen=True)
class Run:
    id: int
    collection: str
    setup: Setup
    report: Report

    @property
    def name(self) -> str:
        return f"{self.setup.title} (run {self.id})"


class Win(BaseModel):
    query: str
    picture_id: int | None
    by: float


class Difference(BaseModel):
    """A Difference is the first run minus the second, over the queries that both have."""

    figure: str
    first: str
    second: str
    queries: int
    mean: float
    low: float
    high: float
    """With `low`, the 95% confidence interval."""
    p: float
    """Of a two-sided paired t-test."""
    p_corrected: float
    """By Holm's method, over all pairs of runs for this figure."""
    wins: int
    ties: int
    losses: int
    largest_wins: list[Win]
    largest_losses: list[Win]


class Comparison(BaseModel):
    differences: list[Difference]
    tables: list[Table]
    charts: list[Chart]
    notes: list[str]
    per_query: Table

    @property
    def every_table(self) -> list[Table]:
        return self.tables

    def to_rows(self) -> list[dict[str, Cell]]:
        """Return each difference, for a data frame."""
        return [
            each.model_dump(exclude={"largest_wins", "largest_losses"}) for each in self.differences
        ]

    def _repr_html_(self) -> str:
        return notebooks.document((each._repr_html_() for each in self.tables), self.notes)


def compare(runs: Sequence[Run], paths: Mapping[str, str]) -> Comparison:
    """Compare the runs. `paths` has the path of each query that is a picture's id."""
    figures = {run.id: {each.name: each for each in run.report.figures} for run in runs}
    names = list(dict.fromkeys(name for of_run in figures.values() for name in of_run))
    pairs, notes = [], []
    for one, other in itertools.combinations(runs, 2):
        if reason := _why_not_paired(one, other):
            notes.append(f"{one.name} and {other.name} can't be compared query by query: {reason}.")
        else:
            pairs.append((one, other))
    differences: list[Difference] = []
    for name in names:
        both = [(a, b) for a, b in pairs if name in figures[a.id] and name in figures[b.id]]
        found = (
            _difference(a.name, figures[a.id][name], b.name, figures[b.id][name], paths)
            for a, b in both
        )
        differences += _corrected(list(filter(None, found)))
    if any(one.report.queries != other.report.queries for one, other in pairs):
        notes.append(
            "The runs have different numbers of queries. A difference is over those that both have."
        )
    notes += [
        f"{run.name}: {note}"
        for run in runs
        for note in run.report.notes
        if run.report.snapshot not in note or not run.report.snapshot
    ]
    means = Table(
        title="Figures",
        note="Each run's means over its own queries; ± is half the 95% confidence interval.",
        columns=["Figure", *(text for run in runs for text in (run.name, "±"))],
        rows=[
            [name, *(cell for run in runs for cell in _cells(figures[run.id].get(name)))]
            for name in names
        ],
    )
    return Comparison(
        differences=differences,
        tables=[_setups(runs), means, *([_tests(differences)] if differences else [])],
        charts=charts.side_by_side({run.name: run.report for run in runs}),
        notes=notes,
        per_query=Table(
            title="Per query",
            note="",
            columns=["Run", "Figure", "Query", "Score"],
            rows=[
                [run.name, each.name, paths.get(query, query), score]
                for run in runs
                for each in run.report.figures
                for query, score in each.scores.items()
            ],
        ),
    )


def _why_not_paired(one: Run, other: Run) -> str | None:
    ours, theirs = one.setup, other.setup
    is_random = PROTOCOLS[ours.protocol].is_random
    has_same_protocol = (ours.protocol, ours.convention) == (theirs.protocol, theirs.convention)
    has_same_draws = (ours.seed, ours.k) == (theirs.seed, theirs.k)
    snapshots = {one.report.snapshot, other.report.snapshot}
    reasons = {
        "an earlier release made one of them": "" in snapshots,
        "their protocols differ": not has_same_protocol,
        "they are of different collections": one.collection != other.collection,
        "the pictures, labels or judgements changed between them": len(snapshots) > 1,
        "their seeds or their k differ": is_random and not has_same_draws,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _difference(
    first: str, ours: Metric, second: str, theirs: Metric, paths: Mapping[str, str]
) -> Difference | None:
    from scipy.special import stdtr  # noqa: PLC0415  (slow to import, seldom needed)

    queries = [query for query in ours.scores if query in theirs.scores]
    gaps = np.array([ours.scores[query] - theirs.scores[query] for query in queries])
    if (margin := confidence_half_width(gaps.tolist())) is None:
        return None
    gaps[abs(gaps) < _TIE] = 0
    mean, error = float(gaps.mean()), gaps.std(ddof=1) / np.sqrt(len(gaps))
    p = float(2 * stdtr(len(gaps) - 1, -abs(mean) / error)) if error else float(not mean)

    def largest(sign: int) -> list[Win]:
        best = [
            at
            for at in np.argsort(-sign * gaps, kind="stable")[:_WINS_LISTED]
            if sign * gaps[at] > 0
        ]
        return [
            Win(
                query=paths.get(query, query),
                picture_id=int(query) if query in paths else None,
                by=abs(gap),
            )
            for query, gap in ((queries[at], gaps[at]) for at in best)
        ]

    return Difference(
        figure=ours.name,
        first=first,
        second=second,
        queries=len(gaps),
        mean=mean,
        low=mean - margin,
        high=mean + margin,
        p=p,
        p_corrected=p,
        wins=(gaps > 0).sum(),
        ties=(gaps == 0).sum(),
        losses=(gaps < 0).sum(),
        largest_wins=largest(1),
        largest_losses=largest(-1),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(stepped.clip(max=1)[order.argsort()].tolist())


def _corrected(family: list[Difference]) -> list[Difference]:
    corrected = zip(family, holm([each.p for each in family]), strict=True)
    return [each.model_copy(update={"p_corrected": p}) for each, p in corrected]


def _cells(figure: Metric | None) -> tuple[Cell, Cell]:
    return (figure.value, figure.margin) if figure else (None, None)


def _setups(runs: Sequence[Run]) -> Table:
    return Table(
        title="Runs",
        note="",
        columns=["Run", "Collection", "Protocol", "Snapshot", "Queries", "k", "Seed"],
        rows=[
            [
                run.name,
                run.collection,
                run.setup.protocol,
                run.report.snapshot,
                run.report.queries,
                run.setup.k,
                run.setup.seed,
            ]
            for run in runs
        ],
    )


def _tests(differences: Sequence[Difference]) -> Table:
    return Table(
        title="Paired differences",
        note=(
            "The first run minus the second; ± is half the 95% confidence interval. p is of a "
            "two-sided paired t-test, and Holm's is corrected for all pairs of runs in that figure."
        ),
        columns=[
            "Figure: first − second",
            "Difference",
            "±",
            "p",
            "Holm's p",
            "Wins",
            "Ties",
            "Losses",
        ],
        rows=[
            [
                f"{each.figure}: {each.first} − {each.second}",
                each.mean,
                each.high - each.mean,
                *(f"{p:.2g}" for p in (each.p, each.p_corrected)),
                each.wins,
                each.ties,
                each.losses,
            ]
            for each in differences
        ],
    )
