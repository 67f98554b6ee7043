"""In the `tags` protocol, a simulated user teaches a tag from one example, a page at a time."""

from collections.abc import Sequence

import numpy as np

from lookalike.errors import ConflictError
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.protocol import (
    LabelledProtocol,
    Trial,
    mean,
    metrics_of,
    notes_on_labels,
    worst_queries,
)
from lookalike.evaluation.report import Cell, Chart, Report, Table
from lookalike.indexes import EncodedQuery
from lookalike.tags.learner import Learner
from lookalike.tags.pool import Space

ROUNDS = 3
_SHARES = ("precision", "recall")


class Tags(LabelledProtocol):
    name = "tags"
    title = "Tags"
    about = (
        "A simulated user starts a tag from one picture, and answers three pages of k questions "
        "by their classes. The tag is scored over the whole collection."
    )
    default_queries = 200
    parts_per_batch = 10

    def score(self, dataset: Dataset, picture: int) -> Trial:
        query, is_wanted = dataset.features(picture), dataset.classes == dataset.classes[picture]
        if not query.plan.ranking:
            raise ConflictError("A tag needs a method that ranks by likeness.")
        method, wanted = query.plan.main_method, set(dataset.contents[is_wanted].tolist())
        example = EncodedQuery(query.features[None], np.array([query.content]))
        space = Space(dataset.indexes[method.name], method, example)
        marked, scores = dict[int, bool](), dict[str, float]()
        for round in range(ROUNDS + 1):
            learner = Learner(query.plan, space, dataset.parts, dataset.marks(method, marked))
            guesses = set(learner.members().tolist()) - marked.keys()
            is_tagged = np.isin(dataset.contents, [*guesses, *(wanted & marked.keys())])
            right, size, truth = (
                int(e.sum()) for e in (is_tagged & is_wanted, is_tagged, is_wanted)
            )
            scores[f"f1 {round}"] = 2 * right / (size + truth)
            scores[f"precision {round}"] = right / max(size, 1)
            scores[f"recall {round}"] = right / truth
            for name, (low, high) in zip(_SHARES, learner.estimate() or (), strict=False):
                key = f"{name} {round}"
                scores |= {f"{key} low": low, f"{key} high": high}
                scores[f"{key} held"] = float(low <= scores[key] <= high)
            if round < ROUNDS:
                asked = dataset.parts.contents_of(learner.questions(dataset.setup.k)).tolist()
                marked |= {each: each in wanted for each in asked}
        return scores

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        marks = [round * dataset.setup.k for round in range(ROUNDS + 1)]
        curves = {
            name.capitalize(): [mean(trials, f"{name} {round}") for round in range(ROUNDS + 1)]
            for name in ("f1", *_SHARES)
        }
        note = "Over the whole collection. Marked pictures count as their marks say."
        by_round = Table(
            title="Round by round",
            note=note,
            columns=["", *(f"{count} marks" for count in marks)],
            rows=[[name, *curve] for name, curve in curves.items()],
        )
        chart = Chart(
            kind="lines",
            title="What the marks teach",
            note=note,
            x_label="Marks",
            y_label="Share",
            x=list(marks),
            series=curves,
        )
        after = f"after {marks[-1]} marks"
        definitions = {
            f"f1 {ROUNDS}": (f"F1 {after}", "2 × rightly tagged ÷ (tagged + the class's size)."),
            f"precision {ROUNDS}": (f"Precision {after}", "Rightly tagged ÷ tagged."),
            f"recall {ROUNDS}": (f"Recall {after}", "Rightly tagged ÷ the class's size."),
        }
        return Report(
            queries=len(trials),
            figures=metrics_of(trials, definitions),
            tables=[by_round, _estimates(trials, marks)],
            charts=[chart],
            worst=worst_queries(dataset, trials, f"f1 {ROUNDS}"),
            worst_by=f"F1 {after}",
            notes=notes_on_labels(dataset, trials),
        )


def _estimates(trials: Sequence[Trial], marks: Sequence[int]) -> Table:
    rows: list[list[Cell]] = []
    for name in _SHARES:
        for round, count in enumerate(marks):
            key = f"{name} {round}"
            if some := [each for each in trials if f"{key} low" in each]:
                means = (mean(some, key + end) for end in ("", " low", " high", " held"))
                rows.append([name.capitalize(), count, len(some), *means])
    return Table(
        title="The estimate against the truth",
        note="Means over the tags that gave a range. It should hold the truth nine times in ten.",
        columns=["Of", "Marks", "Tags", "Truth", "From", "To", "Truth within the range"],
        rows=rows,
    )
