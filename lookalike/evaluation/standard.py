"""In the `standard` protocol, each picture is a query that should find its class."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lookalike.evaluation import metrics, published
from lookalike.evaluation.dataset import UNLABELLED, Dataset
from lookalike.evaluation.protocol import (
    MAX_CLASSES_SHOWN,
    LabelledProtocol,
    Trial,
    by_class,
    mean,
    metric,
    notes_on_labels,
    worst_queries,
)
from lookalike.evaluation.report import Cell, Chart, Report, Table

RUN_DEPTH = 1000
"""How many results of each query are kept for the TREC run file."""


class Standard(LabelledProtocol):
    name = "standard"
    title = "Standard"
    about = "Each picture is a query, and the pictures of its class are the relevant ones."
    default_queries = 5000
    parts_per_batch = 100
    keeps_rankings = True
    is_random = False

    def score(self, dataset: Dataset, picture: int) -> Trial:
        k, size = dataset.setup.k, int(dataset.class_sizes[dataset.classes[picture]])
        ranked = dataset.ranked(dataset.features(picture), len(dataset.ids))
        others = ranked[ranked != picture]
        counted, hits = dataset.hits(picture, ranked), dataset.hits(picture, others)
        found = dataset.classes[others[:k]]
        return {
            "precision_counted": metrics.precision_at(counted, k),
            "precision": metrics.precision_at(hits, k),
            "recall_counted": metrics.recall_at(counted, k, size),
            "recall": metrics.recall_at(hits, k, size - 1),
            "ap": metrics.average_precision(hits, size - 1),
            "bulls_eye": metrics.bulls_eye(counted, size),
            "ndcg": metrics.ndcg(hits, np.ones(size - 1)),
            "rr": metrics.reciprocal_rank(hits),
            "curve": metrics.interpolated_precision(hits, size - 1).tolist(),
            "found": Counter(dataset.class_names[at] for at in found[found != UNLABELLED]),
            "run": dataset.ids[others[:RUN_DEPTH]].tolist(),
        }

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        definitions = _definitions(dataset.setup.k)
        beside = published.beside(
            dataset,
            trials,
            "precision_counted",
            "Beside the paper's Table 1",
            published.WHOLE,
        )
        return Report(
            queries=len(trials),
            figures=[metric(trials, key, *definition) for key, definition in definitions.items()],
            tables=[_per_class(dataset, trials, definitions), *beside],
            charts=_charts(dataset.setup.k, trials),
            worst=worst_queries(dataset, trials, "ap"),
            worst_by="average precision",
            notes=notes_on_labels(dataset, trials),
        )


def _definitions(k: int) -> dict[str, tuple[str, str]]:
    top = f"Relevant pictures in the top {k}"
    return {
        "precision_counted": (f"P@{k}, query counted", f"{top} ÷ {k}; the query is one of them."),
        "precision": (f"P@{k}, query left out", f"{top} ÷ {k}, with the query taken out."),
        "recall_counted": (f"Recall@{k}, query counted", f"{top} ÷ the size of the class."),
        "recall": (f"Recall@{k}, query left out", f"{top} ÷ (the size of the class − 1)."),
        "ap": (
            "mAP",
            "The mean of the precision at each relevant picture's rank, over the whole ranking, "
            "with the query left out.",
        ),
        "bulls_eye": (
            "Bull's-eye",
            "The share of the class found in the top 2 × its size, query counted.",
        ),
        "ndcg": (
            "nDCG",
            "Hits, discounted by log₂(rank + 1), against the best order; query left out.",
        ),
        "rr": ("MRR", "1 ÷ the rank of the first relevant picture, with the query left out."),
    }


def _per_class(
    dataset: Dataset, trials: Sequence[Trial], definitions: dict[str, tuple[str, str]]
) -> Table:
    sizes = dict(zip(dataset.class_names, dataset.class_sizes.tolist(), strict=True))
    rows: list[list[Cell]] = []
    for label, group in by_class(trials).items():
        figures = [metric(group, key, *definition) for key, definition in definitions.items()]
        cells = [cell for each in figures for cell in (each.value, each.margin)]
        rows.append([label, sizes.get(label), len(group), *cells])
    headings = [text for name, _ in definitions.values() for text in (name, "±")]
    return Table(
        title="Per class",
        note="Means over each class's queries; ± is half the 95% confidence interval.",
        columns=["Class", "Pictures", "Queries", *headings],
        rows=rows,
    )


def precision_against_recall(trials: Sequence[Trial], note: str) -> Chart:
    return Chart(
        kind="lines",
        title="Precision against recall",
        note=note,
        x_label="Recall",
        y_label="Precision",
        x=metrics.RECALL_LEVELS.tolist(),
        series={"All queries": np.mean([each["curve"] for each in trials], axis=0).tolist()},
    )


def _charts(k: int, trials: Sequence[Trial]) -> list[Chart]:
    groups = dict(list(by_class(trials).items())[:MAX_CLASSES_SHOWN])
    found = {
        label: sum((Counter(each["found"]) for each in group), Counter[str]())
        for label, group in groups.items()
    }
    return [
        precision_against_recall(
            trials, "Interpolated precision at eleven recall levels, query left out."
        ),
        Chart(
            kind="bars",
            title="Precision by class",
            note=f"P@{k}, query counted, for up to {MAX_CLASSES_SHOWN} classes.",
            x_label="Class",
            y_label=f"P@{k}",
            x=list(groups),
            series={f"P@{k}": [mean(group, "precision_counted") for group in groups.values()]},
        ),
        Chart(
            kind="matrix",
            title="Confusion",
            note=f"Each class's share of the top {k}, query left out.",
            x_label="Class of the result",
            y_label="Class of the query",
            x=list(groups),
            series={
                label: [found[label][other] / (k * len(group)) for other in groups]
                for label, group in groups.items()
            },
        ),
    ]
