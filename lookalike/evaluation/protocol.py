"""This module defines a protocol, and has what those that score labelled queries share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, TypeAlias

from lookalike.errors import ConflictError
from lookalike.evaluation.dataset import UNLABELLED, Dataset
from lookalike.evaluation.metrics import confidence_half_width
from lookalike.evaluation.report import Metric, Report, WorstQuery
from lookalike.library import lookup

Trial: TypeAlias = dict[str, Any]
"""The scores of one part of a run, which is usually one query."""
MAX_CLASSES_SHOWN = 100
_WORST = 12


class EvaluationProtocol(ABC):
    """A protocol measures a run in parts, so that workers share it and a crash loses little."""

    name: str
    title: str
    about: str
    default_queries: int
    parts_per_batch: int
    edits_queries = False
    names_queries = False
    """Whether scores are kept by the queries' names, and not by their pictures' ids."""
    keeps_rankings: bool = False
    """Whether each trial has a `run` of picture ids, for TREC's formats."""
    is_random: bool = True
    """Whether a query's scores depend on the seed or on k in ways that a figure's name hides."""

    @abstractmethod
    def parts(self, dataset: Dataset) -> list[Any]:
        """Return the run's parts as JSON values, each for one call of `measure`."""

    @abstractmethod
    def measure(self, dataset: Dataset, part: Any) -> Trial: ...

    @abstractmethod
    def report(self, dataset: Dataset, trials: Sequence[Trial]) -> Report: ...

    def query_limit(self, dataset: Dataset) -> int:
        return dataset.setup.queries or self.default_queries


class LabelledProtocol(EvaluationProtocol):
    """In a labelled protocol a part is a picture, and the rest of its class is relevant to it."""

    def parts(self, dataset: Dataset) -> list[Any]:
        if not len(dataset.eligible):
            raise ConflictError(
                "This protocol needs classes. A picture's class is its folder, so import a folder "
                "with a subfolder of at least two pictures for each class."
            )
        return list(dataset.sample(dataset.eligible, self.query_limit(dataset)).tolist())

    def measure(self, dataset: Dataset, part: Any) -> Trial:
        scores = self.score(dataset, part)
        label = dataset.class_names[dataset.classes[part]]
        return {"id": int(dataset.ids[part]), "label": label, **scores}

    @abstractmethod
    def score(self, dataset: Dataset, picture: int) -> Trial: ...


def mean(trials: Iterable[Trial], key: str) -> float:
    return fmean(trial[key] for trial in trials)


def metric(trials: Sequence[Trial], key: str, name: str, formula: str) -> Metric:
    """Return the mean of a score, over the trials that have its key."""
    scores = {str(each.get("query") or each["id"]): each[key] for each in trials if key in each}
    values = list(scores.values())
    margin = confidence_half_width(values)
    return Metric(name=name, value=fmean(values), margin=margin, formula=formula, scores=scores)


def metrics_of(trials: Sequence[Trial], definitions: Mapping[str, tuple[str, str]]) -> list[Metric]:
    """Return the metrics that were measured. `definitions` has each key's name and formula."""
    known = (key for key in definitions if any(key in each for each in trials))
    return [metric(trials, key, *definitions[key]) for key in known]


def by_class(trials: Iterable[Trial]) -> Mapping[str, list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[trial["label"]].append(trial)
    return {label: groups[label] for label in sorted(groups, key=str.casefold)}


def worst_queries(dataset: Dataset, trials: Sequence[Trial], key: str) -> list[WorstQuery]:
    worst = sorted((each for each in trials if key in each), key=lambda each: each[key])[:_WORST]
    with dataset.backend.reading() as db:
        paths = lookup.paths_ever(db, filter(None, (each["id"] for each in worst)))
    return [
        WorstQuery(
            picture_id=each["id"],
            path=each.get("query") or paths.get(each["id"], ""),
            label=each.get("label", ""),
            score=each[key],
            crop=each.get("crop"),
            file=None if each["id"] else each["hash"],
        )
        for each in worst
    ]


def notes_on_labels(dataset: Dataset, trials: Sequence[Trial]) -> list[str]:
    sizes, k = dataset.class_sizes, dataset.setup.k
    loose, small = (dataset.classes == UNLABELLED).sum(), ((sizes > 1) & (sizes < k)).sum()
    counts = {
        "Unlabelled pictures, which are ranked but are never queries and never relevant": loose,
        "Classes of one picture, which has nothing to find and so is no query": (sizes == 1).sum(),
        f"Classes with fewer than {k} pictures, whose P@{k} can't reach 1": small,
        "Pictures that the method hasn't described, left out": dataset.undescribed,
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if len(trials) < len(dataset.eligible):
        notes.append(
            f"The queries are {len(trials):,} of {len(dataset.eligible):,} labelled "
            f"pictures, drawn evenly from the classes with seed {dataset.setup.seed}."
        )
    return notes
