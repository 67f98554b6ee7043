"""The `judged` protocol scores queries with ground truth, by a benchmark's convention."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lookalike.arrays import Integers
from lookalike.errors import ConflictError, NothingToDescribeError
from lookalike.evaluation import metrics
from lookalike.evaluation.dataset import Dataset
from lookalike.evaluation.judgements import EASY, HARD, JUNK
from lookalike.evaluation.protocol import EvaluationProtocol, Trial, metrics_of, worst_queries
from lookalike.evaluation.query_sets import JudgedQuery
from lookalike.evaluation.report import Report, Table
from lookalike.evaluation.standard import RUN_DEPTH, precision_against_recall
from lookalike.library.items import id_of

CONVENTIONS = {
    "trec": "TREC",
    "holidays": "Holidays",
    "ukbench": "UKBench",
    "oxford": "Revisited Oxford or Paris",
}
_OXFORD = {"Easy": [EASY], "Medium": [EASY, HARD], "Hard": [HARD]}
"""The grades that are relevant in each setting. The other one is then junk."""
_GROUP = 4


class Judged(EvaluationProtocol):
    name = "judged"
    title = "Query set"
    about = "Your own queries and judgements, or a benchmark's."
    default_queries = 20_000
    parts_per_batch = 20
    keeps_rankings = names_queries = True
    is_random = False

    def parts(self, dataset: Dataset) -> list[Any]:
        queries = dataset.snapshot.queries
        usable = [
            at for at, each in enumerate(queries) if any(grade > 0 for _, grade in each.grades)
        ]
        if not usable:
            raise ConflictError("No query has a picture that is judged relevant.")
        drawn = np.random.default_rng(dataset.setup.seed).permutation(usable)
        return sorted(drawn[: self.query_limit(dataset)].tolist())

    def measure(self, dataset: Dataset, part: Any) -> Trial:
        query, k = dataset.snapshot.queries[part], dataset.setup.k
        grades = _grades(dataset, query)
        try:
            example = dataset.example(query.hash, query.box, is_stored=query.picture_id is not None)
            ids = dataset.ids[dataset.ranked(example, len(dataset.ids))]
        except NothingToDescribeError:
            ids = np.empty(0, int)
        graded = np.zeros(len(ids), int)
        for grade in set(grades.values()):
            graded[np.isin(ids, [each for each in grades if grades[each] == grade])] = grade
        ids, gains = ids[graded != JUNK], graded[graded != JUNK]
        hits, every = gains > 0, [grade for grade in grades.values() if grade > 0]
        trial: Trial = {
            "query": query.name,
            "number": part,
            "id": query.picture_id,
            "hash": query.hash,
            "crop": query.box,
            "run": ids[:RUN_DEPTH].tolist(),
            "grades": [[id, grade] for id, grade in grades.items() if grade != JUNK],
        }
        if not every:
            return trial
        trial |= {
            "ap": metrics.average_precision(hits, len(every)),
            "precision": metrics.precision_at(hits, k),
            "recall": metrics.recall_at(hits, k, len(every)),
            "ndcg": metrics.ndcg(gains, every),
            "ndcg_at": metrics.ndcg(gains, every, k),
            "rr": metrics.reciprocal_rank(hits),
            "curve": metrics.interpolated_precision(hits, len(every)).tolist(),
            "holidays": metrics.trapezoid_average_precision(hits, len(every)),
            "ukbench": float(hits[:_GROUP].sum()),
        }
        return trial | (_oxford(gains, every) if dataset.setup.convention == "oxford" else {})

    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report:
        definitions = _definitions(dataset.setup.k, dataset.setup.convention)
        if not (scored := [each for each in trials if "ap" in each]):
            raise ConflictError("No query has a relevant picture besides itself.")
        figures = metrics_of(scored, definitions)
        rows = [
            [each["query"], *(figure.scores.get(each["query"]) for figure in figures)]
            for each in scored
        ]
        per_query = Table(
            title="Per query",
            note="",
            columns=["Query", *(each.name for each in figures)],
            rows=rows,
        )
        notes = [f"Scored by the convention of {CONVENTIONS[dataset.setup.convention]}."]
        if (total := len(dataset.snapshot.queries)) > len(scored):
            notes.append(
                f"Of {total:,} queries, {total - len(scored):,} are left out: "
                "they have no relevant picture, or weren't drawn."
            )
        if dataset.undescribed:
            notes.append(
                "Pictures that the method hasn't described, and so can never find: "
                f"{dataset.undescribed:,}."
            )
        return Report(
            queries=len(scored),
            figures=figures,
            tables=[per_query],
            charts=[
                precision_against_recall(scored, "Interpolated precision at eleven recall levels.")
            ],
            worst=worst_queries(dataset, scored, "ap"),
            worst_by="average precision",
            notes=notes,
        )


def _grades(dataset: Dataset, query: JudgedQuery) -> Mapping[int, int]:
    """Return the grades by picture id. The query's picture is junk, unless it is judged."""
    pictures, grades = dataset.snapshot.pictures, dict(query.grades)
    identical = pictures["id"][pictures["content"] == id_of(query.hash)].tolist()
    itself = [query.picture_id] if query.picture_id else identical
    if dataset.setup.convention == "holidays":
        return grades | dict.fromkeys(itself, JUNK)
    return dict.fromkeys(itself, 1 if dataset.setup.convention == "ukbench" else JUNK) | grades


def _oxford(gains: Integers, every: Sequence[int]) -> Trial:
    scores: Trial = {}
    for setting, wanted in _OXFORD.items():
        if relevant := int(np.isin(np.minimum(every, EASY), wanted).sum()):
            hits = np.isin(np.minimum(gains, EASY), wanted)
            hits = hits[hits | (gains == 0)]
            scores[f"mAP, {setting}"] = metrics.trapezoid_average_precision(hits, relevant)
            for k in (1, 5, 10):
                scores[f"mP@{k}, {setting}"] = metrics.precision_up_to_last_hit(hits, k)
    return scores


def _definitions(k: int, convention: str) -> dict[str, tuple[str, str]]:
    area = "The area under precision against recall, by trapezoids"
    oxford = {
        f"{figure}, {setting}": (f"{figure}, {setting}", formula)
        for figure, formula in {
            "mAP": f"{area}.",
            **dict.fromkeys(
                ["mP@1", "mP@5", "mP@10"],
                "Precision at that rank, or at the last relevant picture.",
            ),
        }.items()
        for setting in _OXFORD
    }
    by_convention = {
        "holidays": {"holidays": ("mAP, Holidays", f"{area}, with the query left out.")},
        "ukbench": {"ukbench": ("N-S score", "Relevant pictures in the top 4, query counted.")},
        "oxford": oxford,
    }
    return by_convention.get(convention, {}) | {
        "ap": (
            "mAP",
            "The mean of the precision at each relevant picture's rank, as in trec_eval.",
        ),
        "ndcg": ("nDCG", "Grades, discounted by log₂(rank + 1), against the best possible order."),
        "ndcg_at": (f"nDCG@{k}", f"The same for the top {k}."),
        "rr": ("MRR", "1 ÷ the rank of the first relevant picture."),
        "precision": (f"P@{k}", f"Relevant pictures in the top {k} ÷ {k}."),
        "recall": (f"Recall@{k}", f"Relevant pictures in the top {k} ÷ all that are relevant."),
    }
