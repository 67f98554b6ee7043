"""These functions rank a search's rounds, and store them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.retrieval.limits import limits_of
from lookalike.searches import expiry, marking, private_filters, stored
from lookalike.searches.prepared import PreparedSearch
from lookalike.searches.results import Page
from lookalike.searches.stored import Round, Search
from lookalike.storage.backend import Backend
from lookalike.storage.locks import Lock


def start(prepared: PreparedSearch, top: int, inherited: Sequence[Round] = ()) -> Page:
    """Rank and store a new search, and return its first page.

    `inherited` is a chain of another search's rounds, whose marks and clicks carry over.
    """
    backend = prepared.backend
    limits_of(backend).check_rounds(len(inherited))
    rounds = [
        Round(
            each.marks,
            number=n,
            parent=n - 1 if n else None,
            step=n,
            draft=each.draft,
            regions=each.regions,
            positions=each.positions,
        )
        for n, each in enumerate(inherited or [Round()])
    ]
    # The earlier rounds are ranked only if somebody goes back to them.
    rounds[-1] = shown = rank_anew(prepared, rounds[-1], top)
    search = replace(prepared.search, current_round=shown.number)
    with backend.writing(Lock.SEARCHES) as db:
        search.scope.collections(db)
        stored.add(backend, db, search, rounds)
    return replace(prepared, search=search).page(shown, 0, top)


def rank_anew(prepared: PreparedSearch, round: Round, k: int) -> Round:
    """Rank a round that is about to be stored, once its marked pictures have been described."""
    if prepared.plan.ranking and round.marks:
        marking.describe_missing(prepared.backend, prepared.plan.ranking.method, round.marks)
    return _ranked(prepared, replace(round, snapshot=[]), k)


def rank_further(prepared: PreparedSearch, shown: Round, k: int) -> Round:
    """Return the round with at least `k` ranked. Only the side that made the search stores it.

    The owner and visitors see different pictures and words, so neither may add to the other's.
    """
    backend, fresh = prepared.backend, _ranked(prepared, shown, k)
    if backend.for_visitor != prepared.search.by_visitor:
        return _extended(prepared, shown, fresh)
    with backend.writing(Lock.SEARCHES) as db:
        search = stored.get(backend, db, prepared.search.id)
        old = stored.get_round(db, search, shown.number)
        new = _extended(prepared, old, fresh)
        if search.by_visitor == backend.for_visitor:  # The owner may have taken it meanwhile.
            stored.replace_round(db, search.id, old, new)
            expiry.make_room(backend, db, search.id)
    return new


@contextmanager
def changing(backend: Backend, search_id: str) -> Iterator[tuple[Connection, Search]]:
    """Open the transaction for a user's clicks, and give the search that they go to.

    A visitor's clicks on the owner's search go to a new copy of it. The owner's clicks on a
    visitor's search make it the owner's, so that no visitor can change or evict them.
    """
    with backend.writing(Lock.SEARCHES) as db:
        search = stored.get(backend, db, search_id)
        if backend.for_visitor and not search.by_visitor:
            search = stored.get(backend, db, stored.copy_for_visitor(db, search))
        elif search.by_visitor and not backend.for_visitor:
            stored.change(db, search.id, by_visitor=False)
            search = replace(search, by_visitor=False)
        yield db, search
        expiry.make_room(backend, db, search.id)


def _ranked(prepared: PreparedSearch, round: Round, k: int) -> Round:
    """Rank a round, and note whether private words have had a say in it."""
    if not (prepared.backend.for_visitor or round.used_private_words):
        with prepared.backend.reading() as db:
            is_private = private_filters.has_private_words(db, prepared.search.scope)
        round = replace(round, used_private_words=is_private)
    return prepared.rank(round, k)


def _extended(prepared: PreparedSearch, old: Round, fresh: Round) -> Round:
    """Add a deeper ranking to a round. What has been shown keeps its place, whatever has left."""
    if not prepared.plan.can_replay(old.snapshot):
        return replace(fresh, draft=old.draft).with_boxes_of(old)
    more = fresh.ranking[~np.isin(fresh.ranking["id"], old.ranking["id"])]
    ranking = np.concatenate([old.ranking, more])
    total = len(ranking) if len(fresh.ranking) == fresh.total else old.total
    later = {name: max(start, len(old.ranking)) for name, start in fresh.tiers.items()}
    used = old.used_private_words or fresh.used_private_words
    return replace(
        old, ranking=ranking, total=total, tiers=later | old.tiers, used_private_words=used
    )
