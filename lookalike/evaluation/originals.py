"""The `originals` protocol tests whether an edited copy finds the picture it came from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from lookalike.errors import NothingToDescribeError
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.edits import EDITS, edited
from lookalike.evaluation.protocol import EvaluationProtocol, Trial, mean, metric, worst_queries
from lookalike.evaluation.report import Chart, Report, Table
from lookalike.media import decode
from lookalike.methods.keypoints import Likeness
from lookalike.methods.keypoints.probe import SIDE

_TOP = 10
_MEASURES = {
    "first": ("Source first", "The share of edited copies whose best result is their source."),
    "top": (f"Source in the top {_TOP}", f"The same, for the best {_TOP} results."),
}
_IF_ABSENT = {
    "mistaken": (
        "Absent, but called the same picture",
        "The share that would be told of a copy if their source were taken out. "
        "A true copy in the collection counts too.",
    ),
    "confirmed": (
        "Absent, but any match confirmed",
        "The same, counting other shots of the scene or the object.",
    ),
}


class Originals(EvaluationProtocol):
    name = "originals"
    edits_queries = True
    title = "Originals"
    about = "Queries are cropped, painted, turned and photographed copies. It needs no classes."
    default_queries = 200
    parts_per_batch = 4

    def parts(self, dataset: Dataset) -> list[Any]:
        return list(dataset.sample(np.arange(len(dataset.ids)), self.query_limit(dataset)).tolist())

    def measure(self, dataset: Dataset, part: Any) -> Trial:
        data = dataset.original(part)
        image, random = Image.fromarray(decode(data, side=SIDE).rgb), dataset.random_for(part)
        edits = {name: scores(dataset, part, edited(name, image, random)) for name in EDITS}
        means = {key: mean(edits.values(), key) for key in _MEASURES | _IF_ABSENT}
        return {"id": int(dataset.ids[part]), "edits": edits, **means}

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        measures = _MEASURES | (_IF_ABSENT if dataset.plan.confirming else {})
        by_edit = {name: [each["edits"][name] for each in trials] for name in EDITS}
        note = "Each copy is saved as a JPEG of quality 50 to 85."
        table = Table(
            title="By edit",
            note=note,
            columns=["The query is", *(name for name, _ in measures.values())],
            rows=[
                [name, *(mean(group, key) for key in measures)] for name, group in by_edit.items()
            ],
        )
        chart = Chart(
            kind="bars",
            title="Source first, by edit",
            note=note,
            x_label="The query is",
            y_label="Source first",
            x=list(EDITS),
            series={"Source first": [mean(group, "first") for group in by_edit.values()]},
        )
        return Report(
            queries=len(trials) * len(EDITS),
            figures=[metric(trials, key, *definition) for key, definition in measures.items()],
            tables=[table],
            charts=[chart],
            worst=worst_queries(dataset, trials, "first"),
            worst_by="the share of its copies that find it first",
            notes=[f"The queries are {len(EDITS)} edits each of {len(trials):,} pictures."],
        )


def scores(dataset: Dataset, source: int, query: bytes) -> Trial:
    expected = int(dataset.contents[source])
    try:
        found = dataset.search(dataset.prepare(query), _TOP)
    except NothingToDescribeError:
        return dict.fromkeys(_MEASURES | _IF_ABSENT, 0.0)
    matches = found.findings.verified if found.findings else {}
    others = [match.likeness for content, match in matches.items() if content != expected]
    return {
        "first": float(expected in found.contents[:1]),
        "top": float(expected in found.contents[:_TOP]),
        "mistaken": float(Likeness.PICTURE in others),
        "confirmed": float(bool(others)),
    }
