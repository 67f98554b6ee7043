"""From a search, stored or new, to a ranking of the catalogue as it is now."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, Self

import numpy as np
from sqlalchemy import Connection

from lookalike.derived.index_readers import Indexes
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    TooLargeError,
)
from lookalike.indexes import ContentSet, EncodedQuery, Hits, Ids, Index
from lookalike.library import browsing
from lookalike.library.filters import Filters
from lookalike.library.items import ids_of
from lookalike.library.scopes import FilteredContents, Scope
from lookalike.methods.features import from_bytes
from lookalike.methods.keypoints import Match, Probe, in_order
from lookalike.pictures import WHOLE
from lookalike.retrieval import coverage, encoding, folding, pipeline
from lookalike.retrieval.confirming import NO_HITS, Findings, areas_of, finder_for
from lookalike.retrieval.coverage import Coverage
from lookalike.retrieval.limits import limits_of
from lookalike.retrieval.query import MAX_EXAMPLES, Query
from lookalike.searches import marking, stored
from lookalike.searches.arrivals import Arrivals
from lookalike.searches.stored import RANKED, Round, Search
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

MIN_RANKED = 240
"""So that the first pages need no second ranking."""
_QUERIES_KEPT = 8
_QUERIES_AT_ONCE = 32
"""Each holds a distance for every picture meanwhile."""
_FAULTS_OF_QUERY = (InvalidInputError, TooLargeError)
_ENOUGH_POINTS = 20
"""A query with fewer may well miss its source."""


@dataclass(frozen=True, eq=False)
class PreparedSearch:
    """A search, with the collections that it runs against just now."""

    search: Search
    coverage: Coverage
    query: EncodedQuery
    """For the method that ranks."""
    for_visitor: bool

    def is_outdated(self, round: Round) -> bool:
        """Whether the round was never ranked, or by an index that has been rebuilt or deleted."""
        return not self.coverage.can_replay(round.snapshot)

    def stored_as(self, search: Search) -> Self:
        """Return it under the id and the owner of that stored search, which may be a copy."""
        own = replace(search, method_key=self.search.method_key, features=self.search.features)
        return replace(self, search=own)


class Ranker:
    def __init__(self, backend: Backend, unread: Callable[[Connection], Mapping[int, int]]) -> None:
        """`unread` counts, by collection id, the files that imports have yet to read."""
        self._backend, self._unread = backend, unread
        self.indexes, self._filtered = Indexes(backend), FilteredContents()
        self.arrivals = Arrivals(backend, self._filtered)
        # An index keeps a query's distances while the query lives, which spares each round a scan.
        self._latest_queries = lru_cache(_QUERIES_KEPT)(lambda *_: list[EncodedQuery]())

    def through(self, backend: Backend) -> Self:
        """For another view of the same catalogue. The two share what they have loaded."""
        other = copy(self)
        other._backend = backend
        return other

    def coverages(self, db: Connection, scope: Scope) -> list[Coverage]:
        return coverage.of_collections(self._backend, db, scope.collections(db), self._unread(db))

    def prepare(
        self, scope: Scope, query: Query, method: str | None, *, by_visitor: bool
    ) -> PreparedSearch:
        limits_of(self._backend).check_examples(query)
        with self._backend.reading() as db:
            chosen = self._choose(db, scope, method, for_text=bool(query.text))
            if len(query.examples) > MAX_EXAMPLES:  # Too many for `auto` to confirm.
                chosen = chosen.ranking or chosen
            folder = scope.filters.folder
            if folder and not browsing.page(db, scope.ids(db), 1, Filters(folder)):
                raise NotFoundError(f"There are no pictures in a folder named {folder!r}.")
        unencoded = Search(stored.new_id(), scope, chosen.method.name, query, "", [], by_visitor)
        return self._encoded(unencoded, chosen, by_visitor)

    def resume(self, search: Search, *, for_visitor: bool) -> PreparedSearch:
        if search.method not in self._backend.methods:
            raise ConflictError(f"This search's method, {search.method}, is no longer installed.")
        with self._backend.reading() as db:
            chosen = self._choose(db, search.scope, search.method, ranking_key=search.method_key)
        return self._encoded(search, chosen, for_visitor)

    def new_pictures(self, searches: Sequence[Search]) -> dict[str, int]:
        """Count, for each search by its id, the pictures that its current round hasn't ranked."""
        counts = dict.fromkeys((each.id for each in searches), 0)
        with self._backend.reading() as db:
            snapshots = stored.current_snapshots(db, list(counts))
            choose = cache(partial(self._choose, db))
            for each in searches:
                with suppress(ConflictError, InvalidInputError, NotFoundError):  # It can't be run.
                    scope, snapshot = each.scope, snapshots.get(each.id, [])
                    chosen = choose(
                        Scope(scope.collection_ids), each.method, ranking_key=each.method_key
                    )
                    if chosen.can_replay(snapshot):  # Otherwise opening it ranks everything.
                        counts[each.id] = self.arrivals.count(chosen, scope.filters, snapshot)
        return counts

    def first_rounds(
        self, scope: Scope, queries: Iterable[Query], method: str | None, k: int
    ) -> Iterator[tuple[PreparedSearch, Round] | LookalikeError]:
        """For each query, its first round, or what is wrong with it. Several share each scan."""
        for some in in_chunks(queries, _QUERIES_AT_ONCE):
            every = [self._prepare_or_blame(scope, query, method) for query in some]
            self._expect([each for each in every if isinstance(each, PreparedSearch)])
            for each in every:
                yield self._rank_or_blame(each, k) if isinstance(each, PreparedSearch) else each

    def rank(self, prepared: PreparedSearch, round: Round, k: int) -> Round:
        """The round, ranked by its marks. If it has a snapshot, later pictures take no part."""
        covered, filters = prepared.coverage, prepared.search.scope.filters
        lengths = {log_id: length for _, log_id, length in round.snapshot}
        lengths = lengths or {log.id: log.length for log in covered.every_log}
        logs = [log for log in covered.every_log if log.id in lengths]
        snapshot = [[log.collection_id, log.id, lengths[log.id]] for log in logs]
        among = [each for each in covered.logs if any(each.id == log.collection_id for log in logs)]
        if covered.ranking and round.marks:
            marking.describe_missing(self._backend, covered.ranking.method, round.marks)
        with self._backend.reading() as db:
            within = self._filtered.of(db, among, filters)
            scope = Scope(tuple(each.id for each in among), filters)
            similar = self._by_likeness(db, prepared, round, lengths, within)
            k, marked = max(k, MIN_RANKED), ids_of(round.marks)
            findings = round.findings if round.snapshot else None
            if (
                not findings
                and covered.confirming
                and (index := self._index(db, covered.confirming, lengths))
            ):
                findings = self._confirm(prepared, index, scope, within, similar(k).ids)
            if findings and (from_sources := self._from_sources(db, prepared, findings, lengths)):
                similar = self._by_likeness(db, from_sources, round, lengths, within)
            hits = folding.folded(
                db,
                scope,
                (lambda k: findings.ahead_of(similar(k), marked)) if findings else similar,
                k,
                marked,
            )
        ranking = np.empty(len(hits), RANKED)
        ranking["id"], ranking["distance"] = hits.ids, hits.distances
        total, tiers = hits.total or 0, dict(hits.tiers)
        return replace(
            round, ranking=ranking, total=total, tiers=tiers, snapshot=snapshot, findings=findings
        )

    def _prepare_or_blame(
        self, scope: Scope, query: Query, method: str | None
    ) -> PreparedSearch | LookalikeError:
        try:
            return self.prepare(scope, query, method, by_visitor=self._backend.for_visitor)
        except _FAULTS_OF_QUERY as error:
            return error

    def _rank_or_blame(
        self, prepared: PreparedSearch, k: int
    ) -> tuple[PreparedSearch, Round] | LookalikeError:
        try:
            return prepared, self.rank(prepared, Round(), k)
        except _FAULTS_OF_QUERY as error:
            return error

    def _expect(self, searches: Sequence[PreparedSearch]) -> None:
        """They have one scope, but words and pictures may go to different methods."""
        for key in {each.search.method_key for each in searches}:
            same = [each for each in searches if each.search.method_key == key]
            if part := (first := same[0]).coverage.ranking:
                among, filters = list(first.coverage.logs), first.search.scope.filters
                with self._backend.reading() as db:
                    within = self._filtered.of(db, among, filters)
                    index = self.indexes.snapshot(db, list(part.logs.values()))
                index.expect([each.query for each in same], within)

    def _by_likeness(
        self,
        db: Connection,
        prepared: PreparedSearch,
        round: Round,
        lengths: Mapping[int, int],
        within: ContentSet | None,
    ) -> Callable[[int], Hits]:
        """A function from k to the best k."""
        part = prepared.coverage.ranking
        if not part or not (index := self._index(db, part, lengths)):
            return lambda _: NO_HITS
        marks = marking.encode(db, part.method, round.marks) if round.marks else None
        rank = partial(pipeline.rank, index, part.method, prepared.query, within=within)
        return cache(partial(rank, marks=marks, rerank=prepared.search.query.rerank))

    def _from_sources(
        self,
        db: Connection,
        prepared: PreparedSearch,
        findings: Findings,
        lengths: Mapping[int, int],
    ) -> PreparedSearch | None:
        """Return the search with each example's confirmed source in its place, if it has any.

        An example of which the user has chosen a part stays, since they ask for that part.
        """
        part, query = prepared.coverage.ranking, prepared.search.query
        if not part:
            return None
        sources = {
            number: content
            for number, content in sorted(findings.sources().items())
            if query.examples[number].selection == WHOLE and content != prepared.query.own[number]
        }
        if not (sources and (index := self._index(db, part, lengths))):
            return None
        ids = np.fromiter(sources.values(), np.int64)
        if not index.contents().find(ids)[0].all():
            return None
        given, own = prepared.query.features, prepared.query.own.copy()
        features = [*given] if isinstance(given, Sequence) else given.copy()
        for number, content, found in zip(sources, ids, index.features(ids), strict=True):
            features[number], own[number] = found, content
        latest = self._latest_queries(prepared.search.id, part.method.key, *sources.items())
        latest[:] = latest or [replace(prepared.query, features=features, own=own)]
        return replace(prepared, query=latest[0])

    def _index(self, db: Connection, part: Coverage, lengths: Mapping[int, int]) -> Index | None:
        logs = [log for log in part.logs.values() if log.id in lengths]
        return self.indexes.snapshot(db, logs, [lengths[log.id] for log in logs]) if logs else None

    def _confirm(
        self,
        prepared: PreparedSearch,
        index: Index,
        scope: Scope,
        within: ContentSet | None,
        suggested: Ids,
    ) -> Findings:
        query = prepared.search.query
        limits_of(self._backend).check_examples(query)
        numbers = sorted(set(query.first_numbers))
        examples = [query.examples[number] for number in numbers]
        read = partial(encoding.picture_of, self._backend, for_visitor=prepared.for_visitor)
        probes = []
        try:
            for each in examples:
                with encoding.naming(each, query):
                    probe = Probe.of(read(each, self._backend.methods.auto.query_side))
                probes.append(probe.with_larger(partial(read, each)))
        except NotFoundError:
            if prepared.coverage.ranking:  # That method still has the example's features.
                return Findings()
            raise
        found = finder_for(self._backend, index, scope).matches(probes, within, suggested)
        matches = {id: replace(each, example=numbers[each.example]) for id, each in found.items()}
        for number, example in zip(numbers, examples, strict=True):
            own = ids_of([example.hash])
            is_there = index.contents(within).find(own)[0].any() or own[0] in suggested
            if is_there and example.selection == WHOLE:
                matches[int(own[0])] = Match.of_itself(number)
        has_detail = all(len(each.points) >= _ENOUGH_POINTS for each in probes)
        return Findings(
            in_order(matches, areas_of(self._backend, matches)),
            has_detail and prepared.coverage.misses_nothing,
        )

    def _choose(self, db: Connection, scope: Scope, method: str | None, **wishes: Any) -> Coverage:
        among = scope.collections(db)
        return coverage.choose(self._backend, db, among, method, self._unread(db), **wishes)

    def _encoded(self, search: Search, chosen: Coverage, for_visitor: bool) -> PreparedSearch:
        query = search.query
        chosen.method.check_options(query.options)
        if query.text and not chosen.reads_text:
            raise InvalidInputError(
                f"The method {chosen.method.name} searches by picture, not by words."
            )
        if not chosen.ranking:
            return PreparedSearch(search, chosen, EncodedQuery([]), for_visitor)
        method = chosen.ranking.method
        is_sound, features = from_bytes(method, search.features)
        if search.method_key != method.key or not is_sound.all():
            fresh = encoding.encode(self._backend, method, query, for_visitor=for_visitor)
            search = replace(
                search, method_key=method.key, features=[each.tobytes() for each in fresh]
            )
            features = from_bytes(method, search.features)[1]
        own = ids_of(example.hash for example in query.examples)
        latest = self._latest_queries(search.id, method.key)
        latest[:] = latest or [EncodedQuery(features, own, query.options)]
        return PreparedSearch(search, chosen, latest[0], for_visitor)
