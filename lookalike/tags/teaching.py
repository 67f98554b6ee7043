"""These functions start a tag from a search, take its marks, and ask its questions."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from sqlalchemy import Connection

from lookalike.errors import ConflictError, InvalidInputError, LookalikeError
from lookalike.library import index_log, items, lookup, tags
from lookalike.library.filtering.filters import Filters
from lookalike.library.lookup import Entry
from lookalike.library.tags import Mark, StoredTag
from lookalike.pictures import Box, Position
from lookalike.retrieval import locating
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.query import Query
from lookalike.searches import keeping, marking, stored
from lookalike.searches.prepared import Caches, PreparedScope
from lookalike.searches.stored import Round
from lookalike.storage import locks
from lookalike.storage.backend import Backend
from lookalike.storage.locks import Lock
from lookalike.tags.learner import Learner
from lookalike.tags.pool import Space

MARKS_LEARNT = 1000
"""Older marks still decide their own pictures, but no longer teach."""


@dataclass(frozen=True)
class Question:
    """A Question is a picture that a tag would learn much from."""

    picture: Entry
    position: Position | None
    """The frame or page that is in doubt."""
    region: Box | None
    """The part that is in doubt, if the tag learns by regions."""


@dataclass(frozen=True, eq=False)
class Teaching:
    """A Teaching is a tag with its learner, as its marks and the indexes stand now."""

    backend: Backend
    tag: StoredTag
    learner: Learner

    @classmethod
    def of(cls, backend: Backend, caches: Caches, tag: StoredTag) -> Self:
        with backend.reading() as db:
            seed = stored.get(backend, db, tag.search_id)
            marks = tags.latest_marks(db, tag, MARKS_LEARNT)
        scope = PreparedScope(backend, caches, tag.scope)
        prepared = scope.resume(replace(seed, method=_method_for(scope, seed.query, tag.method)))
        if prepared.search.features != seed.features:
            with backend.writing(Lock.SEARCHES) as db:
                stored.save_features(db, prepared.search)
        plan, query = prepared.plan, prepared.query
        corpus = prepared.corpus({log.id: log.length for log in plan.logs})
        if not (plan.ranking and (index := corpus.index_of(plan.ranking))):
            raise ConflictError("None of this tag's collections is indexed yet.")
        round = Round(
            {hash: mark.relevant for hash, mark in marks.items()},
            regions={hash: mark.box for hash, mark in marks.items() if mark.box},
            positions={hash: vars(each.position) for hash, each in marks.items() if each.position},
        )
        encoded = marking.encode(backend, plan.main_method, round, query, with_hidden=True)
        space = Space(index, plan.main_method, query, corpus.within)
        return cls(backend, tag, Learner(plan, space, corpus.parts, encoded))

    def questions(self, top: int) -> list[Question]:
        learner, tag = self.learner, self.tag
        ids = learner.questions(2 * top).tolist()  # Some may have marks that no longer teach.
        with self.backend.reading() as db:
            found, known = items.by_ids(db, ids), tags.picture_ids(db, tag)
            copies = lookup.copies(db, None, (each.content for each in found.values()))
            in_scope = tag.scope.ids_among(db, (e for its in copies.values() for e in its))
        wanted = in_scope.difference(known.relevant, known.irrelevant)
        asked = [
            (item, entries[0])
            for item in filter(None, map(found.get, ids))
            if (entries := [each for each in copies.get(item.content, ()) if each.id in wanted])
        ][:top]
        boxes, space = {}, learner.space
        if learner.plan.has_regions:
            boxes = locating.boxes(self.backend, space.method, space.query, [i for i, _ in asked])
        return [Question(entry, i.position, boxes.get(i.hash, i.box)) for i, entry in asked]

    def position_in(self, entry: Entry) -> Position | None:
        """Return the frame or page by which the tag judges a file."""
        with self.backend.reading() as db:
            its = {each.id: each for each in items.of_contents(db, [entry.hash])[entry.hash]}
        best = self.learner.best_item(items.ids_of(each.hash for each in its.values()))
        return its[best].position if best else None


def create(
    backend: Backend, caches: Caches, name: str, search_id: str, round: int | None
) -> StoredTag:
    """Store a tag with a search's marks, and with a kept copy of the search as its seed."""
    with backend.reading() as db:
        search = stored.get(backend, db, search_id)
        shown = stored.get_round(db, search, round)
    # Other tags and themes change as they are made again, so they can't bound this one.
    scope = replace(search.scope, filters=replace(search.scope.filters, tag="", theme=""))
    prepared = PreparedScope(backend, caches, scope)
    ranking = prepared.plan_of(search).ranking
    method = _method_for(prepared, search.query, ranking.method.name if ranking else "")
    with backend.writing() as db:
        locks.take(db, Lock.SEARCHES)
        search = stored.get(backend, db, search.id)
        seed_id = stored.copy_as_seed(db, replace(search, scope=scope))
        tag = tags.create(db, name, scope, method, seed_id)
        tags.set_marks(db, tag, _marks_of(db, tag, shown))
    keeping.keep(backend, seed_id, kept=True, name=None)
    return tag


