"""The `occlusion` protocol uses queries that show only a part of their picture."""

from collections.abc import Iterator, Sequence

import numpy as np

from lookalike.errors import NothingToDescribeError
from lookalike.evaluation import metrics, published
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import (
    LabelledProtocol,
    Trial,
    by_class,
    mean,
    metric,
    notes_on_labels,
    worst_queries,
)
from lookalike.evaluation.report import Chart, Report, Table
from lookalike.media import encode_png
from lookalike.pictures import WHOLE, Box, Selection

_HALVES = (Box(0, 0, 0.5, 1), Box(0.5, 0, 1, 1), Box(0, 0, 1, 0.5), Box(0, 0.5, 1, 1))
_QUARTERS = tuple(Box(x, y, x + 0.5, y + 0.5) for x in (0, 0.5) for y in (0, 0.5))
_COVERED = (25, 50)
_CONDITIONS = {
    "Half": "one side, the top or the bottom",
    "Quarter": "one corner",
    **{
        f"{percent}% covered, {how}": f"the picture with a black box somewhere on it, {meaning}"
        for percent in _COVERED
        for how, meaning in (("not masked", "as it is"), ("masked", "marked as ignored"))
    },
}


class Occlusion(LabelledProtocol):
    name = "occlusion"
    edits_queries = True
    title = "Occlusion"
    about = "Queries are halves, quarters and partly covered copies of the collection's pictures."
    default_queries = 1000
    parts_per_batch = 20

    def score(self, dataset: Dataset, picture: int) -> Trial:
        data = dataset.original(picture)
        k, content = dataset.setup.k, dataset.contents[picture]
        random = dataset.random_for(picture)
        crops = [each[random.integers(len(each))] for each in (_HALVES, _QUARTERS)]
        scores: Trial = {"crop": str(crops[0])}
        for name, (file, selection) in zip(
            _CONDITIONS, _queries(dataset, data, crops, random), strict=True
        ):
            try:
                ranked = dataset.ranked(dataset.prepare(file, selection), k)
            except NothingToDescribeError:
                ranked = np.empty(0, int)
            scores[name] = metrics.precision_at(dataset.hits(picture, ranked), k)
            scores[f"{name} first"] = float(content in dataset.contents[ranked[:1]])
        return scores

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        at_k = f"P@{dataset.setup.k}"
        figures = [
            metric(
                trials,
                name,
                f"{at_k}: {name}",
                f"{at_k}, source counted. The query is {query}.",
            )
            for name, query in _CONDITIONS.items()
        ]
        first = Table(
            title="How often the source comes first",
            note="The share of queries whose best result is the picture that they were cut from.",
            columns=["Query", "Source first"],
            rows=[[name, mean(trials, f"{name} first")] for name in _CONDITIONS],
        )
        per_class = Table(
            title="Per class",
            note=f"{at_k}, source counted.",
            columns=["Class", *_CONDITIONS],
            rows=[
                [label, *(mean(group, name) for name in _CONDITIONS)]
                for label, group in by_class(trials).items()
            ],
        )
        chart = Chart(
            kind="bars",
            title="Precision by kind of query",
            note=f"{at_k}, source counted.",
            x_label="Query",
            y_label=at_k,
            x=list(_CONDITIONS),
            series={at_k: [each.value for each in figures]},
        )
        beside = [
            *published.beside(
                dataset,
                trials,
                "Half",
                "Halves, beside the paper's Table 2",
                published.HALVES,
            ),
            *published.beside(
                dataset,
                trials,
                "Quarter",
                "Quarters, beside the paper's Table 3",
                published.QUARTERS,
            ),
        ]
        return Report(
            queries=len(trials),
            figures=figures,
            tables=[first, per_class, *beside],
            charts=[chart],
            worst=worst_queries(dataset, trials, "Half"),
            worst_by=f"{at_k} of a half",
            notes=notes_on_labels(dataset, trials),
        )


def _queries(
    dataset: Dataset, data: bytes, crops: Sequence[Box], random: np.random.Generator
) -> Iterator[tuple[bytes, Selection]]:
    """Yield each query's file and selection, in the order of _CONDITIONS."""
    for crop in crops:
        yield data, Selection(crop)
    whole = dataset.decode(data)
    for percent in _COVERED:
        side = (percent / 100) ** 0.5
        left, top = random.uniform(0, 1 - side, 2).tolist()
        box = Box(left, top, left + side, top + side)
        x0, y0, x1, y1 = box.in_pixels(*whole.rgb.shape[1::-1])
        covered = whole.rgb.copy()
        covered[y0:y1, x0:x1] = 0
        yield encode_png(covered), WHOLE
        yield data, Selection(ignore=(box,))
