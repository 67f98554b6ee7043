"""These functions keep searches from telling visitors the private words of pictures.

A stored ranking outlives the words that chose it. So each round records whether it used private
ones, and is hidden even after they have gone.
"""

from sqlalchemy import Connection, select, update

from lookalike.errors import InvalidInputError
from lookalike.library.filtering.phrases import Wanted
from lookalike.library.filtering.word_matching import WordMatcher
from lookalike.library.scopes import Scope
from lookalike.searches import expiry
from lookalike.searches.tables import rounds, searches
from lookalike.storage.backend import Backend


def are_used(db: Connection, scope: Scope) -> bool:
    """Tell whether a scope's words find other pictures for the owner than for a visitor."""
    if not scope.filters.q:
        return False
    ids, wanted = scope.ids(db), Wanted.parse(scope.filters.q)
    try:
        owners, visitors = (WordMatcher(db, ids, private=e).having(wanted) for e in (True, False))
    except InvalidInputError:  # A phrase is too common to be checked for a visitor.
        return True
    return owners != visitors


def were_used(db: Connection, search_id: str) -> bool:
    """Tell whether private words chose the pictures of any round of a search."""
    query = select(rounds.c.number).where(rounds.c.search_id == search_id)
    return db.execute(query.where(rounds.c.used_private_words)).first() is not None


def withdraw_searches(backend: Backend, db: Connection, collection_id: int) -> None:
    """Take searches by words from visitors, after a collection's text has become private.

    All the visitors' own are deleted, since which ones stayed would tell what that text is.
    """
    for id, stored, by_visitor in db.execute(
        select(*searches.c["id", "scope", "by_visitor"])
    ).all():
        scope = Scope.from_json(stored)
        if not (scope.filters.q and collection_id in (scope.collection_ids or [collection_id])):
            continue
        if by_visitor:
            expiry.delete_where(backend, db, searches.c.id == id)
        elif are_used(db, scope):
            db.execute(update(rounds).filter_by(search_id=id).values(used_private_words=True))
