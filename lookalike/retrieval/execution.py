"""This module runs a plan. Searches, batches and evaluations all rank through `run`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array
from lookalike.indexes import (
    NO_IDS,
    ContentSet,
    EncodedQuery,
    FeatureBatch,
    Hits,
    IdFilter,
    Ids,
    Index,
)
from lookalike.library.items import NO_PARTS, PartMap
from lookalike.library.scopes import Scope
from lookalike.methods import Locates
from lookalike.methods.keypoints import REGIONS, SUGGESTED, Match, Probe, SmallMatches, in_order
from lookalike.pictures import Bitmap, Box
from lookalike.retrieval import confirming, grouping, pipeline
from lookalike.retrieval.confirming import Findings, MarkProbe
from lookalike.retrieval.coverage import Retriever
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.grouping import Ranking
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.rescoring import Rescoring
from lookalike.storage.backend import Backend

_NO_HITS = Hits(NO_IDS, np.empty(0, np.float32), 0)
_ENOUGH_POINTS = 20
"""A query with fewer may well miss its source."""
_FROM_SOURCES = WeakKeyDictionary[EncodedQuery, dict[tuple[tuple[int, int], ...], EncodedQuery]]()
"""An index keeps a query's distances while the query lives, which spares later rounds a scan."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """A Corpus is what a plan searches."""

    backend: Backend
    scope: Scope
    index_of: Callable[[Retriever], Index | None]
    within: ContentSet | None = None
    """The items that pass the scope's filters; None for all."""
    parts: PartMap = NO_PARTS


@dataclass(frozen=True, eq=False)
class Request:
    """A Request is a query in the forms that the retrievers take, with the user's marks."""

    query: EncodedQuery
    probes: Callable[[], Mapping[int, Probe]]
    """Gives the examples, by number, for confirming matches."""
    whole: Collection[int]
    """The numbers of the examples that show all of their content, unchanged."""
    marks: Marks | None = None
    marked: Ids = field(default_factory=lambda: NO_IDS)
    """Every item of the marked pictures, even one that the ranking method hasn't described."""
    part_features: Callable[[], FeatureBatch] = list
    """Gives the examples' features for `Plan.locating`, if that isn't the method that ranks."""
    relevant: Callable[[], Sequence[MarkProbe]] = list
    """Gives the relevant marks that matches are confirmed with too."""
    pictures: Callable[[], Sequence[Bitmap]] = list
    """Gives what is selected of each example, if the plan rescores."""


def run(
    plan: Plan, corpus: Corpus, request: Request, k: int, findings: Findings | None = None
) -> tuple[Hits, Findings | None]:
    """Return at least the best `k` results, and the confirmed matches if the plan seeks any.

    The steps are: retrieve and re-rank, confirm, fuse, group. The `findings` of an earlier run of
    the same request spare it the confirming.
    """
    ranked = _ranking(plan, corpus, request)
    if not findings and plan.confirming and (index := corpus.index_of(plan.confirming)):
        k = max(k, SUGGESTED)
        findings = _confirm(plan, corpus, request, index, ranked(k).ids)
    if findings:
        if sources := followed_sources(plan, corpus, request, findings):
            ranked = _ranking(plan, corpus, request, sources)
        ranked = partial(_fused, findings, ranked, corpus.parts, request.marked)
    if not plan.groups:
        return ranked(k), findings
    with corpus.backend.reading() as db:
        return grouping.by_copies(
            db, corpus.scope, ranked, corpus.parts, request.marked, k
        ), findings


def followed_sources(
    plan: Plan, corpus: Corpus, request: Request, findings: Findings
) -> dict[int, int]:
    """Return, by example number, the confirmed sources that are ranked from in their place.

    An example stays if the user has chosen a part of it, or set an option that changes its vector.
    An object stays too, since its source is a whole scene.
    """
    query = request.query
    if plan.locates or any(
        each.changes_vector and each.name in query.options for each in plan.main_method.options
    ):
        return {}
    sources = {
        number: content
        for number, content in sorted(findings.sources().items())
        if number in request.whole and content != query.example_ids[number]
    }
    if not (sources and plan.ranking and (index := corpus.index_of(plan.ranking))):
        return {}
    return sources if index.contents().find(np.array([*sources.values()]))[0].all() else {}


