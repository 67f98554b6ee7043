"""Retrieval quality, by the same evaluations that the Evaluate page runs."""

import itertools
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Workshop, table, wait_until_idle
from lookalike.engine import Engine
from lookalike.evaluation.report import Report
from lookalike.importing.jobs import starting
from lookalike.importing.wang import CLASSES
from worker import running_jobs

_SETS = {"wang": "Wang", "mpeg7": "MPEG-7", "corel5k": "Corel-5K"}


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine = workshop.engine("quality")
    methods = ["neural", "roi", "global", "legendre", "text"]
    with running_jobs(engine):
        for name in _SETS:
            starting.from_path(engine.backend, starting.Target(name, methods), workshop.data / name)
        wait_until_idle(engine)
        yield from _standard(engine, methods)
        yield from _occlusion(engine)
        yield from _feedback(engine, methods)
        yield from _invariance(engine)


def _figures(first_columns: list[str], reports: dict[tuple[str, ...], Report]) -> str:
    names = [figure.name for figure in next(iter(reports.values())).figures]
    rows: list[list[Any]] = [
        [*key, *(f"{figure.value:.3f} ± {figure.margin:.3f}" for figure in report.figures)]
        for key, report in reports.items()
    ]
    return table([*first_columns, *names], rows)


def _standard(engine: Engine, methods: list[str]) -> Iterator[tuple[str, str]]:
    reports: dict[tuple[str, ...], Report] = {
        (_SETS[name], method): engine.evaluate(name, method)
        for name, method in itertools.product(_SETS, methods)
    }
    yield "standard", _figures(["Set", "Method"], reports)
    beside = reports["Wang", "roi"].tables[-1]
    gap = sum(abs(float(row[-1] or 0)) for row in beside.rows[:-1]) / len(CLASSES)
    kept = [0, 1, 2, 4, 6, 7]
    published = table(
        [beside.columns[at] for at in kept], [[row[at] for at in kept] for row in beside.rows], 4
    )
    yield (
        "published",
        f"{published}\n\nThe mean gap from the paper's own column, per class, is {gap:.3f}.",
    )


def _occlusion(engine: Engine) -> Iterator[tuple[str, str]]:
    reports: dict[tuple[str, ...], Report] = {
        (method,): engine.evaluate("wang", method, "occlusion")
        for method in ("roi", "global", "neural")
    }
    yield "occlusion", _figures(["Method"], reports)


def _feedback(engine: Engine, methods: list[str]) -> Iterator[tuple[str, str]]:
    reports: dict[tuple[str, ...], Report] = {
        (_SETS[name], method): engine.evaluate(name, method, "feedback")
        for name, method in itertools.product(("wang", "corel5k"), methods)
    }
    yield "feedback", _figures(["Set", "Method"], reports)


def _invariance(engine: Engine) -> Iterator[tuple[str, str]]:
    report = engine.evaluate("mpeg7", "legendre", "invariance")
    yield "invariance", _figures(["Method"], {("legendre",): report})
    margins = report.tables[0]
    rows = [row[1:-1] for row in margins.rows if row[0] == "default" and row[3] in {0, 20, 40}]
    yield "margins", table(margins.columns[1:-1], rows)
