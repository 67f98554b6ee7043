"""Starting a search, paging through it, and refining it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from lookalike.arrays import Array
from lookalike.catalog import Catalog, collections, index_log, pictures
from lookalike.catalog.collections import Collection
from lookalike.catalog.pictures import Entry
from lookalike.errors import InvalidInputError, LookalikeError, StorageError
from lookalike.methods import MARGIN
from lookalike.search import coverage, describing, stored
from lookalike.search.coverage import Coverage
from lookalike.search.feedback import Marks
from lookalike.search.index import Indexes
from lookalike.search.question import Question
from lookalike.search.ranking import Query, rank
from lookalike.search.results import Page, marked_pictures, results_between
from lookalike.search.segments import NO_VECTOR
from lookalike.search.stored import RANKED, Round, Search

TOP = 20
MAX_DEPTH = 100_000
MAX_MARKS = 2000
_MIN_DEPTH = 240


@dataclass(frozen=True)
class _Scene:
    """A search, with the collection and index that it runs against just now."""

    search: Search
    collection: Collection
    coverage: Coverage

    @property
    def vectors(self) -> Array:
        method = self.coverage.method
        return np.frombuffer(self.search.vectors, method.dtype).reshape(-1, method.dimensions)


class Searcher:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.indexes = Indexes(catalog)

    def start(
        self,
        collection_name: str,
        question: Question,
        method: str | None = None,
        top: int = TOP,
        *,
        by_visitor: bool = False,
    ) -> Page:
        catalog = self._catalog
        _check_window(0, top)
        scene = self._stage(collection_name, question, method)
        scene = replace(scene, search=replace(scene.search, by_visitor=by_visitor))
        first = self._rank(scene, {}, top)
        own = [example for example in question.examples if example.collection_id is None]
        uploads = {example.hash: describing.data_of(catalog, example) for example in own}
        with catalog.writing() as db:
            collections.by_id(db, scene.collection.id)
            stored.add(catalog, db, scene.search, uploads, first)
        return self._page(scene, first, 0, top)

    def compare(self, search_id: str, top: int) -> dict[str, Page | LookalikeError]:
        """Each of the collection's methods' answer to the same question. Nothing is stored."""
        _check_window(0, top)
        with self._catalog.reading() as db:
            search = self._get(db, search_id)
            collection = collections.by_id(db, search.collection_id)
            methods = [
                each.method for each in coverage.of_collection(self._catalog, db, collection)
            ]
        answers: dict[str, Page | LookalikeError] = {}
        for method in methods:
            options = search.question.options if method.name == search.method else {}
            try:
                scene = self._stage(
                    collection.name, replace(search.question, options=options), method.name
                )
                answers[method.name] = self._page(scene, self._rank(scene, {}, top), 0, top)
            except StorageError:
                raise
            except LookalikeError as error:
                answers[method.name] = error
        return answers

    def page(
        self, search_id: str, round: int | None = None, offset: int = 0, top: int = TOP
    ) -> Page:
        _check_window(offset, top)
        scene, shown = self._open(search_id, round)
        is_rebuilt = shown.index_id != scene.coverage.log.id
        if is_rebuilt or len(shown.ranking) < min(offset + top, shown.total):
            shown = self._deepen(scene, shown, 2 * (offset + top))
        return self._page(scene, shown, offset, top)

    def refine(
        self,
        search_id: str,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        *,
        round: int | None = None,
        top: int = TOP,
    ) -> Page:
        """Add marks to those of `round` (or the current one), and rank again as a new round."""
        _check_window(0, top)
        clicks: dict[int, bool | None] = dict.fromkeys(relevant, True)
        if both := clicks.keys() & (irrelevant := list(irrelevant)):
            raise InvalidInputError(f"Picture {min(both)} is marked both relevant and irrelevant.")
        clicks |= dict.fromkeys(irrelevant, False)
        while True:
            scene, base = self._open(search_id, round)
            with self._catalog.reading() as db:
                marks = _with_clicks(db, scene.search, base, clicks).marks_now
            new = replace(self._rank(scene, marks, top), parent=base.number, depth=base.depth + 1)
            with self._catalog.writing() as db:
                # If another request has added a round meanwhile, its marks count too.
                if stored.get_round(db, self._get(db, search_id), round).number == base.number:
                    new = replace(new, number=stored.next_round_number(db, search_id))
                    stored.add_round(self._catalog, db, search_id, new)
                    break
        return self._page(scene, new, 0, top)

    def mark(self, search_id: str, round: int | None, clicks: Mapping[int, bool | None]) -> None:
        """Remember clicks without ranking again. None takes a mark back."""
        with self._catalog.writing() as db:
            search = self._get(db, search_id)
            old = stored.get_round(db, search, round)
            new = _with_clicks(db, search, old, clicks)
            stored.replace_round(self._catalog, db, search_id, old, new)

    def marked(self, search_id: str, round: int | None = None) -> tuple[list[Entry], list[Entry]]:
        """The pictures marked relevant, and those marked irrelevant."""
        with self._catalog.reading() as db:
            search = self._get(db, search_id)
            return marked_pictures(db, search, stored.get_round(db, search, round))

    def undo(self, search_id: str, round: int | None = None) -> None:
        with self._catalog.writing() as db:
            parent = stored.get_round(db, self._get(db, search_id), round).parent
            stored.change(db, search_id, current_round=parent or 0)

    def start_over(self, search_id: str) -> None:
        with self._catalog.writing() as db:
            first = stored.get_round(db, self._get(db, search_id), 0)
            stored.replace_round(self._catalog, db, search_id, first, replace(first, draft={}))
            stored.change(db, search_id, current_round=0)

    def keep(self, search_id: str, *, kept: bool) -> None:
        with self._catalog.writing() as db:
            stored.change(db, self._get(db, search_id).id, kept=kept, by_visitor=False)

    def open_to_visitor(self, search_id: str) -> str:
        """The search that a visitor's clicks may change: for one of the owner's, a new copy."""
        if self.get(search_id).by_visitor:
            return search_id
        with self._catalog.writing() as db:
            return stored.copy_for_visitor(self._catalog, db, self._get(db, search_id))

    def get(self, search_id: str) -> Search:
        with self._catalog.reading() as db:
            return self._get(db, search_id)

    def _get(self, db: Connection, search_id: str) -> Search:
        return stored.get(self._catalog, db, search_id)

    def _stage(self, collection_name: str, question: Question, method: str | None) -> _Scene:
        catalog = self._catalog
        with catalog.reading() as db:
            collection = collections.named(db, collection_name)
            chosen = coverage.choose(catalog, db, collection, method, for_text=bool(question.text))
        vectors = describing.vectors_for(catalog, chosen.method, question).tobytes()
        name, key = chosen.method.name, chosen.method.key
        search = Search(stored.new_id(), collection.id, name, question, key, vectors)
        return _Scene(search, collection, chosen)

    def _open(self, search_id: str, round: int | None) -> tuple[_Scene, Round]:
        with self._catalog.reading() as db:
            search = self._get(db, search_id)
            collection = collections.by_id(db, search.collection_id)
            chosen = coverage.choose(self._catalog, db, collection, search.method)
            shown = stored.get_round(db, search, round)
        if search.method_key != chosen.method.key:
            vectors = describing.vectors_for(self._catalog, chosen.method, search.question)
            search = replace(search, vectors=vectors.tobytes(), method_key=chosen.method.key)
        return _Scene(search, collection, chosen), shown

    def _rank(
        self, scene: _Scene, marks: dict[str, bool], depth: int, horizon: int | None = None
    ) -> Round:
        log, question = scene.coverage.log, scene.search.question
        with self._catalog.reading() as db:
            index = self.indexes.current(db, log).up_to(log.length if horizon is None else horizon)
            own = [example.hash for example in question.examples]
            positions = index_log.positions_of(db, log.id, [*own, *marks])

        def rows(hashes: Iterable[str]) -> tuple[int, ...]:
            found = (positions.get(hash, len(index)) for hash in hashes)
            return tuple(row for row in found if row < len(index) and index.keys[row] != NO_VECTOR)

        query = Query(scene.vectors, rows(own), question.options.get(MARGIN.name))
        marked = Marks(*(rows(h for h in marks if marks[h] == side) for side in (True, False)))
        ranking = rank(index, scene.coverage.method, query, max(depth, _MIN_DEPTH), marked)
        ranked = np.empty(len(ranking.rows), RANKED)
        ranked["row"], ranked["distance"] = ranking.rows, ranking.distances
        return Round(marks, ranked, ranking.total, ranking.most_similar, log.id, len(index))

    def _deepen(self, scene: _Scene, shown: Round, depth: int) -> Round:
        """What has been shown keeps its place, whatever has left the collection since."""
        is_same_index = shown.index_id == scene.coverage.log.id
        fresh = self._rank(scene, shown.marks, depth, shown.horizon if is_same_index else None)
        with self._catalog.writing() as db:
            old = stored.get_round(db, self._get(db, scene.search.id), shown.number)
            new = replace(
                fresh, number=old.number, parent=old.parent, depth=old.depth, draft=old.draft
            )
            if old.index_id == fresh.index_id:
                more = fresh.ranking[~np.isin(fresh.ranking["row"], old.ranking["row"])]
                ranking = np.concatenate([old.ranking, more])
                total = len(ranking) if len(fresh.ranking) == fresh.total else old.total
                new = replace(old, ranking=ranking, total=total)
            stored.replace_round(self._catalog, db, scene.search.id, old, new)
        return new

    def _page(self, scene: _Scene, round: Round, offset: int, top: int) -> Page:
        with self._catalog.reading() as db:
            results = results_between(db, scene.search, round, offset, offset + top)
        advice = next(filter(None, map(scene.coverage.method.advice, scene.vectors)), None)
        return Page(scene.search, round, scene.collection, scene.coverage, offset, results, advice)


def _check_window(offset: int, top: int) -> None:
    if top < 1 or offset < 0 or offset + top > MAX_DEPTH:
        raise InvalidInputError(f"Ask for at least 1 result, within the first {MAX_DEPTH:,}.")


def _with_clicks(
    db: Connection, search: Search, round: Round, clicks: Mapping[int, bool | None]
) -> Round:
    too_many = InvalidInputError(f"A search takes at most {MAX_MARKS:,} marks.")
    if len(clicks) > MAX_MARKS:
        raise too_many
    entries, draft = pictures.by_ids(db, clicks), dict(round.draft)
    # A picture may leave while a page still shows it. That must not cost the other marks.
    left = pictures.ever_in(db, search.collection_id, clicks.keys() - entries.keys())
    for picture_id, mark in clicks.items():
        if picture_id in left:
            continue
        entry = entries.get(picture_id)
        if entry is None or entry.collection_id != search.collection_id:
            raise InvalidInputError(f"Picture {picture_id} is not in this search's collection.")
        draft.pop(entry.hash, None)
        draft[entry.hash] = mark
    changed = replace(round, draft=draft)
    if len(changed.marks_now) > MAX_MARKS:
        raise too_many
    return changed
