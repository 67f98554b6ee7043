"""Starting a search, paging through it, and refining it: the life of its rounds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from lookalike.catalog import Catalog, lookup, thumbnails
from lookalike.catalog.locks import Lock
from lookalike.catalog.lookup import Entry
from lookalike.catalog.scopes import Scope
from lookalike.errors import InvalidInputError, LookalikeError, StorageError
from lookalike.search import encoding, marking, stored
from lookalike.search.marking import Clicks
from lookalike.search.query import Query
from lookalike.search.ranker import PreparedSearch, Ranker
from lookalike.search.results import Page, results_between
from lookalike.search.stored import Round, Search

TOP = 20
MAX_RESULTS = 100_000


@dataclass(frozen=True)
class Searcher:
    catalog: Catalog
    ranker: Ranker

    @property
    def for_visitor(self) -> bool:
        return self.catalog.for_visitor

    def start(
        self,
        scope: Scope,
        query: Query,
        method: str | None,
        top: int,
        inherited: Round | None = None,
    ) -> Page:
        """`inherited` is a round of another search, whose marks and clicks carry over."""
        _check_window(0, top)
        prepared = self.ranker.prepare(scope, query, method, by_visitor=self.for_visitor)
        marks, draft = (inherited.marks, inherited.draft) if inherited else ({}, {})
        shown = Round(marks, number=1, parent=0, step=1) if marks else Round()
        shown = self.ranker.rank(prepared, replace(shown, draft=draft), top)
        # The unmarked first round is ranked only if somebody goes back to it.
        rounds = [Round(), shown] if marks else [shown]
        search = replace(prepared.search, current_round=shown.number)
        files = self._files_for(query)
        with self.catalog.writing(Lock.SEARCHES) as db:
            scope.collections(db)
            stored.add(self.catalog, db, search, files, rounds)
        return self._page(replace(prepared, search=search), shown, 0, top)

    def preview(self, scope: Scope, query: Query, method: str | None, top: int) -> Page:
        """The first page of a search that isn't stored."""
        _check_window(0, top)
        prepared = self.ranker.prepare(scope, query, method, by_visitor=self.for_visitor)
        return self._page(prepared, self.ranker.rank(prepared, Round(), top), 0, top)

    def preview_each(
        self, scope: Scope, queries: Iterable[Query], method: str | None, top: int
    ) -> list[Page | LookalikeError]:
        _check_window(0, top)
        return [
            each if isinstance(each, LookalikeError) else self._page(*each, 0, top)
            for each in self.ranker.first_rounds(scope, queries, method, top)
        ]

    def compare(self, search_id: str, top: int) -> dict[str, Page | LookalikeError]:
        """Each of the scope's methods' answer to the same query. Nothing is stored."""
        _check_window(0, top)
        with self.catalog.reading() as db:
            search = self._get(db, search_id)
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
        _check_window(offset, top)
        prepared, shown = self._open(search_id, round)
        if prepared.is_outdated(shown) or len(shown.ranking) < min(offset + top, shown.total):
            shown = self._rank_further(prepared, shown, 2 * (offset + top))
        return self._page(prepared, shown, offset, top)

    def refine(self, search_id: str, clicks: Clicks, round: int | None, top: int) -> Page:
        """Add marks to those of `round` (or the current one), and rank again as a new round."""
        _check_window(0, top)
        search_id = self._changeable(search_id)
        while True:
            prepared, base = self._open(search_id, round)
            with self.catalog.reading() as db:
                marks = marking.with_clicks(db, base, clicks).marks_now
            new = self.ranker.rank(
                prepared, Round(marks, parent=base.number, step=base.step + 1), top
            )
            with self.catalog.writing(Lock.SEARCHES) as db:
                # If another request has added a round meanwhile, its marks count too.
                if self._round(db, search_id, round).number == base.number:
                    new = replace(new, number=stored.next_round_number(db, search_id))
                    stored.add_round(self.catalog, db, search_id, new)
                    break
        return self._page(prepared, new, 0, top)

    def mark(self, search_id: str, clicks: Clicks, round: int | None) -> str:
        search_id = self._changeable(search_id)
        with self.catalog.writing(Lock.SEARCHES) as db:
            old = self._round(db, search_id, round)
            stored.replace_round(
                self.catalog, db, search_id, old, marking.with_clicks(db, old, clicks)
            )
        return search_id

    def undo(self, search_id: str, round: int | None) -> str:
        search_id = self._changeable(search_id)
        with self.catalog.writing(Lock.SEARCHES) as db:
            stored.change(
                db, search_id, current_round=self._round(db, search_id, round).parent or 0
            )
        return search_id

    def start_over(self, search_id: str) -> str:
        search_id = self._changeable(search_id)
        with self.catalog.writing(Lock.SEARCHES) as db:
            first = self._round(db, search_id, 0)
            stored.replace_round(self.catalog, db, search_id, first, replace(first, draft={}))
            stored.change(db, search_id, current_round=0)
        return search_id

    def get(self, search_id: str, round: int | None = None) -> tuple[Search, Round]:
        with self.catalog.reading() as db:
            search = self._get(db, search_id)
            return search, stored.get_round(db, search, round)

    def _get(self, db: Connection, search_id: str) -> Search:
        return stored.get(self.catalog, db, search_id)

    def _round(self, db: Connection, search_id: str, number: int | None) -> Round:
        return stored.get_round(db, self._get(db, search_id), number)

    def _open(self, search_id: str, round: int | None) -> tuple[PreparedSearch, Round]:
        search, shown = self.get(search_id, round)
        return self.ranker.resume(search, for_visitor=self.for_visitor), shown

    def _changeable(self, search_id: str) -> str:
        """A visitor's clicks on the owner's search go to a new copy of it."""
        if not self.for_visitor or self.get(search_id)[0].by_visitor:
            return search_id
        with self.catalog.writing(Lock.SEARCHES) as db:
            return stored.copy_for_visitor(self.catalog, db, self._get(db, search_id))

    def _files_for(self, query: Query) -> dict[str, bytes]:
        """Uploads, and pictures that have left every collection since a kept search took them."""
        chosen = [each.hash for each in query.examples if each.collection_id is not None]
        with self.catalog.reading() as db:
            visible = lookup.copies(db, None, chosen)
        return {
            each.hash: encoding.data_of(self.catalog, each, for_visitor=self.for_visitor)
            for each in query.examples
            if each.collection_id is None or each.hash not in visible
        }

    def _rank_further(self, prepared: PreparedSearch, shown: Round, k: int) -> Round:
        """What has been shown keeps its place, whatever has left the collection since."""
        is_outdated, search_id = prepared.is_outdated(shown), prepared.search.id
        fresh = self.ranker.rank(prepared, replace(shown, snapshot=[]) if is_outdated else shown, k)
        with self.catalog.writing(Lock.SEARCHES) as db:
            old = self._round(db, search_id, shown.number)
            if prepared.is_outdated(old):
                new = replace(fresh, draft=old.draft)
            else:
                more = fresh.ranking[~np.isin(fresh.ranking["id"], old.ranking["id"])]
                ranking = np.concatenate([old.ranking, more])
                total = len(ranking) if len(fresh.ranking) == fresh.total else old.total
                new = replace(old, ranking=ranking, total=total)
            stored.replace_round(self.catalog, db, search_id, old, new)
        return new

    def _thumbnail(self, entry: Entry) -> bytes:
        return thumbnails.stored(self.catalog, entry.hash) or b""

    def _page(self, prepared: PreparedSearch, round: Round, offset: int, top: int) -> Page:
        with self.catalog.reading() as db:
            results = results_between(db, prepared.search, round, offset, offset + top)
        if self.for_visitor:
            results = [result.for_visitor() for result in results]
        page = Page(
            prepared.search, round, prepared.coverage, offset, results, thumbnail_of=self._thumbnail
        )
        if not prepared.coverage.ranking:
            return page
        method = prepared.coverage.ranking.method
        if not (advice := next(filter(None, map(method.advice, prepared.query.features)), None)):
            return page
        with self.catalog.reading() as db:
            usable = [each for each in self.ranker.coverages(db, page.search.scope) if each.logs]
        names = {each.method.name for each in usable}
        better = next((name for name in advice.instead if name in names), None)
        return replace(page, advice=advice.text, better_method=better)


def _check_window(offset: int, top: int) -> None:
    if top < 1 or offset < 0 or offset + top > MAX_RESULTS:
        raise InvalidInputError(f"Ask for at least 1 result, within the first {MAX_RESULTS:,}.")
