"""A kept search has its own copy of each example, so that it outlives their collections."""

import unicodedata
from contextlib import suppress

from lookalike.catalog import Catalog, originals
from lookalike.catalog.locks import Lock
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.search import stored
from lookalike.search.stored import Search

MAX_NAME_LENGTH = 100


def keep(catalog: Catalog, search_id: str, *, kept: bool, name: str | None) -> None:
    """Keep a search or let it go. A `name` of None leaves its name as it is."""
    named = {} if name is None else {"name": _checked_name(name)}
    with catalog.writing(Lock.SEARCHES) as db:
        search = stored.get(catalog, db, search_id)
        stored.change(db, search.id, kept=kept, by_visitor=False, **named)
    if kept:
        _copy_examples(catalog, search)


def _checked_name(name: str) -> str:
    name = name.strip()
    if len(name) > MAX_NAME_LENGTH or any(unicodedata.category(c) in {"Cc", "Cs"} for c in name):
        raise InvalidInputError(
            f"A search's name is one line of up to {MAX_NAME_LENGTH} characters."
        )
    return name


def copy_missing_examples(catalog: Catalog) -> None:
    """For those that were offline when their search was kept."""
    with catalog.reading() as db:
        every = stored.kept(db)
    for search in every:
        with suppress(NotFoundError):
            _copy_examples(catalog, search)


def _copy_examples(catalog: Catalog, search: Search) -> None:
    with catalog.reading() as db:
        copied = stored.files_of(db, search.id)
    for hash in {example.hash for example in search.query.examples} - copied:
        if data := originals.read(catalog, None, hash):
            with catalog.writing(Lock.SEARCHES) as db:
                stored.add_files(catalog, db, stored.get(catalog, db, search.id).id, {hash: data})
