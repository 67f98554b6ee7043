"""This module gives a search, new or stored, its plan, and runs that to rank its rounds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from lookalike.derived import thumbnails
from lookalike.derived.index_readers import Indexes
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    TooLargeError,
)
from lookalike.indexes import NO_IDS, ContentSet, EncodedQuery, Hits, IdFilter, Index
from lookalike.library import items
from lookalike.library.filtering.filters import Filters
from lookalike.library.items import Item, PartMap, id_of, ids_of
from lookalike.library.lookup import Entry
from lookalike.library.scopes import FilteredContents, Scope
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods import Explanation
from lookalike.methods.features import from_bytes
from lookalike.pictures import Box, Position
from lookalike.retrieval import encoding, execution, explaining, fusion, locating
from lookalike.retrieval.confirming import ONLY_IN_TIME, SIMILAR, Findings, differs_only_in_time
from lookalike.retrieval.coverage import Retriever
from lookalike.retrieval.limits import limits_of
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.planner import Planner
from lookalike.retrieval.query import MAX_EXAMPLES, Query
from lookalike.retrieval.request import Corpus, Request
from lookalike.searches import hits as other_hits
from lookalike.searches import marking, shown, stored
from lookalike.searches.arrivals import Arrivals
from lookalike.searches.results import Page, Result, results_between
from lookalike.searches.stored import RANKED, Round, Search
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

MIN_RANKED = 240
"""So that the first pages need no second ranking."""
_QUERIES_KEPT = 8
QUERIES_AT_ONCE = 32
"""Each holds a distance for every picture meanwhile."""
_FAULTS_OF_QUERY = (InvalidInputError, TooLargeError)
_BY_MARKS = (
    "In this round, the order comes from your marks. What follows explains the distance alone."
)
_RESCORED = (
    "A second look at this region, cut out and enlarged, brought it nearer: from {:.3f} to {:.3f}. "
    "The drawings and the table are of the first look."
)
_OWN_FILE = "Your example comes from this file, so the match is certain."


class Caches:
    """These caches stay loaded between searches. The owner's view and the visitors' share them."""

    def __init__(self, backend: Backend) -> None:
        self.indexes, self.filtered = Indexes(backend), FilteredContents()
        self.arrivals = Arrivals(backend, self.filtered)
        # An index keeps a query's distances while the query lives, which spares each round a scan.
        self.latest_queries = lru_cache(_QUERIES_KEPT)(lambda *_: list[EncodedQuery]())


class PreparedScope:
    """A PreparedScope has the plans of one scope, worked out once for all a request's searches."""

    def __init__(self, backend: Backend, caches: Caches, scope: Scope) -> None:
        self.backend, self.caches, self.scope = backend, caches, scope
        with backend.reading() as db:
            self.planner = Planner.of(backend, db, scope.collections(db))

    def new(
        self, query: Query, method: str | None, ranking_key: str = "", *, groups: bool = True
    ) -> "PreparedSearch":
        """Prepare a search that isn't stored yet.

        `ranking_key` is as for `Planner.choose`, and `groups` as in a `Plan`.
        """
        first = self._planned(query, method, ranking_key)
        first = replace(first, plan=replace(first.plan, groups=groups))
        return first if ranking_key else self._for_object(first)

    def ranker(self, query: Query, method: str | None) -> str:
        """Return the name of the method that ranks, unless the query proves to be an object."""
        plan = self._chosen(query, method)
        return self._for_box(query, plan).main_method.name

    def _chosen(self, query: Query, method: str | None, ranking_key: str = "") -> Plan:
        plan = self.planner.choose(
            method, for_text=bool(query.descriptions), ranking_key=ranking_key
        )
        if len(query.examples) > MAX_EXAMPLES and plan.ranking:  # They are too many to confirm.
            return self.planner.plans[plan.ranking.method.name]
        return plan

    def _for_box(self, query: Query, plan: Plan) -> Plan:
        # Options belong to the method that usually ranks.
        is_for_regions = not query.options and locating.is_boxed(query)
        return (is_for_regions and self.planner.by_regions(plan)) or plan

    def _planned(self, query: Query, method: str | None, ranking_key: str = "") -> "PreparedSearch":
        limits_of(self.backend).check_examples(query)
        plan = self._chosen(query, method, ranking_key)
        if self._is_folder_empty:
            folder = self.scope.filters.folder
            raise NotFoundError(f"There are no pictures in a folder named {folder!r}.")
        name, by_visitor = plan.method.name, self.backend.for_visitor
        search = Search(stored.new_id(), self.scope, name, query, "", [], by_visitor)
        return self._prepared(search, plan if ranking_key else self._for_box(query, plan))

    def _for_object(self, usual: "PreparedSearch") -> "PreparedSearch":
        """Rank by regions instead, if the query is taken for an object.

        It is one if it was cut out of a picture, or if it has no source here and fits a small part
        better than any whole picture.
        """
        by_regions, query = self.planner.by_regions(usual.plan), usual.search.query
        if not by_regions or usual.plan.locates or query.options:
            return usual
        by_regions, findings = replace(by_regions, groups=usual.plan.groups), None
        if len(query.examples) == 1 and query.examples[0].collection_id is None:
            findings = (first := usual.rank(Round(), 1)).findings
            usual = replace(usual, findings=findings)
            if findings and findings.has_copy:
                if locating.is_cut_out(findings, usual.corpus(first.lengths).parts):
                    return replace(self._prepared(usual.search, by_regions), findings=findings)
                return usual
        if limit := locating.distance_to_beat(usual.nearest()):
            other = self._prepared(usual.search, by_regions)
            found = other.nearest()
            close, method = found[found.distances < limit], by_regions.main_method
            if locating.is_small(self.backend, method, other.query, close):
                return replace(other, findings=findings)
        return usual

    def like(
        self, search: Search, method: str | None, query: Query | None = None
    ) -> "PreparedSearch":
        """Prepare a new search from a stored one. Options stay with the method that took them."""
        is_same = method == search.method
        query = query or (search.query if is_same else search.query.for_another_method())
        return self.new(query, method, search.method_key if is_same and query.options else "")

    def plan_of(self, search: Search) -> Plan:
        """Rebuild a stored search's plan, from its name and the key of the method that ranked."""
        if search.method not in self.backend.methods:
            raise ConflictError(f"This search's method, {search.method}, is no longer installed.")
        return self.planner.choose(search.method, ranking_key=search.method_key)

    def resume(self, search: Search) -> "PreparedSearch":
        """Prepare a stored search. If another method ranks it now, the old one's options go."""
        plan = self.plan_of(search)
        known = {option.name for option in plan.main_method.options}
        options = {name: value for name, value in search.query.options.items() if name in known}
        return self._prepared(replace(search, query=replace(search.query, options=options)), plan)

    def first_pages(
        self, queries: Iterable[Query], method: str | None, top: int, *, only_matches: bool = False
    ) -> Iterator[Page | LookalikeError]:
        """Yield each query's first page, or what is wrong with it. Several share each scan.

        With `only_matches`, no time goes into choosing how to rank what isn't confirmed.
        """
        for some in in_chunks(queries, QUERIES_AT_ONCE):
            every: list[PreparedSearch | LookalikeError] = []
            for query in some:
                try:
                    every.append(self._planned(query, method))
                except _FAULTS_OF_QUERY as error:
                    every.append(error)
            _share_scans([each for each in every if isinstance(each, PreparedSearch)])
            for each in every:
                try:
                    if isinstance(each, PreparedSearch):
                        yield (each if only_matches else self._for_object(each)).first_page(top)
                    else:
                        yield each
                except _FAULTS_OF_QUERY as error:
                    yield error

    @cached_property
    def _is_folder_empty(self) -> bool:
        if not (folder := self.scope.filters.folder):
            return False
        with self.backend.reading() as db:
            return not replace(self.scope, filters=Filters(folder)).matches(db).ids()

    def _prepared(self, search: Search, plan: Plan) -> "PreparedSearch":
        query, method = search.query, plan.main_method
        method.check_options(query.options)
        if query.descriptions and not plan.coverage.reads_text:
            raise InvalidInputError(
                f"The method {plan.method.name} searches by picture, not by words."
            )
        is_sound, features = from_bytes(method, search.features if plan.ranking else [])
        if plan.ranking and (search.method_key != method.key or not is_sound.all()):
            fresh = [each.tobytes() for each in encoding.encode(self.backend, method, query)]
            search = replace(search, method_key=method.key, features=fresh)
            features = from_bytes(method, fresh)[1]
        contents = ids_of(example.hash for example in query.examples)
        latest = self.caches.latest_queries(search.id, method.key)
        latest[:] = latest or [fusion.encoded(query, features, contents)]
        plan = replace(
            plan, rerank=query.rerank, by_words=query.heeds_text, by_words_alone=not query.examples
        )
        return PreparedSearch(self.backend, self.caches, self.planner, search, plan, latest[0])