def _ranking(
    plan: Plan, corpus: Corpus, request: Request, sources: Mapping[int, int] | None = None
) -> Ranking:
    """Return the ranking by likeness, after the re-rankers, with each picture as its best item."""
    if not (plan.ranking and (index := corpus.index_of(plan.ranking))):
        return lambda _: _NO_HITS
    query = _with_sources(request.query, index, sources) if sources else request.query
    rank = partial(pipeline.rank, index, plan.ranking.method, query, within=corpus.within)
    rank = partial(rank, marks=request.marks, rerank=plan.rerank)
    if plan.rescores and isinstance(method := plan.ranking.method, Locates):
        rank = partial(rank, refiners=[Rescoring(corpus.backend, method, request.pictures)])
    if corpus.parts:
        every = corpus.parts.parts.ids
        unmarked = every[~np.isin(every, request.marks.ids)] if request.marks else every
        count = len(index.contents(corpus.within).find(unmarked)[1])
        return cache(partial(grouping.by_picture, rank, corpus.parts, count))
    return cache(rank)


def _with_sources(query: EncodedQuery, index: Index, sources: Mapping[int, int]) -> EncodedQuery:
    given, contents = query.features, query.example_ids.copy()
    features = [*given] if isinstance(given, Sequence) else given.copy()
    ids = np.array([*sources.values()])
    for number, content, found in zip(sources, ids, index.features(ids), strict=True):
        features[number], contents[number] = found, content
    changed = replace(query, features=features, example_ids=contents)
    return _FROM_SOURCES.setdefault(query, {}).setdefault(tuple(sources.items()), changed)


def _confirm(
    plan: Plan, corpus: Corpus, request: Request, index: Index, suggested: Ids
) -> Findings:
    """Verify the index's candidates, and the best of the `suggested`, against each example.

    An example that matches no large part of another picture is then sought as a small part.
    The latest relevant marks serve as further examples.
    """
    probes, examples, within = request.probes(), request.query.example_ids, corpus.within
    finder = confirming.finder_for(corpus.backend, index, corpus.scope if plan.groups else None)
    part_finder = confirming.part_finder_for(corpus.backend, finder)

    def small_matches(probe: Probe, query: Array | None) -> SmallMatches:
        return part_finder.matches(probe, within, _regions(plan, corpus, index, query))

    is_here = index.contents(within).find(examples)[0] | np.isin(examples, suggested)
    themselves = [number for number in probes if number in request.whole and is_here[number]]
    every, has_unchecked = list[tuple[int, Match]](), False
    for number, probe in probes.items():
        found = finder.matches(probe, within, suggested)
        own = corpus.parts.with_parts(examples[[number]])
        if number not in themselves and all(m.is_small or id in own for id, m in found.items()):
            small = small_matches(probe, _part_query(plan, request, number))
            found |= small.matches
            has_unchecked |= bool(small.unchecked - found.keys())
        every += [(id, replace(match, example=number)) for id, match in found.items()]
    for mark in request.relevant():
        found = finder.matches(mark.probe, within, suggested)
        if mark.part is not None:
            found |= small_matches(mark.probe, mark.part).matches
        every += [(id, match.of_mark()) for id, match in found.items() if id not in request.marked]
    matches = dict(sorted(every, key=lambda pair: pair[1].merit))
    if corpus.parts:
        matches = confirming.by_content(corpus.backend, matches)
    matches |= {int(examples[number]): Match.of_itself(number) for number in themselves}
    has_detail = min((len(each.points) for each in probes.values()), default=0) >= _ENOUGH_POINTS
    ordered = in_order(matches, confirming.areas_of(corpus.backend, matches))
    is_exhaustive = has_detail and plan.misses_nothing and not has_unchecked
    return Findings(ordered, is_exhaustive, matches, has_unchecked)


def _part_query(plan: Plan, request: Request, number: int) -> Array | None:
    features = request.query.features if plan.locates else request.part_features()
    return features[number] if len(features) else None


def _regions(plan: Plan, corpus: Corpus, confirmable: Index, query: Array | None) -> dict[int, Box]:
    """Return, by item, the regions that the plan's locating method finds nearest to a query."""
    locating = plan.ranking if plan.locates else plan.locating
    if query is None or not (locating and isinstance(method := locating.method, Locates)):
        return {}
    if not (index := corpus.index_of(locating)):
        return {}
    ids = index.search(EncodedQuery([query]), REGIONS, IdFilter(corpus.within)).ids
    ids = ids[confirmable.contents(corpus.within).find(ids)[0]]  # The rest came after the round.
    found = zip(ids.tolist(), index.features(ids), strict=True)
    return {item: method.locate(query, rows) for item, rows in found}


def _fused(findings: Findings, ranked: Ranking, parts: PartMap, marked: Ids, k: int) -> Hits:
    similar = ranked(k)
    if parts:  # A confirmed picture must not come again as one of its tiles.
        contents = parts.contents_of(similar.ids)
        is_confirmed = np.isin(contents, list(findings.matches))
        similar = replace(similar, ids=np.where(is_confirmed, contents, similar.ids))
    return findings.ahead_of(similar, marked)