def remove_filters(db: Connection, tag: StoredTag, names: Iterable[str]) -> None:
    """Take some filters off a tag and its seed. Its guesses are then out of date."""
    filters = Filters.of(**tag.scope.filters.given | dict.fromkeys(names))
    scope = replace(tag.scope, filters=filters).to_json()
    stored.change(db, tag.search_id, scope=scope)
    tags.change(db, tag, scope=scope)
    tags.outdate(db, tag)


def mark(
    backend: Backend, caches: Caches, tag: StoredTag, clicks: Mapping[int, bool | None]
) -> None:
    """Store the owner's answers, by picture id. They overrule the guesses at once."""
    if len(clicks) > marking.MAX_MARKS:
        raise InvalidInputError(f"Send at most {marking.MAX_MARKS:,} marks at once.")
    with backend.reading() as db:
        entries = lookup.by_ids(db, clicks)
        lookup.refuse_unknown(db, clicks.keys() - entries.keys())
    shown = positions(backend, caches, tag, entries.values())
    marks = {
        entry: None if (side := clicks[id]) is None else Mark(side, position=shown.get(id))
        for id, entry in entries.items()
    }
    with backend.writing() as db:
        if present := tags.by_id(db, tag.id):
            remaining = lookup.paths_ever(db, entries)
            tags.set_marks(db, present, {e: marks[e] for e in marks if e.id in remaining})


def positions(
    backend: Backend, caches: Caches, tag: StoredTag, entries: Iterable[Entry]
) -> dict[int, Position]:
    """Return, by picture id, the frame or page that a file's mark stands for, or else its best."""
    if not (files := [each for each in entries if each.kind != "picture"]):
        return {}
    with backend.reading() as db:
        marks = tags.latest_marks(db, tag)
        # An edit may have taken the marked frame or page away.
        found = {
            each.id: items.shown_at(db, each.hash, mark.position).position
            for each in files
            if (mark := marks.get(each.hash)) and mark.position
        }
    if others := [each for each in files if each.id not in found]:
        with suppress(LookalikeError):  # A tag is listed and marked even while it can't learn.
            teaching = Teaching.of(backend, caches, tag)
            found |= {each.id: teaching.position_in(each) for each in others}
    return {id: position for id, position in found.items() if position}


def _marks_of(db: Connection, tag: StoredTag, round: Round) -> dict[Entry, Mark | None]:
    """Return a round's marks, each on a picture in the tag's collections if there is one."""
    marks = round.marks_now
    return {
        min(entries, key=lambda each: not tag.covers(each.collection_id)): Mark(
            marks[hash], round.regions.get(hash), round.position_of(hash)
        )
        for hash, entries in lookup.copies(db, None, marks).items()
    }


def _method_for(scope: PreparedScope, query: Query, wanted: str) -> str:
    """Return the method that is wanted, or the best other one if no collection has that."""
    with scope.backend.reading() as db:
        if any(log.method == wanted for log in index_log.of_collections(db, scope.scope.ids(db))):
            if wanted not in scope.backend.methods:
                raise ConflictError(
                    f"This tag's method, {wanted}, is no longer installed. Turn that off on the "
                    "admin page, and the tag will learn by another."
                )
            return wanted

    def can_learn(plan: Plan) -> bool:
        reads = plan.coverage.reads_text or not query.descriptions
        return reads and not plan.confirming and plan.ranking is not None and bool(plan.logs)

    able = (plan.main_method.name for plan in scope.planner.plans.values() if can_learn(plan))
    if name := next(able, None):
        return name
    need = "reads words" if query.descriptions else "ranks by likeness"
    raise ConflictError(f"This tag needs a method that {need}. Add one on the admin page.")
