"""Shape search and neighbourhood re-ranking: their quality, and their time."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, table
from benchmarks.sketches import sketch_of
from lookalike.engine import Engine, Report
from lookalike.indexes import EncodedQuery
from lookalike.media import decode, encode_png
from lookalike.methods.contour.descriptor import DIMENSIONS
from lookalike.methods.features import describe, index_of
from lookalike.retrieval.pipeline import rank
from worker import running_jobs

_RUNS = {
    ("mpeg7", "MPEG-7"): ("contour", "legendre"),
    ("kimia99", "Kimia-99"): ("contour", "legendre"),
    ("wang", "Wang"): ("roi", "global"),
    ("ukbench", "UKBench"): ("roi", "global"),
}
_FIGURES = ("P@20, query counted", "mAP", "Bull's-eye")
_SKETCHES_A_CLASS = 4
_LARGE = 100_000


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, runs = workshop.engine("shapes"), {}
    for (name, _), methods in _RUNS.items():
        engine.import_path(workshop.data / name, name, methods)
    yield "contour-time", _time(workshop, engine)
    with running_jobs(engine):
        for (name, title), methods in _RUNS.items():
            for key in ((title, method, rerank) for method in methods for rerank in (False, True)):
                runs[key] = engine.evaluations.start(name, key[1], rerank=key[2]).id
        reports = {key: engine.evaluations.report(engine.jobs.wait(runs[key]).id) for key in runs}
    rows: list[list[Any]] = [
        [title, method, *(_both(reports, title, method, figure) for figure in _FIGURES)]
        for title, method, rerank in reports
        if rerank
    ]
    yield "rerank", table(["Set", "Method", *_FIGURES], rows)
    yield "halves", _halves(reports)
    yield "sketches", _sketches(workshop, engine)


def _both(reports: dict[Any, Report], title: str, method: str, figure: str) -> str:
    return " → ".join(
        f"{each.value:.3f}"
        for rerank in (False, True)
        for each in reports[title, method, rerank].figures
        if each.name == figure
    )


def _halves(reports: dict[Any, Report]) -> str:
    rows: list[list[Any]] = []
    for method in ("contour", "legendre"):
        per_class = reports["MPEG-7", method, True].tables[0]
        ordered = sorted(per_class.rows, key=lambda row: str(row[0]))
        scores = [float(row[per_class.columns.index("Bull's-eye")] or 0) for row in ordered]
        rows.append([method, fmean(scores[::2]), fmean(scores[1::2])])
    return table(["With rerank", "Classes used for tuning", "The other classes"], rows, 3)


def _sketches(workshop: Workshop, engine: Engine) -> str:
    """The sketched shape is left out of the index, so it has no say in re-ranking either."""
    random, files = np.random.default_rng(1), sorted((workshop.data / "mpeg7").glob("*/*"))
    labels = np.array([file.parent.name for file in files])
    rows: list[list[Any]] = []
    for name in ("contour", "legendre"):
        method = engine.methods[name]
        vectors = np.array([method.describe(decode(file.read_bytes())) for file in files])
        shares = []
        for gap in (0, 0.06):
            right = []
            for number in range(2, len(files), 20 // _SKETCHES_A_CLASS):
                drawn = sketch_of(decode(files[number].read_bytes()), random, gap)
                query = describe(method, decode(encode_png(np.asarray(drawn))))
                others = index_of(method, np.delete(vectors, number, axis=0))
                (first,) = rank(others, method, EncodedQuery(query[None]), 1).ids
                right.append(np.delete(labels, number)[first - 1] == labels[number])
            shares.append(fmean(right))
        rows.append([name, *shares])
    return table(["Right class first", "A closed line", "With a gap"], rows, 3)


def _time(workshop: Workshop, engine: Engine) -> str:
    random = np.random.default_rng(0)
    contour, neural = engine.methods["contour"], engine.methods["neural"]
    neural.prepare(lambda *_: None)
    real = synthetic.vectors_of(synthetic.index_of(engine, "mpeg7", "contour"))
    noise = random.integers(-40, 40, (_LARGE, DIMENSIONS), np.int16)
    vectors = {
        contour: real[random.integers(len(real), size=_LARGE)] + noise,
        neural: random.integers(-2000, 2000, (_LARGE, *neural.shape), np.int16),
    }
    indexes = {method: index_of(method, own) for method, own in vectors.items()}

    def search_with(name: str, rerank: bool) -> Any:
        method = engine.methods[name]

        def search(data: bytes) -> None:
            query = EncodedQuery(describe(method, decode(data))[None])
            rank(indexes[method], method, query, 240, rerank=rerank)

        return search

    queries = [file.read_bytes() for file in sorted((workshop.data / "mpeg7").glob("*/*"))[::35]]
    ways = search_with("contour", False), search_with("contour", True), search_with("neural", False)
    plain, reranked, theirs = medians(queries, *ways)
    columns = ["`contour`, ms", "With re-ranking, ms", "`neural`, ms", "Ratio"]
    return table(columns, [[plain, reranked, theirs, reranked / theirs]], 1)