@dataclass(frozen=True, eq=False)
class PreparedSearch:
    """A PreparedSearch is a search with its plan and its encoded query, ready to be ranked."""

    backend: Backend
    caches: Caches
    planner: Planner
    search: Search
    plan: Plan
    query: EncodedQuery
    findings: Findings | None = None
    """The matches without any marks, if they were confirmed in order to choose the plan."""

    def rank(self, round: Round, k: int) -> Round:
        """Return the round, ranked by its marks. Pictures after its snapshot take no part."""
        if not self.plan.can_replay(round.snapshot):
            snapshot = [[log.collection_id, log.id, log.length] for log in self.plan.logs]
            known = None if round.marks else self.findings
            round = replace(round, snapshot=snapshot, findings=known)
        # The regions that are checked closely may come from a method that the snapshot lacks.
        locating_logs = self.plan.locating.logs.values() if self.plan.locating else ()
        others = {log.id: log.length for log in locating_logs if log not in self.plan.logs}
        corpus = self.corpus(round.lengths | others)
        request = self._request(round, corpus.parts)
        hits, findings = execution.run(
            self.plan, corpus, request, max(k, MIN_RANKED), round.findings
        )
        ranking = np.empty(len(hits), RANKED)
        ranking["id"], ranking["distance"] = hits.ids, hits.distances
        total, tiers = hits.total or 0, dict(hits.tiers)
        return replace(round, ranking=ranking, total=total, tiers=tiers, findings=findings)

    def nearest(self) -> Hits:
        """Return the nearest item by the ranking method, other than the examples' own."""
        corpus = self.corpus({log.id: log.length for log in self.plan.logs})
        if not (self.plan.ranking and (index := corpus.index_of(self.plan.ranking))):
            return Hits(NO_IDS, np.empty(0))
        own = np.unique(corpus.parts.with_parts(self.query.example_ids))
        return index.search(self.query, 1, IdFilter(corpus.within, own))

    def first_page(self, top: int) -> Page:
        return self.page(self.rank(Round(), top), 0, top)

    def page(self, round: Round, offset: int, top: int) -> Page:
        """Return `top` results of a ranked round, from `offset` on."""
        backend, plan, search = self.backend, self.plan, self.search
        with backend.reading() as db:
            results = results_between(db, search, round, offset, offset + top)
        results = self._with_hits(self._located(results, round), round)
        advice = next(filter(None, map(plan.main_method.advice, self.query.features)), None)
        usable = {name for name, each in self.planner.plans.items() if each.logs}
        return Page(
            search,
            round,
            plan,
            self.planner.coverages,
            offset,
            results,
            advice=advice.text if advice else None,
            better_method=next((n for n in advice.instead if n in usable), None)
            if advice
            else None,
            thumbnail_of=lambda entry: thumbnails.stored(backend, entry.hash) or b"",
            new_pictures=self.caches.arrivals.count(plan, search.scope.filters, round.snapshot),
            is_whole=not offset and top >= round.total,
        )

    def explain(self, round: Round, entry: Entry) -> Explanation:
        """Explain a picture by the retriever that gave it its place in the round."""
        plan = self.plan
        if not plan.can_replay(round.snapshot):
            round = self.rank(round, 1)
        method, sources, findings = plan.main_method, {}, round.findings
        with self.backend.reading() as db:
            item = shown.ranked_item(db, round, entry.hash) or items.whole(entry.hash)
        query = self.search.query
        match = None
        if findings and plan.confirming and (match := findings.matches.get(id_of(entry.hash))):
            tile = Box.parse(match.tile) if match.tile else None
            method, item = plan.confirming.method, items.part(entry.hash, tile, match.position)
            if match.clip_time is not None and match.example is not None:
                query = replace(query, examples=[query.examples[match.example].at(match.clip_time)])
            if match.frame_time is not None:
                item = replace(item, position=Position(match.frame_time))
        elif findings:
            corpus = self.corpus(round.lengths)
            request = self._request(Round(), corpus.parts)
            sources = execution.followed_sources(plan, corpus, request, findings)
        found = explaining.explain(self.backend, method, query, item, sources)
        if match:
            notes = [_OWN_FILE] if match.score == 1 else []
            notes += [ONLY_IN_TIME] if differs_only_in_time(match) else []
            found = _at_distance(found, 1 - match.score, *notes)
        elif plan.locates:
            found = self._as_ranked(found, round, item)
        return replace(found, notes=(_BY_MARKS, *found.notes)) if round.marks else found

    def _as_ranked(self, found: Explanation, round: Round, item: Item) -> Explanation:
        """Give a region's explanation the distance that ranked it, after any second look."""
        similar = round.ranking[round.tiers.get(SIMILAR, 0) :]
        ranked = similar["distance"][similar["id"] == item.id].tolist()
        index = self.plan.ranking and self.corpus(round.lengths).index_of(self.plan.ranking)
        if not (ranked and index):
            return found
        within = IdFilter(ContentSet.of(np.array([item.id])))
        firsts = index.search(self.query, 1, within).distances.tolist()
        nearer = [each for each in firsts if f"{each:.3f}" > f"{ranked[0]:.3f}"]
        return _at_distance(found, ranked[0], *(_RESCORED.format(d, ranked[0]) for d in nearer))

    def corpus(self, lengths: dict[int, int]) -> Corpus:
        """Return what the plan searches: the logs with these ids, each up to its length."""
        searched = {log.collection_id for log in self.plan.logs if log.id in lengths}
        among = [each for each in self.plan.coverage.logs if each.id in searched]
        scope = replace(self.search.scope, collection_ids=tuple(each.id for each in among))
        with self.backend.reading() as db:
            within = self.caches.filtered.of(db, among, scope.filters)
            parts = self.caches.indexes.part_map(db, self.plan.logs)
        if parts and within:
            within = _with_parts(within, parts)

        def index_of(retriever: Retriever) -> Index | None:
            if not (logs := [log for log in retriever.logs.values() if log.id in lengths]):
                return None
            with self.backend.reading() as db:
                index = self.caches.indexes.snapshot(db, logs, [lengths[log.id] for log in logs])
            if self.query.terms:
                return fusion.FusedIndex(index, retriever.method, self.query)
            return index

        return Corpus(self.backend, scope, index_of, within, parts)

    def _located(self, results: list[Result], round: Round) -> list[Result]:
        """Give each unconfirmed result the region that matched, if the method knows it."""
        if not self.plan.has_regions:
            return results
        unconfirmed = [each.item for each in results if not each.match]
        boxes = locating.boxes(self.backend, self.plan.main_method, self.query, unconfirmed)
        boxes |= {
            each.item.hash: Box.parse(box)
            for each in results
            if (box := round.regions.get(each.picture.hash))
            if round.position_of(each.picture.hash) in (None, each.position)
        }
        return [replace(each, region=boxes.get(each.item.hash, each.region)) for each in results]

    def _with_hits(self, results: list[Result], round: Round) -> list[Result]:
        """Give each video and document its other good places."""
        corpus, ranking = cache(lambda: self.corpus(round.lengths)), self.plan.ranking

        def with_hits(each: Result) -> Result:
            if each.position and each.match:
                return replace(each, hits=other_hits.confirmed(each.match, each.position))
            if each.position and ranking:
                found = other_hits.similar(
                    corpus(),
                    ranking,
                    self.query,
                    each.item,
                    each.distance,
                    by_words=self.plan.by_words_alone,
                )
                return replace(each, hits=found)
            return each

        return list(map(with_hits, results))

    def _request(self, round: Round, parts: PartMap) -> Request:
        query, marks = self.search.query, None
        if self.plan.ranking and round.marks:
            marks = marking.encode(self.backend, self.plan.ranking.method, round, self.query)
        whole = [n for n, example in enumerate(query.examples) if example.is_whole]
        probes = partial(encoding.probes, self.backend, self.plan, query)
        return Request(
            self.query,
            probes,
            whole,
            marks,
            parts.with_parts(ids_of(round.marks)),
            cache(partial(encoding.part_features, self.backend, self.plan, query)),
            partial(marking.probes, self.backend, self.plan, round, self.query),
            lambda: [encoding.picture_of(self.backend, e, WORKING_SIDE) for e in query.examples],
            {n: example.selection.crop for n, example in enumerate(query.examples)},
            {n: example.position for n, example in enumerate(query.examples)},
            lambda number: encoding.shot_of(self.backend, query.examples[number]),
        )


def _at_distance(found: Explanation, distance: float, *notes: str) -> Explanation:
    """Return an explanation that has one share with this distance, and these notes first."""
    shares = dict.fromkeys(found.shares, distance) if len(found.shares) == 1 else found.shares
    return replace(found, shares=shares, notes=(*notes, *found.notes))


@lru_cache(_QUERIES_KEPT)  # An index remembers its share of a set for as long as that lives.
def _with_parts(contents: ContentSet, parts: PartMap) -> ContentSet:
    return ContentSet.of(parts.with_parts(contents.ids))


def _share_scans(searches: list[PreparedSearch]) -> None:
    """Tell each index of its coming queries. Words and pictures may go to different methods."""
    for first in {each.search.method_key: each for each in searches}.values():
        corpus = first.corpus({log.id: log.length for log in first.plan.logs})
        if first.plan.ranking and (index := corpus.index_of(first.plan.ranking)):
            key = first.search.method_key
            index.expect([s.query for s in searches if s.search.method_key == key], corpus.within)
