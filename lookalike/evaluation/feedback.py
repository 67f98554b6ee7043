"""The `feedback` protocol: a simulated user marks each page, round after round."""

from collections.abc import Sequence

import numpy as np

from lookalike.evaluation import metrics
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import (
    LabelledProtocol,
    Record,
    mean,
    metric,
    notes_on_labels,
    worst_queries,
)
from lookalike.evaluation.report import Chart, Report, Table

ROUNDS = 3
_PAGES = range(ROUNDS + 1)
_WAYS = {"Feedback": "refined", "Paging on": "paged"}


class Feedback(LabelledProtocol):
    name = "feedback"
    title = "Feedback"
    about = (
        "A simulated user marks each page of k new results by their classes, and refines. "
        "Only unmarked pictures are scored, and never the query."
    )
    default_queries = 1000
    parts_per_batch = 20

    def score(self, dataset: Dataset, picture: int) -> Record:
        k, vector = dataset.setup.k, dataset.features(picture)
        own = dataset.contents[picture]
        plain = dataset.ranked(picture, vector, len(_PAGES) * k + 1)
        ranked = plain = plain[dataset.contents[plain] != own]
        marked: dict[int, bool] = {}
        scores: Record = {}
        for page in _PAGES:
            if page:
                ranked = dataset.ranked(picture, vector, k + 1, dataset.marks(marked))
            shown = ranked[dataset.contents[ranked] != own][:k]
            hits = dataset.hits(picture, shown)
            marked |= zip(dataset.contents[shown].tolist(), hits.tolist(), strict=True)
            scores[f"refined {page}"] = metrics.precision_at(hits, k)
            scores[f"paged {page}"] = metrics.precision_at(
                dataset.hits(picture, plain[page * k :]), k
            )
        return scores | {"gain": scores["refined 1"] - scores["paged 1"]}

    def report(self, dataset: Dataset, records: Sequence[Record]) -> Report:
        k = dataset.setup.k
        curves = {
            way: [mean(records, f"{key} {page}") for page in _PAGES] for way, key in _WAYS.items()
        }
        note = f"The share of relevant pictures among the {k} that are shown next."
        table = Table(
            title="Round by round",
            note=note,
            columns=[
                "",
                "First page",
                *(f"Round {n}" for n in _PAGES[1:]),
                f"Found in {len(_PAGES) * k}",
            ],
            rows=[[way, *curve, k * float(np.sum(curve))] for way, curve in curves.items()],
        )
        chart = Chart(
            kind="lines",
            title="Feedback against paging on",
            note=note,
            x_label="Round",
            y_label=f"P@{k} of unmarked pictures",
            x=list(_PAGES),
            series=curves,
        )
        figures = [
            metric(
                records,
                "refined 1",
                f"P@{k} after one round",
                f"Relevant pictures in the top {k} unmarked ÷ {k}.",
            ),
            metric(
                records,
                "paged 1",
                f"P@{k} by paging on",
                f"The same for results {k + 1} to {2 * k}, unrefined.",
            ),
            metric(records, "gain", "Gain over paging on", "The difference, query by query."),
        ]
        return Report(
            queries=len(records),
            figures=figures,
            tables=[table],
            charts=[chart],
            worst=worst_queries(dataset, records, "refined 1"),
            worst_by=f"P@{k} after one round",
            notes=notes_on_labels(dataset, records),
        )
