"""This module runs one retriever that ranks: an index search, and then its re-rankers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from lookalike.indexes import ContentSet, EncodedQuery, Hits, IdFilter, Index
from lookalike.methods import Method, Reranker, SearchContext
from lookalike.methods.probing import blaming
from lookalike.retrieval.feedback import Feedback, Marks
from lookalike.retrieval.fusion import Avoiding, FusedIndex
from lookalike.retrieval.neighbourhood import Neighbourhood


def rank(
    index: Index,
    method: Method,
    query: EncodedQuery,
    k: int,
    *,
    within: ContentSet | None = None,
    marks: Marks | None = None,
    rerank: bool | None = None,
    refiners: Sequence[Reranker] = (),
    rerankers: Sequence[Reranker] | None = None,
) -> Hits:
    """Return the best `k` unmarked contents. A smaller `k` gives the start of the same list.

    `refiners` go ahead of the re-rankers that the method, the marks and `rerank` call for.
    `rerankers` stand in for all of those.
    """
    scope = IdFilter(within, marks.ids) if marks else IdFilter(within)
    if rerankers is None:
        rerankers = [*refiners, *_rerankers(method, marks, rerank)]
        if rerankers and isinstance(index, FusedIndex) and any(e.weight < 0 for e in query.terms):
            rerankers.append(Avoiding(index))
    context = SearchContext(
        query, index, scope, partial(method.feedback_features, query.features[0])
    )
    hits = index.search(query, max([k, 2, *(each.shortlist for each in rerankers)]), scope)
    hits = replace(_examples_first(hits, context), total=index.count(scope))
    for reranker in rerankers if len(hits) else ():
        with blaming(method.name):
            best = reranker.rerank(query, hits[: reranker.shortlist], context)
        total = hits.total if best.total is None else best.total
        hits = replace(best.followed_by(hits[reranker.shortlist :]), total=total)[:total]
    return hits[:k]


def _rerankers(method: Method, marks: Marks | None, rerank: bool | None) -> Iterator[Reranker]:
    if method.refiner:
        yield method.refiner
    yield from [Feedback(marks)] if marks else method.rerankers
    if method.reranks(rerank):
        yield Neighbourhood(method, marks)


def _examples_first(hits: Hits, context: SearchContext) -> Hits:
    """Put the examples' files first, where other pictures have the very same features."""
    if len(hits) < 2 or hits.distances[1] != 0:
        return hits
    in_scope = context.index.contents(context.scope.within).find(context.query.example_ids)[0]
    examples = context.hits_among(ContentSet.of(context.query.example_ids[in_scope]))
    return examples[examples.distances == 0].followed_by(hits)
