"""Starting a search, paging through it, and refining it: the life of its rounds."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from lookalike.derived import thumbnails
from lookalike.errors import LookalikeError, StorageError
from lookalike.library import lookup
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope
from lookalike.retrieval.limits import Limits, limits_of
from lookalike.retrieval.query import Query
from lookalike.retrieval.ranker import PreparedSearch, Ranker
from lookalike.searches import expiry, marking, stored
from lookalike.searches.marking import Clicks
from lookalike.searches.results import Page, results_between
from lookalike.searches.stored import Round, Search
from lookalike.storage.backend import Backend
from lookalike.storage.locks import Lock

TOP = 20


@dataclass(frozen=True)
class Searcher:
    backend: Backend
    ranker: Ranker

    @property
    def for_visitor(self) -> bool:
        return self.backend.for_visitor

    @property
    def limits(self) -> Limits:
        return limits_of(self.backend)

    def start(
        self,
        scope: Scope,
        query: Query,
        method: str | None,
        top: int,
        inherited: Sequence[Round] = (),
    ) -> Page:
        """Rank and store a new search, and return its first page.

        `inherited` is a chain of another search's rounds, whose marks and clicks carry over.
        """
        self.limits.check_window(0, top)
        self.limits.check_rounds(len(inherited))
        prepared = self.ranker.prepare(scope, query, method, by_visitor=self.for_visitor)
        rounds = [
            Round(
                each.marks,
                number=step,
                parent=step - 1 if step else None,
                step=step,
                draft=each.draft,
            )
            for step, each in enumerate(inherited or [Round()])
        ]
        # The earlier rounds are ranked only if somebody goes back to them.
        rounds[-1] = shown = self.ranker.rank(prepared, rounds[-1], top)
        search = replace(prepared.search, current_round=shown.number)
        files = self._files_for(query)
        with self.backend.writing(Lock.SEARCHES) as db:
            scope.collections(db)
            stored.add(self.backend, db, search, files, rounds)
        return self._page(replace(prepared, search=search), shown, 0, top)

    def preview(self, scope: Scope, query: Query, method: str | None, top: int) -> Page:
        """The first page of a search that isn't stored."""
        self.limits.check_window(0, top)
        prepared = self.ranker.prepare(scope, query, method, by_visitor=self.for_visitor)
        return self._page(prepared, self.ranker.rank(prepared, Round(), top), 0, top)

    def preview_each(
        self, scope: Scope, queries: Iterable[Query], method: str | None, top: int
    ) -> list[Page | LookalikeError]:
        self.limits.check_window(0, top)
        return [
            each if isinstance(each, LookalikeError) else self._page(*each, 0, top)
            for each in self.ranker.first_rounds(scope, queries, method, top)
        ]

    def compare(self, search_id: str, top: int) -> dict[str, Page | LookalikeError]:
        """Each of the scope's methods' answer to the same query. Nothing is stored."""
        self.limits.check_compared(top)
        with self.backend.reading() as db:
            search = self._get(db, search_id)
            self.limits.check_examples(search.query)
            names = [each.method.name for each in self.ranker.coverages(db, search.scope)]
        answers: dict[str, Page | LookalikeError] = {}
        for name in names:
            query = search.query if name == search.method else search.query.for_another_method()
            try:
                answers[name] = self.preview(search.scope, query, name, top)
            except StorageError:
                raise
            except LookalikeError as error:
                answers[name] = error
        return answers

    def page(self, search_id: str, round: int | None, offset: int, top: int) -> Page:
        self.limits.check_window(offset, top)
        prepared, shown = self._open(search_id, round)
        if prepared.is_outdated(shown) or len(shown.ranking) < min(offset + top, shown.total):
            shown = self._rank_further(prepared, shown, 2 * (offset + top))
        return self._page(prepared, shown, offset, top)

    def refine(self, search_id: str, clicks: Clicks, round: int | None, top: int) -> Page:
        """Add marks to those of `round` (or the current one), and rank again as a new round."""
        self.limits.check_window(0, top)
        while True:
            prepared, base = self._open(search_id, round)
            with self.backend.reading() as db:
                self.limits.check_rounds(stored.next_round_number(db, search_id) + 1)
                marks = marking.with_clicks(db, base, clicks).marks_now
            new = self.ranker.rank(
                prepared, Round(marks, parent=base.number, step=base.step + 1), top
            )
            with self._changing(search_id) as (db, search):
                search_id = search.id
                # If another request has added a round meanwhile, its marks count too.
                if stored.get_round(db, search, round).number == base.number:
                    new = replace(new, number=stored.next_round_number(db, search.id))
                    stored.add_round(db, search.id, new)
                    break
        return self._page(prepared.stored_as(search), new, 0, top)

    def refresh(self, search_id: str, round: int | None, top: int) -> Page:
        """Rank a round again, with the pictures that have arrived since. Its marks stay."""
        self.limits.check_window(0, top)
        prepared, shown = self._open(search_id, round)
        fresh = self.ranker.rank(prepared, replace(shown, snapshot=[]), top)
        with self._changing(search_id) as (db, search):
            old = stored.get_round(db, search, shown.number)
            stored.replace_round(db, search.id, old, fresh := replace(fresh, draft=old.draft))
        return self._page(prepared.stored_as(search), fresh, 0, top)

    def mark(self, search_id: str, clicks: Clicks, round: int | None) -> str:
        with self._changing(search_id) as (db, search):
            old = stored.get_round(db, search, round)
            stored.replace_round(db, search.id, old, marking.with_clicks(db, old, clicks))
        return search.id

    def undo(self, search_id: str, round: int | None) -> str:
        """Make the round before the current one, and give it the clicks that were made since."""
        with self._changing(search_id) as (db, search):
            left = stored.get_round(db, search, round)
            parent = stored.get_round(db, search, left.parent or 0)
            stored.replace_round(db, search.id, parent, marking.with_draft(parent, left.draft))
            stored.change(db, search.id, current_round=parent.number)
        return search.id

    def start_over(self, search_id: str) -> str:
        with self._changing(search_id) as (db, search):
            first = stored.get_round(db, search, 0)
            stored.replace_round(db, search.id, first, replace(first, draft={}))
            stored.change(db, search.id, current_round=0)
        return search.id

    def chain(self, search_id: str, round: int | None) -> tuple[Search, list[Round]]:
        """Return a search, and its rounds from the first results to this one."""
        with self.backend.reading() as db:
            search = self._get(db, search_id)
            return search, stored.chain(db, search, round)

    def get(self, search_id: str, round: int | None = None) -> tuple[Search, Round]:
        with self.backend.reading() as db:
            search = self._get(db, search_id)
            return search, stored.get_round(db, search, round)

    def _get(self, db: Connection, search_id: str) -> Search:
        return stored.get(self.backend, db, search_id)

    def _open(self, search_id: str, round: int | None) -> tuple[PreparedSearch, Round]:
        search, shown = self.get(search_id, round)
        return self.ranker.resume(search, for_visitor=self.for_visitor), shown

    @contextmanager
    def _changing(self, search_id: str) -> Iterator[tuple[Connection, Search]]:
        """Open the transaction for a user's clicks, and give the search that they go to.

        A visitor's clicks on the owner's search go to a new copy of it. The owner's clicks on a
        visitor's search make it the owner's, so that no visitor can change or evict them.
        """
        with self.backend.writing(Lock.SEARCHES) as db:
            search = self._get(db, search_id)
            if self.for_visitor and not search.by_visitor:
                search = self._get(db, stored.copy_for_visitor(db, search))
            elif search.by_visitor and not self.for_visitor:
                stored.change(db, search.id, by_visitor=False)
                search = replace(search, by_visitor=False)
            yield db, search
            expiry.make_room(self.backend, db, search.id)

    def _files_for(self, query: Query) -> dict[str, bytes | None]:
        """Return the uploads and the examples that have left every collection, by hash."""
        chosen = [each.hash for each in query.examples if each.collection_id is not None]
        with self.backend.reading() as db:
            visible = lookup.copies(db, None, chosen)
        needed = [
            each
            for each in query.examples
            if each.collection_id is None or each.hash not in visible
        ]
        uploads = {each.hash: each.upload for each in needed if each.upload is not None}
        return {each.hash: uploads.get(each.hash) for each in needed}

    def _rank_further(self, prepared: PreparedSearch, shown: Round, k: int) -> Round:
        """Return the round with at least `k` ranked. A visitor stores nothing in the owner's."""
        is_outdated = prepared.is_outdated(shown)
        fresh = self.ranker.rank(prepared, replace(shown, snapshot=[]) if is_outdated else shown, k)
        if self.for_visitor and not prepared.search.by_visitor:
            return _extended(prepared, shown, fresh)
        with self.backend.writing(Lock.SEARCHES) as db:
            search = self._get(db, prepared.search.id)
            old = stored.get_round(db, search, shown.number)
            new = _extended(prepared, old, fresh)
            if search.by_visitor or not self.for_visitor:  # The owner may have taken it meanwhile.
                stored.replace_round(db, search.id, old, new)
                expiry.make_room(self.backend, db, search.id)
        return new

    def _thumbnail(self, entry: Entry) -> bytes:
        return thumbnails.stored(self.backend, entry.hash) or b""

    def _page(self, prepared: PreparedSearch, round: Round, offset: int, top: int) -> Page:
        with self.backend.reading() as db:
            results = results_between(db, prepared.search, round, offset, offset + top)
        if self.for_visitor:
            results = [result.for_visitor() for result in results]
        search, covered = prepared.search, prepared.coverage
        new = self.ranker.arrivals.count(covered, search.scope.filters, round.snapshot)
        page = Page(
            search,
            round,
            covered,
            offset,
            results,
            thumbnail_of=self._thumbnail,
            new_pictures=new,
            is_whole=not offset and top >= round.total,
        )
        if not prepared.coverage.ranking:
            return page
        method = prepared.coverage.ranking.method
        if not (advice := next(filter(None, map(method.advice, prepared.query.features)), None)):
            return page
        with self.backend.reading() as db:
            usable = [each for each in self.ranker.coverages(db, page.search.scope) if each.logs]
        names = {each.method.name for each in usable}
        better = next((name for name in advice.instead if name in names), None)
        return replace(page, advice=advice.text, better_method=better)


def _extended(prepared: PreparedSearch, old: Round, fresh: Round) -> Round:
    """Add a deeper ranking to a round. What has been shown keeps its place, whatever has left."""
    if prepared.is_outdated(old):
        return replace(fresh, draft=old.draft)
    more = fresh.ranking[~np.isin(fresh.ranking["id"], old.ranking["id"])]
    ranking = np.concatenate([old.ranking, more])
    total = len(ranking) if len(fresh.ranking) == fresh.total else old.total
    return replace(old, ranking=ranking, total=total)
