"""`engine.searches`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum

from lookalike.arrays import Array
from lookalike.errors import LookalikeError, NothingToDescribeError, UnavailableError
from lookalike.library import lookup
from lookalike.library.filters import Filters, Value
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope
from lookalike.media import preview
from lookalike.media.previews import PREVIEW_SIDE
from lookalike.methods import NO_OPTIONS, Explanation, Options
from lookalike.retrieval import encoding, explaining, warming
from lookalike.retrieval.coverage import Coverage
from lookalike.retrieval.limits import Limits
from lookalike.retrieval.query import Example, Query
from lookalike.searches import exports, keeping, marking, results, stored
from lookalike.searches.results import Page, Result
from lookalike.searches.searcher import TOP, Searcher
from lookalike.searches.stored import Search
from lookalike.storage.backend import Backend


class Unchanged(Enum):
    UNCHANGED = "unchanged"


UNCHANGED = Unchanged.UNCHANGED


@dataclass(frozen=True)
class Searches:
    """Stored searches, by id. Without `round`, a call means the search's current round."""

    _searcher: Searcher

    @property
    def limits(self) -> Limits:
        """How much one call may ask for. A visitor's limits are lower."""
        return self._searcher.limits

    def start(
        self,
        query: Query,
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        top: int = TOP,
        **filters: Value,
    ) -> Page:
        """Search one collection, several, or all if None, and return the `top` results.

        `filters` are as for `Engine.search`. Collections that lack the method are
        named in the page's `not_searched`.

        >>> query = Query([Example.of_picture(engine.pictures.get(2))])
        >>> engine.searches.start(query, "holiday", method="legendre").results[0].picture.id
        2
        """
        with self._backend.reading() as db:
            scope = Scope.of(db, collections, **filters)
        return self._searcher.start(scope, query, method, top)

    def preview(
        self,
        query: Query,
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        top: int = TOP,
        **filters: Value,
    ) -> Page:
        """As `start`, but nothing is stored, so the page can't be refined or followed by others.

        >>> len(engine.searches.preview(Query([Example.of_file("query.jpg")]), top=2).results)
        2
        """
        with self._backend.reading() as db:
            scope = Scope.of(db, collections, **filters)
        return self._searcher.preview(scope, query, method, top)

    def preview_each(
        self,
        queries: Iterable[Query],
        collections: str | Sequence[str] | None = None,
        *,
        method: str | None = None,
        top: int = TOP,
        **filters: Value,
    ) -> list[Page | LookalikeError]:
        """As `preview` for each query, or else what is wrong with it. It scans for many at once.

        >>> queries = [Query([Example.of_picture(engine.pictures.get(n))]) for n in (1, 2)]
        >>> [page.results[0].picture.id for page in engine.searches.preview_each(queries)]
        [1, 2]
        """
        with self._backend.reading() as db:
            scope = Scope.of(db, collections, **filters)
        return self._searcher.preview_each(scope, queries, method, top)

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
        search, rounds = self._searcher.chain(search_id, round)
        scope = search.scope
        if collections is not UNCHANGED:
            with self._backend.reading() as db:
                scope = Scope.of(db, collections)
        scope = replace(scope, filters=Filters.of(**{**search.scope.filters.given, **filters}))
        method = search.method if method is UNCHANGED else method
        if query is None:
            query = search.query if method == search.method else search.query.for_another_method()
        return self._searcher.start(scope, query, method, top, rounds if keep_marks else ())

    def get(self, search_id: str) -> Search:
        """What was asked: its query, scope and method.

        >>> engine.searches.get(page.search.id).query.examples[0].name
        'query.jpg'
        """
        return self._searcher.get(search_id)[0]

    def page(
        self, search_id: str, round: int | None = None, offset: int = 0, top: int = TOP
    ) -> Page:
        """`top` results, from `offset` on. Paging neither repeats nor skips.

        >>> [result.rank for result in engine.searches.page(page.search.id, offset=4).results]
        [5, 6]
        """
        return self._searcher.page(search_id, round, offset, top)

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
        return self._searcher.refine(search_id, marking.clicks_of(relevant, irrelevant), round, top)

    def mark(
        self, search_id: str, clicks: Mapping[int, bool | None], round: int | None = None
    ) -> str:
        """Remember marks, by picture id, without ranking again; None takes one back.

        Returns the id of the search that has them, which for a visitor may be a copy.

        >>> engine.searches.mark(page.search.id, {1: True, 2: False}) == page.search.id
        True
        """
        return self._searcher.mark(search_id, clicks, round)

    def marked(self, search_id: str, round: int | None = None) -> tuple[list[Entry], list[Entry]]:
        """The pictures marked relevant, and those marked irrelevant.

        >>> refined = engine.refine(page, relevant=[1], irrelevant=[5, 6])
        >>> [len(side) for side in engine.searches.marked(page.search.id)]
        [1, 2]
        """
        search, shown = self._searcher.get(search_id, round)
        with self._backend.reading() as db:
            good, bad = results.marked_pictures(db, search, shown)
        if self._searcher.for_visitor:
            return list(map(Entry.for_visitor, good)), list(map(Entry.for_visitor, bad))
        return good, bad

    def undo(self, search_id: str, round: int | None = None) -> Page:
        """Go back to the round before, and return its first page. Later calls of `mark` stay.

        >>> engine.searches.undo(engine.refine(page, relevant=[1]).search.id).total
        6
        """
        return self.page(self._searcher.undo(search_id, round))

    def start_over(self, search_id: str) -> Page:
        """Go back to the first results, with no marks, and return their first page.

        >>> engine.searches.start_over(engine.refine(page, relevant=[1]).search.id).total
        6
        """
        return self.page(self._searcher.start_over(search_id))

    def refresh(self, search_id: str, round: int | None = None, top: int = TOP) -> Page:
        """Rank a round again with its `new_pictures`. The search keeps its id and its marks.

        >>> job = engine.import_path(Path("query.jpg").rename("photos/new.jpg").parent, "holiday")
        >>> engine.searches.page(page.search.id).new_pictures
        1
        >>> engine.searches.refresh(page.search.id).total
        7
        """
        return self._searcher.refresh(search_id, round, top)

    def new_pictures(self, searches: Iterable[Search]) -> dict[str, int]:
        """By search id, how many pictures have arrived or changed since its round was ranked.

        >>> list(engine.searches.new_pictures([page.search]).values())
        [0]
        """
        if self._searcher.for_visitor:
            searches = [self.get(each.id) for each in searches]
        return self._searcher.ranker.new_pictures(list(searches))

    def neighbours(self, picture_id: int, top: int = TOP) -> list[Result]:
        """The other pictures of its collection that look most like it. Nothing is stored.

        >>> len(engine.searches.neighbours(1))
        5
        """
        with self._backend.reading() as db:
            scope = Scope(((entry := lookup.get(db, picture_id)).collection_id,))
            every = self._searcher.ranker.coverages(db, scope)
        query = Query([Example.of_picture(entry)])
        for method in (each.method.name for each in every if each.logs and not each.confirming):
            with suppress(NothingToDescribeError, UnavailableError):
                found = self._searcher.preview(scope, query, method, top + 1).results
                return [each for each in found if entry not in (each.picture, *each.copies)][:top]
        return []

    def keep(self, search_id: str, *, kept: bool = True, name: str | None = None) -> None:
        """Keep a search from expiring, with a copy of each example; or let it go.

        `name` names it, and an empty one takes its name away.

        >>> engine.searches.keep(page.search.id, name="Sunsets")
        >>> [(search.kept, search.name) for search in engine.searches.kept()]
        [(True, 'Sunsets')]
        """
        keeping.keep(self._backend, search_id, kept=kept, name=name)

    def kept(self, limit: int = 200) -> list[Search]:
        """Up to `limit` kept searches, the last used first. A visitor is told of none.

        >>> engine.searches.keep(page.search.id)
        >>> [search.method for search in engine.searches.kept()]
        ['roi']
        """
        with self._backend.reading() as db:
            return [] if self._searcher.for_visitor else stored.kept(db, limit)

    def methods(self, search_id: str) -> list[Coverage]:
        """The methods that some collection of its scope has, the best first.

        >>> [each.method.name for each in engine.searches.methods(page.search.id)]
        ['roi', 'legendre']
        """
        scope = self.get(search_id).scope
        with self._backend.reading() as db:
            return self._searcher.ranker.coverages(db, scope)

    def compare(self, search_id: str, top: int = TOP) -> dict[str, Page | LookalikeError]:
        """By method, its `top` answers to the same query, or why it has none. Nothing is stored.

        >>> {name: each.total for name, each in engine.searches.compare(page.search.id).items()}
        {'roi': 6, 'legendre': 6}
        """
        return self._searcher.compare(search_id, top)

    def explain(self, search_id: str, picture_id: int) -> Explanation:
        """Why a picture lies at its distance, if the method can say.

        >>> list(engine.searches.explain(page.search.id, 1).shares)
        ['Colour', 'Texture', 'Whole-picture colour']
        """
        search, for_visitor = self.get(search_id), self._searcher.for_visitor
        return explaining.explain(self._backend, search, picture_id, for_visitor=for_visitor)

    def example(self, search_id: str, number: int, side: int = PREVIEW_SIDE) -> bytes:
        """The example with that number, from 0, whole: a JPEG without metadata.

        >>> engine.searches.example(page.search.id, 0)[6:10]
        b'JFIF'
        """
        example = self.get(search_id).query.example(number)
        data = encoding.data_of(self._backend, example, for_visitor=self._searcher.for_visitor)
        return preview(data, self._backend.decode, side)

    def method_preview(self, search_id: str, number: int, options: Options = NO_OPTIONS) -> Array:
        """The pixels of what the method would see of that example, with these options.

        >>> shapes = engine.search("holiday", "query.jpg", method="legendre")
        >>> engine.searches.method_preview(shapes.search.id, 0, {"threshold": 100}).shape
        (80, 120)
        """
        search, for_visitor = self.get(search_id), self._searcher.for_visitor
        return explaining.preview(self._backend, search, number, options, for_visitor=for_visitor)

    def to_csv(self, page: Page) -> str:
        """A page of results, for a spreadsheet. The first page starts with the marked pictures.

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
        """A zip, in pieces, of the pictures marked relevant. A visitor's holds thumbnails.

        >>> refined = engine.refine(page, relevant=[1])
        >>> b"".join(engine.searches.relevant_zip(page.search.id))[:2]
        b'PK'
        """
        relevant, _ = self.marked(search_id, round)
        return exports.zip_of(
            self._backend, relevant, with_originals=not self._searcher.for_visitor
        )

    def warm_up(self) -> None:
        """Load the compiled kernels and the SVM now, so that the first search doesn't wait.

        >>> engine.searches.warm_up()
        """
        warming.warm_up(self._backend.methods.built_in)

    def expect_only_one(self) -> None:
        """Let a small collection be searched without loading the kernels, which takes longer.

        >>> engine.searches.expect_only_one()
        """
        self._searcher.ranker.indexes.is_brief = True

    @property
    def _backend(self) -> Backend:
        return self._searcher.backend
