"""This module provides `engine.searches`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache

from lookalike.arrays import Array
from lookalike.engine.service import Service
from lookalike.errors import (
    ConflictError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    NothingToDescribeError,
    StorageError,
    UnavailableError,
)
from lookalike.library import items, lookup
from lookalike.library.filtering.filters import Filters, Value
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope, refuse_unknown
from lookalike.media import encode_png, preview
from lookalike.media.previews import PREVIEW_SIDE
from lookalike.methods import NO_OPTIONS, Explanation, Options
from lookalike.methods.probing import probe_picture
from lookalike.overview import neighbours
from lookalike.overview.neighbours import Neighbours
from lookalike.pictures import Box, Position
from lookalike.retrieval import encoding, explaining, warming
from lookalike.retrieval.coverage import Coverage
from lookalike.retrieval.limits import Limits, limits_of
from lookalike.retrieval.query import Example, Query
from lookalike.row_lists import RowList
from lookalike.searches import exports, keeping, marking, regions, results, rounds, stored
from lookalike.searches.prepared import Caches, PreparedScope, PreparedSearch
from lookalike.searches.results import TOP, Page, Result
from lookalike.searches.stored import Round, Search


class Unchanged(Enum):
    UNCHANGED = "unchanged"


UNCHANGED = Unchanged.UNCHANGED
_CONFIRMED_BY_MARK = (
    "This match was confirmed against a picture that you marked relevant. "
    "What follows compares it with your query."
)


@dataclass(frozen=True)
class Searches(Service):
    """These calls start and refine stored searches. Without `round`, they mean the current one."""

    _caches: Caches

    @property
    def limits(self) -> Limits:
        """Return how much one call may ask for. A visitor's limits are lower."""
        return limits_of(self._backend)

    def start(
        self,
        query: Query,
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        top: int = TOP,
        quick: bool = False,
        **filters: Value,
    ) -> Page:
        """Search one collection, several, or all if None, and return the `top` results.

        `filters` are as for `Engine.search`. Collections that lack the method are
        named in the page's `not_searched`. With `quick`, `auto` leaves the search to the method
        that would rank for it, and confirms nothing.

        >>> query = Query([Example.of_picture(engine.pictures.get(2))])
        >>> engine.searches.start(query, "holiday", method="legendre").results[0].picture.id
        2
        """
        self.limits.check_window(0, top)
        scope = self._scope_of(collections, filters)
        return rounds.start(scope.new(query, scope.ranker(query, method) if quick else method), top)

    def preview(
        self,
        query: Query,
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        top: int = TOP,
        **filters: Value,
    ) -> Page:
        """Search as `start` does, but store nothing, so the page can't be refined or followed.

        >>> len(engine.searches.preview(Query([Example.of_file("query.jpg")]), top=2).results)
        2
        """
        self.limits.check_window(0, top)
        return self._scope_of(collections, filters).new(query, method).first_page(top)

    def preview_each(
        self,
        queries: Iterable[Query],
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        top: int = TOP,
        **filters: Value,
    ) -> list[Page | LookalikeError]:
        """Return each query's preview, or else what is wrong with it. Many share each scan.

        >>> queries = [Query([Example.of_picture(engine.pictures.get(n))]) for n in (1, 2)]
        >>> [page.results[0].picture.id for page in engine.searches.preview_each(queries)]
        [1, 2]
        """
        self.limits.check_window(0, top)
        return list(self._scope_of(collections, filters).first_pages(queries, method, top))

    def revise(
        self,
        search_id: str,
        query: Query | None = None,
        collections: str | Sequence[str] | Unchanged | None = UNCHANGED,
        *,
        method: str | Unchanged | None = UNCHANGED,
        round: int | None = None,
        keep_marks: bool = True,
        top: int = TOP,
        **filters: Value,
    ) -> Page:
        """Start a new search that differs from this one in what is given, as for `start`.

        A filter that is None is dropped.
        The round and those that led to it carry over with their marks, unless `keep_marks` is
        false. Without a new `query`, a new method gets neither the old one's options nor `rerank`.

        >>> refined = engine.refine(page, relevant=[1, 2])
        >>> engine.searches.revise(page.search.id, method="legendre").total
        4
        """
        self.limits.check_window(0, top)
        with self._backend.reading() as db:
            search = stored.get(self._backend, db, search_id)
            chain = stored.chain(db, search, round)
            scope = search.scope if collections is UNCHANGED else Scope.of(db, collections)
            # A search keeps a tag or a theme that has gone, but gets no unknown one.
            given = Filters.of(**filters).given.items()
            refuse_unknown(db, Filters(**dict(given - search.scope.filters.given.items())))
        scope = replace(scope, filters=Filters.of(**{**search.scope.filters.given, **filters}))
        method = search.method if method is UNCHANGED else method
        prepared = self._prepare(scope).like(search, method, query)
        return rounds.start(prepared, top, chain if keep_marks else ())

    def get(self, search_id: str) -> Search:
        """Return what was asked: its query, scope and method.

        >>> engine.searches.get(page.search.id).query.examples[0].name
        'query.jpg'
        """
        return self._get(search_id)[0]

    def page(
        self, search_id: str, round: int | None = None, offset: int = 0, top: int = TOP
    ) -> Page:
        """Return `top` results, from `offset` on. Paging neither repeats nor skips.

        >>> [result.rank for result in engine.searches.page(page.search.id, offset=4).results]
        [5, 6]
        """
        self.limits.check_window(offset, top)
        prepared, shown = self._open(search_id, round)
        is_short = len(shown.ranking) < min(offset + top, shown.total)
        if is_short or not prepared.plan.can_replay(shown.snapshot):
            shown = rounds.rank_further(prepared, shown, 2 * (offset + top))
        return prepared.page(shown, offset, top)

    def refine(
        self,
        search_id: str,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        *,
        round: int | None = None,
        top: int = TOP,
    ) -> Page:
        """Add marks, by picture id, and rank the unmarked pictures again as a new round.

        >>> engine.searches.refine(page.search.id, irrelevant=[3]).round.number
        1
        """
        self.limits.check_window(0, top)
        clicks = marking.clicks_of(relevant, irrelevant)
        while True:
            prepared, base = self._open(search_id, round)
            with self._backend.reading() as db:
                self.limits.check_rounds(stored.next_round_number(db, search_id) + 1)
                marked = marking.with_clicks(db, base, clicks)
            new = rounds.rank_anew(
                prepared,
                Round(marked.marks_now, parent=base.number, step=base.step + 1).with_boxes_of(
                    marked
                ),
                top,
            )
            with rounds.changing(self._backend, search_id) as (db, search):
                search_id = search.id
                # If another request has added a round meanwhile, its marks count too.
                if stored.get_round(db, search, round).number == base.number:
                    new = replace(new, number=stored.next_round_number(db, search.id))
                    stored.add_round(db, search.id, new)
                    break
        return replace(prepared, search=search).page(new, 0, top)

    def mark(
        self,
        search_id: str,
        clicks: Mapping[int, bool | None],
        round: int | None = None,
        *,
        positions: Mapping[int, Position] | None = None,
    ) -> str:
        """Remember marks, by picture id, without ranking again; None takes one back.

        A mark stands for the frame or page that its result shows, unless `positions` has another.
        Returns the id of the search that has them, which for a visitor may be a copy.

        >>> engine.searches.mark(page.search.id, {1: True, 2: False}) == page.search.id
        True
        """
        with rounds.changing(self._backend, search_id) as (db, search):
            old = stored.get_round(db, search, round)
            new = marking.with_clicks(db, old, clicks, positions)
            stored.replace_round(db, search.id, old, new)
        return search.id

    def move_regions(
        self, search_id: str, boxes: Mapping[int, Box | None], round: int | None = None
    ) -> str:
        """Say where the object is in some pictures, by id, so that their marks count for that.

        None leaves it to the method again. Returns the id of the search, as `mark` does.

        >>> engine.searches.move_regions(page.search.id, {1: None}) == page.search.id
        True
        """
        with rounds.changing(self._backend, search_id) as (db, search):
            old = stored.get_round(db, search, round)
            stored.replace_round(db, search.id, old, marking.with_regions(db, old, boxes))
        return search.id

    def regions(
        self, search_id: str, picture_ids: Iterable[int], round: int | None = None
    ) -> dict[int, Box | None]:
        """Return where these pictures show the query, by id, even if they are marked.

        A region is None if the method doesn't know. A picture that has left is left out.

        >>> engine.searches.regions(page.search.id, [1])
        {1: None}
        """
        prepared, shown = self._open(search_id, round)
        with self._backend.reading() as db:
            entries = list(lookup.by_ids(db, picture_ids).values())
        return regions.regions_of(prepared, shown, entries)

    def marked(self, search_id: str, round: int | None = None) -> tuple[list[Entry], list[Entry]]:
        """Return the pictures marked relevant, and those marked irrelevant.

        >>> refined = engine.refine(page, relevant=[1], irrelevant=[5, 6])
        >>> [len(side) for side in engine.searches.marked(page.search.id)]
        [1, 2]
        """
        search, shown = self._get(search_id, round)
        with self._backend.reading() as db:
            return results.marked_pictures(db, search, shown)

    def undo(self, search_id: str, round: int | None = None) -> Page:
        """Go back to the round before, and return its first page. Later calls of `mark` stay.

        >>> engine.searches.undo(engine.refine(page, relevant=[1]).search.id).total
        6
        """
        with rounds.changing(self._backend, search_id) as (db, search):
            left = stored.get_round(db, search, round)
            parent = stored.get_round(db, search, left.parent or 0)
            kept = marking.with_draft(parent, left.draft).with_boxes_of(left)
            stored.replace_round(db, search.id, parent, kept)
            stored.change(db, search.id, current_round=parent.number)
        return self.page(search.id)

    def start_over(self, search_id: str) -> Page:
        """Go back to the first results, with no marks, and return their first page.

        >>> engine.searches.start_over(engine.refine(page, relevant=[1]).search.id).total
        6
        """
        with rounds.changing(self._backend, search_id) as (db, search):
            first = stored.get_round(db, search, 0)
            stored.replace_round(
                db, search.id, first, replace(first, draft={}).with_boxes_of(Round())
            )
            stored.change(db, search.id, current_round=0)
        return self.page(search.id)

    def refresh(self, search_id: str, round: int | None = None, top: int = TOP) -> Page:
        """Rank a round again with its `new_pictures`. The search keeps its id and its marks.

        >>> job = engine.import_path(Path("query.jpg").rename("photos/new.jpg").parent, "holiday")
        >>> engine.searches.page(page.search.id).new_pictures
        1
        >>> engine.searches.refresh(page.search.id).total
        7
        """
        self.limits.check_window(0, top)
        prepared, shown = self._open(search_id, round)
        fresh = rounds.rank_anew(prepared, shown, top)
        with rounds.changing(self._backend, search_id) as (db, search):
            old = stored.get_round(db, search, shown.number)
            stored.replace_round(
                db, search.id, old, fresh := replace(fresh, draft=old.draft).with_boxes_of(old)
            )
        return replace(prepared, search=search).page(fresh, 0, top)

    def new_pictures(self, searches: Iterable[Search]) -> dict[str, int]:
        """Count, by search id, the pictures that have arrived or changed since it was ranked.

        >>> list(engine.searches.new_pictures([page.search]).values())
        [0]
        """
        every = [self.get(each.id) if self._for_visitor else each for each in searches]
        counts, prepare = dict.fromkeys((each.id for each in every), 0), cache(self._prepare)
        with self._backend.reading() as db:
            snapshots = stored.current_snapshots(db, list(counts))
        for each in every:
            with suppress(ConflictError, InvalidInputError, NotFoundError):  # It can't be run.
                plan = prepare(Scope(each.scope.collection_ids)).plan_of(each)
                # A round that can't be replayed is ranked anew when it is opened.
                if plan.can_replay(snapshot := snapshots.get(each.id, [])):
                    counts[each.id] = self._caches.arrivals.count(
                        plan, each.scope.filters, snapshot
                    )
        return counts

    def neighbours(self, picture_id: int, top: int = TOP) -> list[Result]:
        """Return the other pictures of its collection that look most like it. Nothing is stored.

        >>> len(engine.searches.neighbours(1))
        5
        """
        self.limits.check_window(0, top + 1)
        with self._backend.reading() as db:
            entry = lookup.get(db, picture_id)
        scope, query = (
            self._prepare(Scope((entry.collection_id,))),
            Query([Example.of_picture(entry)]),
        )
        for name in (
            n for n, plan in scope.planner.plans.items() if plan.logs and not plan.confirming
        ):
            with suppress(NothingToDescribeError, UnavailableError):
                found = scope.new(query, name).first_page(top + 1).results
                return [each for each in found if entry not in (each.picture, *each.copies)][:top]
        return []

    def all_neighbours(
        self,
        collections: str | Sequence[str] | None = None,
        top: int = 10,
        *,
        method: str | None = None,
        **filters: Value,
    ) -> RowList[Neighbours]:
        """Return every picture that passes the filters, with its `top` nearest among those.

        A picture's identical files and confirmed copies aren't among its neighbours.

        >>> rows = engine.searches.all_neighbours("holiday", top=2).to_rows()
        >>> len(rows), rows[1]["path"], rows[1]["rank"]
        (12, 'beach/0.jpg', 2)
        """
        with self._backend.reading() as db:
            scope = Scope.of(db, collections, **filters)
        return neighbours.of_every_picture(self._backend, self._caches, scope, method, top)

    def keep(self, search_id: str, *, kept: bool = True, name: str | None = None) -> None:
        """Keep a search from expiring, with a copy of each example; or let it go.

        `name` names it, and an empty one takes its name away.

        >>> engine.searches.keep(page.search.id, name="Sunsets")
        >>> [(search.kept, search.name) for search in engine.searches.kept()]
        [(True, 'Sunsets')]
        """
        keeping.keep(self._backend, search_id, kept=kept, name=name)

    def kept(self, limit: int = 200) -> list[Search]:
        """Return up to `limit` kept searches, the last used first. A visitor is told of none.

        >>> engine.searches.keep(page.search.id)
        >>> [search.method for search in engine.searches.kept()]
        ['roi']
        """
        with self._backend.reading() as db:
            return [] if self._for_visitor else stored.kept(db, limit)

    def methods(self, search_id: str) -> list[Coverage]:
        """Return the methods that some collection of its scope has, the best first.

        >>> [each.method.name for each in engine.searches.methods(page.search.id)]
        ['roi', 'legendre']
        """
        return self._prepare(self.get(search_id).scope).planner.coverages

    def compare(self, search_id: str, top: int = TOP) -> dict[str, Page | LookalikeError]:
        """Return each method's `top` answers to the query, or why it has none. Nothing is stored.

        >>> {name: each.total for name, each in engine.searches.compare(page.search.id).items()}
        {'roi': 6, 'legendre': 6}
        """
        self.limits.check_compared(top)
        search, answers = self.get(search_id), dict[str, Page | LookalikeError]()
        self.limits.check_examples(search.query)
        scope = self._prepare(search.scope)
        for name in scope.planner.plans:
            try:
                answers[name] = scope.like(search, name).first_page(top)
            except StorageError:
                raise
            except LookalikeError as error:
                answers[name] = error
        return answers

    def explain(self, search_id: str, picture_id: int, round: int | None = None) -> Explanation:
        """Say why a picture lies at its distance, if the method that gave it its place can.

        >>> list(engine.searches.explain(page.search.id, 1).shares)
        ['Colour', 'Texture', 'Whole-picture colour']
        """
        prepared, shown = self._open(search_id, round)
        with self._backend.reading() as db:
            entry = lookup.get(db, picture_id)
        findings, content = shown.findings, items.id_of(entry.hash)
        match = findings.matches.get(content) if findings else None
        if not (findings and match) or match.example is not None:
            return prepared.explain(shown, entry)
        others = {id: each for id, each in findings.matches.items() if id != content}
        found = prepared.explain(replace(shown, findings=replace(findings, matches=others)), entry)
        return replace(found, notes=(_CONFIRMED_BY_MARK, *found.notes))

    def example(self, search_id: str, number: int, side: int = PREVIEW_SIDE) -> bytes:
        """Return the example with that number, from 0, whole: a JPEG without metadata.

        >>> engine.searches.example(page.search.id, 0)[6:10]
        b'JFIF'
        """
        example = self.get(search_id).query.example(number)
        return preview(encoding.data_of(self._backend, example), self._backend.decode, side)

    def method_preview(self, search_id: str, number: int, options: Options = NO_OPTIONS) -> Array:
        """Return the pixels of what the method would see of that example, with these options.

        >>> shapes = engine.search("holiday", "query.jpg", method="legendre")
        >>> engine.searches.method_preview(shapes.search.id, 0, {"threshold": 100}).shape
        (80, 120)
        """
        search = self.get(search_id)
        method = self._prepare(search.scope).plan_of(search).main_method
        return explaining.preview(self._backend, method, search.query.example(number), options)

    def to_csv(self, page: Page) -> str:
        """Return a page of results as CSV. The first page starts with the marked pictures.

        >>> len(engine.searches.to_csv(page).splitlines())
        7
        """
        if not page.round.marks_now:
            return exports.results_csv(page)
        good, bad = self.marked(page.search.id, page.round.number)
        if page.offset:
            shown = {each.picture.hash for each in page.results}
            good, bad = ([each for each in side if each.hash in shown] for side in (good, bad))
        return exports.results_csv(page, good, bad)

    def relevant_zip(self, search_id: str, round: int | None = None) -> Iterator[bytes]:
        """Return a zip, in pieces, of the pictures marked relevant. A visitor's has thumbnails.

        >>> refined = engine.refine(page, relevant=[1])
        >>> b"".join(engine.searches.relevant_zip(page.search.id))[:2]
        b'PK'
        """
        relevant, _ = self.marked(search_id, round)
        return exports.zip_of(self._backend, relevant, with_originals=not self._for_visitor)

    def warm_up(self) -> None:
        """Load the compiled kernels and the SVM now, so that the first search doesn't wait.

        >>> engine.searches.warm_up()
        """
        warming.warm_up(self._backend.methods.built_in)

    def load_indexes(self) -> None:
        """Load the models and indexes of a default search, so that the first one doesn't wait.

        >>> engine.searches.load_indexes()
        """
        with suppress(LookalikeError):  # A real search will say what is wrong.
            scope = self._scope_of(None, {})
            plan = scope.planner.choose(None)
            methods = [each.method for each in (*plan.retrievers, plan.locating) if each]
            if all(each.is_prepared for each in methods):  # Only a user starts a download.
                query = Query([Example.of_upload(encode_png(probe_picture(256).rgb))])
                scope.new(query, None).first_page(1)

    def expect_only_one(self) -> None:
        """Let a small collection be searched without loading the kernels, which takes longer.

        >>> engine.searches.expect_only_one()
        """
        self._caches.indexes.is_brief = True

    def _get(self, search_id: str, round: int | None = None) -> tuple[Search, Round]:
        with self._backend.reading() as db:
            search = stored.get(self._backend, db, search_id)
            return search, stored.get_round(db, search, round)

    def _open(self, search_id: str, round: int | None) -> tuple[PreparedSearch, Round]:
        search, shown = self._get(search_id, round)
        return self._prepare(search.scope).resume(search), shown

    def _scope_of(
        self, names: str | Sequence[str] | None, filters: Mapping[str, Value]
    ) -> PreparedScope:
        with self._backend.reading() as db:
            scope = Scope.of(db, names, **filters)
        return self._prepare(scope)

    def _prepare(self, scope: Scope) -> PreparedScope:
        return PreparedScope(self._backend, self._caches, scope)
