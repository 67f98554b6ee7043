"""In the `feedback` protocol, a simulated user marks each page, round after round."""

from collections.abc import Sequence

import numpy as np

from lookalike.evaluation import metrics
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import (
    LabelledProtocol,
    Trial,
    mean,
    metrics_of,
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

    def score(self, dataset: Dataset, picture: int) -> Trial:
        k, query = dataset.setup.k, dataset.features(picture)
        content = dataset.contents[picture]
        plain = dataset.ranked(query, len(_PAGES) * k + 1)
        ranked = plain = plain[dataset.contents[plain] != content]
        marked: dict[int, bool] = {}
        is_wanted = (dataset.classes == dataset.classes[picture]) & (dataset.contents != content)
        left, scores = dict.fromkeys(_WAYS.values(), int(is_wanted.sum())), dict[str, float]()
        for page in _PAGES:
            if not any(left.values()):  # With nothing to find, a score of 0 would be no fault.
                break
            if page:
                ranked = dataset.ranked(query, k + 1, marked)
            shown = ranked[dataset.contents[ranked] != content][:k]
            hits = dataset.hits(picture, shown)
            marked |= zip(dataset.contents[shown].tolist(), hits.tolist(), strict=True)
            if page == 1:
                scores["attained"] = int(hits.sum()) / min(k, left["refined"])
            for way, found in (
                ("refined", hits),
                ("paged", dataset.hits(picture, plain[page * k :])),
            ):
                scores[f"{way} {page}"] = metrics.precision_at(found, k)
                left[way] -= int(found[:k].sum())
        if "refined 1" in scores:
            scores["gain"] = scores["refined 1"] - scores["paged 1"]
        return scores

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        k = dataset.setup.k
        active = [
            group
            for page in _PAGES
            if (group := [each for each in trials if f"paged {page}" in each])
        ]
        curves = {
            way: [mean(group, f"{key} {page}") for page, group in enumerate(active)]
            for way, key in _WAYS.items()
        }
        note = (
            f"The share of relevant pictures among the {k} that are shown next, "
            "for the queries that still have some to find."
        )
        shares = [len(group) / len(trials) for group in active]
        table = Table(
            title="Round by round",
            note=note,
            columns=[
                "",
                *(f"Round {n}" if n else "First page" for n in range(len(active))),
                f"Found in {len(_PAGES) * k}",
            ],
            rows=[
                *([way, *curve, k * float(np.dot(curve, shares))] for way, curve in curves.items()),
                ["Queries", *map(len, active), len(trials)],
            ],
        )
        chart = Chart(
            kind="lines",
            title="Feedback against paging on",
            note=note,
            x_label="Round",
            y_label=f"P@{k} of unmarked pictures",
            x=list(range(len(active))),
            series=curves,
        )
        definitions = {
            "refined 1": (
                f"P@{k} after one round",
                f"Relevant pictures in the top {k} unmarked ÷ {k}.",
            ),
            "paged 1": (
                f"P@{k} by paging on",
                f"The same for results {k + 1} to {2 * k}, unrefined.",
            ),
            "gain": ("Gain over paging on", "The difference, query by query."),
        }
        notes, scored = (notes_on_labels(dataset, trials), sum("gain" in each for each in trials))
        if finished := len(trials) - scored:
            notes.append(
                f"Queries whose whole class was on the first page, left out: {finished:,}."
            )
        return Report(
            queries=scored,
            figures=metrics_of(trials, definitions),
            tables=[table],
            charts=[chart],
            worst=worst_queries(dataset, trials, "attained"),
            worst_by="the share of what one round could have found",
            notes=notes,
        )
