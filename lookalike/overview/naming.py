"""These functions name themes: by keywords, or by a description, or by a label or a folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from sqlalchemy import Connection

from lookalike.derived import features
from lookalike.indexes import EncodedQuery
from lookalike.library.lookup import Entry
from lookalike.methods import Method
from lookalike.methods import features as codec
from lookalike.overview.clustering import Cluster
from lookalike.overview.vocabulary import WORDS

_LEAST_SHARE, _LEAST_LIFT = 0.5, 1.5
"""A name is that of half of a theme's pictures, and this much commoner there than in the others."""
_MAX_KEYWORDS, _MAX_LENGTH = 2, 60
_DESCRIBED = 12
"""So many of a theme's pictures are compared with the vocabulary."""
_CLOSE_SECOND = 0.004

Samples = Sequence[Sequence[Entry]]
"""Some pictures from all over each theme, by its number."""


def name(clusters: Sequence[Cluster], samples: Samples) -> None:
    """Give each theme a name that sets it apart from those beside it, or else a number."""
    keywords, places = _shares(samples, _keywords_of), _shares(samples, _label_and_folder_of)
    for parent, numbers in _by_parent(clusters).items():
        above = "" if parent is None else clusters[parent].name
        said = re.split(r", | \(", above.casefold())
        for number in numbers:
            cluster, others = clusters[number], [each for each in numbers if each != number]
            by_keywords, *by_others = (
                [each for each in names if each and each.casefold() not in said]
                for names in (
                    _distinctive(keywords, number, others),
                    [cluster.description],
                    _distinctive(places, number, others),
                )
            )
            chosen = ", ".join(by_keywords[:_MAX_KEYWORDS]) or next(chain(*by_others), "")
            cluster.name = chosen[:1].upper() + chosen[1:_MAX_LENGTH]
        _number([clusters[each] for each in numbers], f"{above}, part" if above else "Theme")


def describe(db: Connection, method: Method, clusters: Sequence[Cluster], samples: Samples) -> None:
    """Give each theme the word that a method finds nearest to its pictures, if that fits them."""
    hashes = sorted({entry.hash for sample in samples for entry in sample[:_DESCRIBED]})
    is_described, batch = features.batch_of(db, method, hashes)
    if not len(batch):
        return
    rows = {hash: row for row, hash in enumerate(np.array(hashes)[is_described].tolist())}
    index, distances = codec.index_of(method, batch), np.empty((len(batch), len(WORDS)))
    for column, word in enumerate(WORDS):
        hits = index.search(EncodedQuery(codec.describe_text(method, word)[None]), len(batch))
        distances[hits.ids - 1, column] = hits.distances
    for numbers in _by_parent(clusters).values():
        used = set[int]()
        for number in numbers:
            clusters[number].description = ""
            if own := [rows[e.hash] for e in samples[number][:_DESCRIBED] if e.hash in rows]:
                means = np.median(distances[own], axis=0)
                limit = method.text_limit(float(distances[own].min()), len(own))
                fitting = [each for each in means.argsort().tolist() if means[each] <= limit]
                close = [each for each in fitting if means[each] <= means.min() + _CLOSE_SECOND]
                if close:
                    used.add(best := min(close, key=used.__contains__))
                    clusters[number].description = WORDS[best]


def _by_parent(clusters: Sequence[Cluster]) -> dict[int | None, list[int]]:
    found = defaultdict(list)
    for number, cluster in enumerate(clusters):
        found[cluster.parent].append(number)
    return found


def _keywords_of(entry: Entry) -> Iterable[str]:
    return entry.metadata.get("keywords", ())


def _label_and_folder_of(entry: Entry) -> Iterable[str]:
    return (each.rpartition("/")[2] for each in (entry.label, entry.path.rpartition("/")[0]))


def _shares(samples: Samples, names_of: Callable[[Entry], Iterable[str]]) -> list[dict[str, float]]:
    """Return, for each theme, the share of its pictures that have each name."""
    counts = (Counter(n for entry in each for n in set(names_of(entry)) if n) for each in samples)
    return [
        {name: count / len(sample) for name, count in each.items()}
        for each, sample in zip(counts, samples, strict=True)
    ]


def _distinctive(shares: Sequence[dict[str, float]], number: int, others: list[int]) -> list[str]:
    """Return the names that are common in one theme and rarer in others, the most so first."""
    leads = {}
    for name, share in shares[number].items():
        if share >= _LEAST_SHARE:
            elsewhere = sum(shares[each].get(name, 0) for each in others) / max(len(others), 1)
            if share >= _LEAST_LIFT * elsewhere:
                leads[name] = share - elsewhere
    return sorted(leads, key=lambda name: (-leads[name], name))


def _number(siblings: Sequence[Cluster], plain: str) -> None:
    """Number the themes that have no name, and those that share one."""
    totals, seen = Counter(each.name for each in siblings), Counter[str]()
    for each in siblings:
        seen[each.name] += 1
        if not each.name:
            each.name = f"{plain} {seen['']}"
        elif totals[each.name] > 1:
            each.name = f"{each.name} ({seen[each.name]})"
