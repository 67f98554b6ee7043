"""The `invariance` protocol tests whether rotated, resized and shifted copies are found."""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from lookalike.arrays import Integers
from lookalike.errors import NothingToDescribeError
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import EvaluationProtocol, Trial, metric
from lookalike.evaluation.report import Cell, Chart, Report, Table
from lookalike.evaluation.transforms import transformed
from lookalike.indexes import EncodedQuery, FeatureBatch
from lookalike.media import decode
from lookalike.methods import Locates, Method, Options, Reranker
from lookalike.methods.features import describe, describe_query, index_of
from lookalike.methods.legendre.rerankers import MARGIN, OTHERS, Margin, SvmTier
from lookalike.pictures import WHOLE
from lookalike.retrieval.pipeline import rank

SOURCES = 15
_COPIES = [dict.fromkeys(changes, True) for changes in ([], ["rotate"], ["resize"], ["shift"])]
_MOVED = {"rotate": True, "resize": True, "shift": True}
_CHALLENGES = {
    "Rotated, resized and shifted": _MOVED,
    "Rotated, resized, shifted and inverted": _MOVED | {"invert": True},
}
_FULL = "Full descriptor"
_TOP = 3


class Invariance(EvaluationProtocol):
    name = "invariance"
    edits_queries = True
    title = "Invariance"
    about = "Queries are rotated, resized and shifted copies. It needs no classes."
    default_queries = 2000
    parts_per_batch = 20

    def parts(self, dataset: Dataset) -> list[Any]:
        """List the pictures to look for in the collection, then options for the paper's set-up."""
        sweeps = [
            {option.name: value}
            for option in dataset.method.options
            if option.changes_vector
            for value in option.sweep
        ]
        queries = dataset.sample(np.arange(len(dataset.ids)), self.query_limit(dataset))
        return [*queries.tolist(), {}, *sweeps]

    def measure(self, dataset: Dataset, part: Any) -> Trial:
        if isinstance(part, dict):
            return {"rows": list(_sweep_margins(dataset, part))}
        picture, random = dataset.decode(dataset.original(part)), dataset.random_for(part)
        scores = dict.fromkeys(_CHALLENGES, 0.0)
        for name, changes in _CHALLENGES.items():
            with suppress(NothingToDescribeError):
                query = dataset.prepare(transformed(picture, random, **changes))
                found = dataset.contents[dataset.ranked(query, _TOP)]
                scores[name] = float(dataset.contents[part] in found)
        return {"id": int(dataset.ids[part]), **scores}

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        queries = [trial for trial in trials if "rows" not in trial]
        rows = [row for trial in trials for row in trial.get("rows", ())]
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
        figures = [metric(queries, name, name, formula) for name in _CHALLENGES if queries]
        return Report(queries=len(queries), figures=figures, tables=[table], charts=[chart])


def _small_collection(dataset: Dataset) -> Iterator[tuple[int, bytes]]:
    for source in dataset.sample(np.arange(len(dataset.ids)), SOURCES):
        picture, random = dataset.decode(dataset.original(source)), dataset.random_for(source)
        for changes in _COPIES:
            yield dataset.contents[source], transformed(picture, random, **changes)


def _sweep_margins(dataset: Dataset, options: Options) -> Iterator[list[Cell]]:
    """Yield a row for each margin. As in the paper, the options apply to the collection too."""
    method, sources, vectors, queries = dataset.method, [], [], []
    for source, file in _small_collection(dataset):
        with suppress(NothingToDescribeError):
            vector = query = describe(method, dataset.decode(file), options)
            if isinstance(method, Locates):  # Only its queries are described unlike pictures.
                query = describe_query(method, partial(decode, file), WHOLE, options)
            vectors.append(vector)
            queries.append(query)
            sources.append(source)
    if not vectors:
        return
    title = ", ".join(f"{name} {value}" for name, value in options.items()) or "default"
    readings = {_FULL: dataset.method, **dataset.method.baselines()}
    for name, svm, margin in itertools.product(readings, (True, False), MARGIN.sweep):
        means = _retrieve(readings[name], vectors, queries, np.array(sources), margin, svm=svm)
        yield [title, name, "with" if svm else "without", margin, *means]


def _retrieve(
    method: Method,
    vectors: FeatureBatch,
    queries: FeatureBatch,
    sources: Integers,
    margin: int,
    *,
    svm: bool,
) -> list[float]:
    """Return the mean number retrieved, share relevant, recall and milliseconds."""
    index, scores = index_of(method, vectors), []
    rerankers: list[Reranker] = [Margin(), SvmTier()] if svm else [Margin()]
    # Loading code is no part of the time.
    rank(index, method, EncodedQuery(queries[:1]), 1, rerankers=rerankers)
    for number, content in enumerate(index.contents().ids):
        query = EncodedQuery(queries[number : number + 1], content[None], {MARGIN.name: margin})
        started = time.perf_counter()
        ranked = rank(index, method, query, len(vectors), rerankers=rerankers)
        seconds = time.perf_counter() - started
        relevant = sources == sources[number]
        hits = relevant[ranked.ids[: ranked.tiers.get(OTHERS)] - 1]
        scores.append([len(hits), hits.mean(), hits.sum() / relevant.sum(), 1000 * seconds])
    return list(np.mean(scores, axis=0).tolist())
