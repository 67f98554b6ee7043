"""In the `objects` protocol, a boxed object should find the pictures that show its class."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from lookalike.arrays import Integers
from lookalike.errors import ConflictError, NothingToDescribeError
from lookalike.evaluation import metrics
from lookalike.evaluation.annotations import QUERY_RULE, Annotation
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import (
    MAX_CLASSES_SHOWN,
    EvaluationProtocol,
    Trial,
    by_class,
    mean,
    metrics_of,
    worst_queries,
)
from lookalike.evaluation.report import Chart, Report, Table
from lookalike.evaluation.standard import RUN_DEPTH, precision_against_recall
from lookalike.pictures import Box, Selection

_SMALL_AREA = 0.05
_WHOLE_PICTURE = Box(0, 0, 1, 1)
_DEFINITIONS = {
    "ap": (
        "mAP",
        "The mean of the precision at the rank of each other picture that has the query's class.",
    ),
    "small": (
        "mAP, small objects",
        "The same, without the pictures in which the class's largest box covers "
        f"{_SMALL_AREA:.0%} or more.",
    ),
    "on_object": (
        "Region on the object",
        "The share of relevant pictures whose region has its centre in a box of the class. "
        "A result without a region counts by the picture's centre.",
    ),
}


class Objects(EvaluationProtocol):
    name = "objects"
    title = "Objects"
    about = "Each query is a box around an object, and the pictures with its class are relevant."
    default_queries = 2000
    parts_per_batch = 20
    edits_queries = keeps_rankings = names_queries = True
    is_random = False

    def parts(self, dataset: Dataset) -> list[Any]:
        count = len(dataset.snapshot.annotations.queries)
        drawn = np.random.default_rng(dataset.setup.seed).permutation(count)
        return sorted(drawn[: self.query_limit(dataset)].tolist())

    def measure(self, dataset: Dataset, part: Any) -> Trial:
        truth, contents = dataset.snapshot.annotations, dataset.snapshot.contents
        query = truth.queries[part]
        source = contents[query.picture_id]
        relevant = {
            id: boxes for id, boxes in truth.by_class[query.label].items() if contents[id] != source
        }
        trial: Trial = {
            "query": f"{query.path}: {query.label}",
            "label": query.label,
            "id": query.picture_id,
            "crop": query.box,
            "grades": [[id, 1] for id in relevant],
            "run": [],
        }
        if not relevant:
            return trial
        ids, regions = _search(dataset, query, [contents[id] for id in relevant])
        hits = np.isin(ids, list(relevant))
        found = {id: regions.get(contents[id], _WHOLE_PICTURE) for id in ids[hits].tolist()}
        trial |= {
            "run": ids[:RUN_DEPTH].tolist(),
            "ap": metrics.average_precision(hits, len(relevant)),
            "curve": metrics.interpolated_precision(hits, len(relevant)).tolist(),
            "on_object": sum(_lies_on(found[id], relevant[id]) for id in found) / len(relevant),
        }
        large = [id for id, boxes in relevant.items() if boxes[0].area >= _SMALL_AREA]
        if small := len(relevant) - len(large):
            trial["small"] = metrics.average_precision(hits[~np.isin(ids, large)], small)
        return trial

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        if not (scored := [each for each in trials if "ap" in each]):
            raise ConflictError("No query has a relevant picture besides its own copies.")
        groups, truth = by_class(scored), dataset.snapshot.annotations
        per_class = Table(
            title="Per class",
            note="Means over each class's queries.",
            columns=["Class", "Pictures", "Queries", *(name for name, _ in _DEFINITIONS.values())],
            rows=[
                [label, len(truth.by_class[label]), len(group), *_means(group)]
                for label, group in groups.items()
            ],
        )
        shown = list(groups)[:MAX_CLASSES_SHOWN]
        chart = Chart(
            kind="bars",
            title="mAP by class",
            note=f"For up to {MAX_CLASSES_SHOWN} classes.",
            x_label="Class",
            y_label="mAP",
            x=shown,
            series={"mAP": [mean(groups[label], "ap") for label in shown]},
        )
        curve = precision_against_recall(scored, "Interpolated precision at eleven recall levels.")
        return Report(
            queries=len(scored),
            figures=metrics_of(scored, _DEFINITIONS),
            tables=[per_class],
            charts=[curve, chart],
            worst=worst_queries(dataset, scored, "ap"),
            worst_by="average precision",
            notes=_notes(dataset, scored),
        )


def _search(
    dataset: Dataset, query: Annotation, wanted: Sequence[int]
) -> tuple[Integers, dict[int, Box]]:
    """Return the ids of the other pictures in order, and the regions of the `wanted` contents."""
    source = dataset.snapshot.contents[query.picture_id]
    try:
        search = dataset.prepare(dataset.file_of(source), Selection(Box.parse(query.box)))
    except NothingToDescribeError:
        return np.empty(0, int), {}
    found = dataset.search(search, len(dataset.snapshot.pictures))
    ranked = dataset.pictures_of(found)
    others = ranked[dataset.contents[ranked] != source]
    return dataset.ids[others], dataset.regions(search, found, wanted)


def _lies_on(region: Box, objects: Sequence[Annotation]) -> bool:
    x, y = (region.left + region.right) / 2, (region.top + region.bottom) / 2
    boxes = (Box.parse(each.box) for each in objects)
    return any(box.left <= x <= box.right and box.top <= y <= box.bottom for box in boxes)


def _means(trials: Sequence[Trial]) -> list[float | None]:
    scores = ([each[key] for each in trials if key in each] for key in _DEFINITIONS)
    return [fmean(each) if each else None for each in scores]


def _notes(dataset: Dataset, scored: Sequence[Trial]) -> list[str]:
    truth = dataset.snapshot.annotations
    unused, large = len(truth.queries) - len(scored), sum("small" not in each for each in scored)
    bare = len(dataset.snapshot.pictures) - len(set[int]().union(*truth.by_class.values()))
    counts = {
        "Queries that weren't drawn, or have only their own copies to find": unused,
        "Queries whose class is small in no other picture, left out of that figure": large,
        "Pictures without a box, which are ranked but never relevant": bare,
        "Pictures that the method hasn't described, and so can never find": dataset.undescribed,
    }
    return [QUERY_RULE, *(f"{what}: {count:,}." for what, count in counts.items() if count)]
