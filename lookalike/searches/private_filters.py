"""These functions keep searches from telling visitors what the private filters would find.

Those are places, themes, unpublished tags and private words. A stored ranking outlives the words
that chose it, so each round records whether it used private ones, and stays hidden if it did.
"""

from sqlalchemy import Connection, select, update

from lookalike.errors import InvalidInputError
from lookalike.library import visibility
from lookalike.library.filtering.phrases import Wanted
from lookalike.library.filtering.word_matching import WordMatcher
from lookalike.library.scopes import Scope
from lookalike.searches import expiry
from lookalike.searches.tables import rounds, searches
from lookalike.storage.backend import Backend


def were_used(db: Connection, search_id: str, scope: Scope) -> bool:
    """Tell whether something private chose the pictures of any round of the owner's search."""
    filters = scope.filters
    if filters.place or filters.theme:
        return True
    if filters.tag and filters.tag not in visibility.public_tags(db):
        return True
    if not filters.q:
        return False
    query = select(rounds.c.number).filter_by(search_id=search_id, used_private_words=True)
    return db.execute(query).first() is not None or has_private_words(db, scope)


def has_private_words(db: Connection, scope: Scope) -> bool:
    """Tell whether a scope's words find other pictures for the owner than for a visitor."""
    if not scope.filters.q:
        return False
    ids, wanted = scope.ids(db), Wanted.parse(scope.filters.q)
    try:
        owners, visitors = (WordMatcher(db, ids, private=e).having(wanted) for e in (True, False))
    except InvalidInputError:  # A phrase is too common to be checked for a visitor.
        return True
    return owners != visitors


def withdraw_words(backend: Backend, db: Connection, collection_id: int) -> None:
    """Take searches by words from visitors, after a collection's text has become private.

    All the visitors' own are deleted, since which ones stayed would tell what that text is.
    """
    for id, scope, by_visitor in _every_search(db):
        if not (scope.filters.q and collection_id in (scope.collection_ids or [collection_id])):
            continue
        if by_visitor:
            expiry.delete_where(backend, db, searches.c.id == id)
        elif has_private_words(db, scope):
            db.execute(update(rounds).filter_by(search_id=id).values(used_private_words=True))


def withdraw_tag(backend: Backend, db: Connection, name: str) -> None:
    """Delete the visitors' searches that were filtered by a tag which they may no longer use."""
    for id, scope, by_visitor in _every_search(db):
        if by_visitor and scope.filters.tag == name:
            expiry.delete_where(backend, db, searches.c.id == id)


def rename_tag(db: Connection, old: str, new: str) -> None:
    """Let the owner's searches follow a tag's new name. A visitor's would give that name away."""
    for id, scope, by_visitor in _every_search(db):
        if not by_visitor and scope.filters.tag == old:
            renamed = scope.to_json() | {"tag": new}
            db.execute(update(searches).filter_by(id=id).values(scope=renamed))


def _every_search(db: Connection) -> list[tuple[str, Scope, bool]]:
    rows = db.execute(select(*searches.c["id", "scope", "by_visitor"]))
    return [(id, Scope.from_json(scope), by_visitor) for id, scope, by_visitor in rows]
