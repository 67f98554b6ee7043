"""The `invariance` protocol: can a picture's rotated, resized and shifted copies be found?"""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from lookalike.arrays import Array, Integers
from lookalike.errors import NothingToDescribeError
from lookalike.evaluation.bench import Bench
from lookalike.evaluation.protocol import Protocol, Record, figure
from lookalike.evaluation.report import Cell, Chart, Report, Table
from lookalike.evaluation.transforms import transformed
from lookalike.methods import MARGIN, Method, Options
from lookalike.pictures import Picture, decode
from lookalike.search.index import Index
from lookalike.search.ranking import Query, rank

SOURCES = 15
_COPIES = [dict.fromkeys(changes, True) for changes in ([], ["rotate"], ["resize"], ["shift"])]
_MOVED = {"rotate": True, "resize": True, "shift": True}
_CHALLENGES = {
    "Rotated, resized and shifted": _MOVED,
    "Rotated, resized, shifted and inverted": _MOVED | {"invert": True},
}
_FULL = "Full descriptor"
_TOP = 3


class Invariance(Protocol):
    name = "invariance"
    title = "Invariance"
    about = "Queries are rotated, resized and shifted copies. It needs no classes."
    default_queries = 2000
    parts_per_batch = 20

    def parts(self, bench: Bench) -> list[Any]:
        """A picture to look for in the whole collection, or options for the paper's set-up."""
        sweeps = [
            {option.name: value}
            for option in bench.method.options
            if option.changes_vector
            for value in option.sweep
        ]
        queries = bench.draw(np.arange(len(bench.ids)), self.query_limit(bench))
        return [*queries.tolist(), {}, *sweeps]

    def measure(self, bench: Bench, part: Any) -> Record | None:
        if isinstance(part, dict):
            return {"rows": list(_sweep_margins(bench, part))}
        if (data := bench.original(part)) is None:
            return None
        picture, random = decode(data), _random_for(bench, part)
        scores = dict.fromkeys(_CHALLENGES, 0.0)
        for name, changes in _CHALLENGES.items():
            with suppress(NothingToDescribeError):
                vector = bench.method.describe(transformed(picture, random, **changes))
                scores[name] = float(
                    bench.rows[part] in bench.rows[bench.ranked(part, vector, _TOP)]
                )
        return scores

    def report(self, bench: Bench, records: Sequence[Record]) -> Report:
        queries = [record for record in records if "rows" not in record]
        rows = [row for record in records for row in record.get("rows", ())]
        formula = f"The share of such copies whose source is in the top {_TOP} of the collection."
        set_up = (
            f"Up to {SOURCES} pictures, each with a rotated, a resized and a shifted copy, form a "
            "small collection in which each is a query and its copies are relevant."
        )
        table = Table(
            title="Across margins",
            note=f"{set_up} With the SVM, only the most similar count as retrieved. Times vary.",
            columns=[
                "Options",
                "Descriptor",
                "SVM",
                "Margin",
                "Retrieved",
                "Share relevant",
                "Recall",
                "ms",
            ],
            rows=rows,
        )
        curves: dict[str, list[float]] = {}
        for options, descriptor, svm, _, _, share, *_ in rows:
            if options == "default":
                curves.setdefault(f"{descriptor}, {svm} SVM", []).append(share)
        chart = Chart(
            kind="lines",
            title="Share relevant against margin",
            note=set_up,
            x_label="Margin",
            y_label="Share relevant",
            x=list(MARGIN.sweep),
            series=curves,
        )
        figures = [figure(queries, name, name, formula) for name in _CHALLENGES if queries]
        return Report(queries=len(queries), figures=figures, tables=[table], charts=[chart])


def _random_for(bench: Bench, picture: int) -> np.random.Generator:
    return np.random.default_rng([bench.setup.seed, int(bench.index.keys[bench.rows[picture]])])


def _small_collection(bench: Bench) -> Iterator[tuple[int, Picture]]:
    for source in bench.draw(np.arange(len(bench.ids)), SOURCES):
        if data := bench.original(source):
            picture, random = decode(data), _random_for(bench, source)
            for changes in _COPIES:
                yield bench.rows[source], transformed(picture, random, **changes)


def _sweep_margins(bench: Bench, options: Options) -> Iterator[list[Cell]]:
    """As in the paper, the options apply to the collection as well as to the query."""
    sources, vectors = [], []
    for source, picture in _small_collection(bench):
        with suppress(NothingToDescribeError):
            vectors.append(bench.method.describe(picture, options))
            sources.append(source)
    if not vectors:
        return
    title = ", ".join(f"{name} {value}" for name, value in options.items()) or "default"
    readings = {_FULL: bench.method, **bench.method.baselines()}
    for name, svm, margin in itertools.product(readings, (True, False), MARGIN.sweep):
        means = _retrieve(readings[name], np.stack(vectors), np.array(sources), margin, svm=svm)
        yield [title, name, "with" if svm else "without", margin, *means]


def _retrieve(
    method: Method, vectors: Array, sources: Integers, margin: int, *, svm: bool
) -> list[float]:
    """The means of: pictures retrieved, share relevant, recall, milliseconds."""
    index, scores = Index.of(vectors), []
    rank(index, method, Query(vectors[:1]), 1, two_tier=svm)  # Loading code is no part of the time.
    for row, vector in enumerate(vectors):
        started = time.perf_counter()
        ranking = rank(index, method, Query(vector[None], (row,), margin), len(index), two_tier=svm)
        seconds = time.perf_counter() - started
        relevant = sources == sources[row]
        hits = relevant[ranking.rows[: ranking.most_similar]]
        scores.append([len(hits), hits.mean(), hits.sum() / relevant.sum(), 1000 * seconds])
    return list(np.mean(scores, axis=0).tolist())
