"""This module runs a plan. Searches, batches and evaluations all rank through `run`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.indexes import (
    NO_IDS,
    EncodedQuery,
    Hits,
    Ids,
    Index,
)
from lookalike.library.items import PartMap
from lookalike.methods import Locates, Method
from lookalike.methods.keypoints import SUGGESTED, Likeness
from lookalike.retrieval import grouping, matching, pipeline
from lookalike.retrieval.confirming import Findings
from lookalike.retrieval.grouping import Ranking
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.request import Corpus, Request
from lookalike.retrieval.rescoring import Rescoring

LIKELY, UNLIKELY = "likely matches", "less likely"
_NO_HITS = Hits(NO_IDS, np.empty(0, np.float32), 0)
_FROM_SOURCES = WeakKeyDictionary[EncodedQuery, dict[tuple[tuple[int, int], ...], EncodedQuery]]()
"""An index keeps a query's distances while the query lives, which spares later rounds a scan."""


def run(
    plan: Plan, corpus: Corpus, request: Request, k: int, findings: Findings | None = None
) -> tuple[Hits, Findings | None]:
    """Return at least the best `k` results, and the confirmed matches if the plan seeks any.

    The steps are: retrieve and re-rank, confirm, fuse, group. The `findings` of an earlier run of
    the same request spare it the confirming.
    """
    ranked = _ranking(plan, corpus, request, rescores=not _has_source(request, findings))
    if not findings and plan.confirming and (index := corpus.index_of(plan.confirming)):
        k = max(k, SUGGESTED)
        findings = matching.confirm(plan, corpus, request, index, ranked(k).ids)
    if findings:
        if sources := followed_sources(plan, corpus, request, findings):
            ranked = _ranking(plan, corpus, request, sources)
        ranked = partial(_fused, findings, ranked, corpus.parts, request.marked)
    if plan.by_words_alone and not (request.marks or plan.reranks):
        ranked = partial(_with_line, plan.main_method, ranked)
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


def _has_source(request: Request, findings: Findings | None) -> bool:
    """Tell whether a whole example is confirmed to come from another picture.

    Rescoring is then skipped, since it would only delay that answer.
    """
    if request.marks or not findings:
        return False
    return any(
        match.likeness == Likeness.PICTURE
        and match.example in request.whole
        and content not in request.query.example_ids
        for content, match in findings.matches.items()
    )


def _ranking(
    plan: Plan,
    corpus: Corpus,
    request: Request,
    sources: Mapping[int, int] | None = None,
    *,
    rescores: bool = True,
) -> Ranking:
    """Return the ranking by likeness, after the re-rankers, with each picture as its best item."""
    if not (plan.ranking and (index := corpus.index_of(plan.ranking))):
        return lambda _: _NO_HITS
    query = _with_sources(request.query, index, sources) if sources else request.query
    rank = partial(pipeline.rank, index, plan.ranking.method, query, within=corpus.within)
    rank = partial(rank, marks=request.marks, rerank=plan.rerank)
    if rescores and plan.rescores and isinstance(method := plan.ranking.method, Locates):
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


def _with_line(method: Method, ranked: Ranking, k: int) -> Hits:
    """Split a ranking by words where the likely matches end, if the method can tell."""
    if not len(hits := ranked(k)) or hits.tiers:
        return hits
    if np.isinf(limit := method.text_limit(float(hits.distances[0]), hits.total or 1)):
        return hits
    likely = int(np.count_nonzero(hits.distances <= limit))
    tiers = {LIKELY: 0} if likely else {}
    return replace(hits, tiers=tiers | ({UNLIKELY: likely} if likely < len(hits) else {}))


def _fused(findings: Findings, ranked: Ranking, parts: PartMap, marked: Ids, k: int) -> Hits:
    similar = ranked(k)
    if parts:  # A confirmed picture must not come again as one of its tiles.
        contents = parts.contents_of(similar.ids)
        is_confirmed = np.isin(contents, list(findings.matches))
        similar = replace(similar, ids=np.where(is_confirmed, contents, similar.ids))
    return findings.ahead_of(similar, marked)
