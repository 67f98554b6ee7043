"""A scope is where a search looks: some collections or all, and what passes some filters."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from pyroaring import BitMap
from sqlalchemy import Connection, select

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.indexes import NO_IDS, ContentSet
from lookalike.library import collections, visibility
from lookalike.library.collections import Collection
from lookalike.library.filtering.filters import NO_FILTERS, Filters, Value
from lookalike.library.filtering.matching import Matches
from lookalike.library.filtering.postings import Postings
from lookalike.library.filtering.terms import Kind
from lookalike.library.items import ids_of
from lookalike.library.lookup import Entry
from lookalike.library.tables import pictures, tags
from lookalike.storage.database import is_in

_REMEMBERED = 32
_HASHES = select(pictures.c.hash)


@dataclass(frozen=True)
class Scope:
    collection_ids: tuple[int, ...] | None = None
    """None for every collection, those that are made later too."""
    filters: Filters = NO_FILTERS

    @classmethod
    def of(cls, db: Connection, names: str | Sequence[str] | None, **filters: Value) -> Self:
        names = [names] if isinstance(names, str) else names
        if names is not None and not names:
            raise InvalidInputError("Name at least one collection.")
        ids = None if names is None else tuple(sorted({collections.named(db, n).id for n in names}))
        scope = cls(ids, Filters.of(**filters))
        refuse_unknown(db, scope.filters)
        return scope

    def to_json(self) -> dict[str, Any]:
        return {"collection_ids": self.collection_ids, **self.filters.given}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        ids = (filters := dict(stored)).pop("collection_ids")
        return cls(None if ids is None else tuple(ids), Filters(**filters))

    @property
    def only_collection_id(self) -> int | None:
        ids = self.collection_ids or ()
        return ids[0] if len(ids) == 1 else None

    def collections(self, db: Connection) -> list[Collection]:
        """Return those of its collections that still exist."""
        if found := collections.every(db, self.collection_ids):
            return found
        if self.collection_ids is None:
            raise NotFoundError("There is no collection to search. Import some pictures first.")
        raise NotFoundError("That collection has been deleted.")

    def ids(self, db: Connection) -> list[int]:
        return [each.id for each in collections.every(db, self.collection_ids)]

    def matches(self, db: Connection) -> Matches:
        return Matches(db, self.ids(db), self.filters)

    def has_collection_of(self, entry: Entry) -> bool:
        return self.collection_ids is None or entry.collection_id in self.collection_ids

    def ids_among(self, db: Connection, entries: Iterable[Entry]) -> set[int]:
        """Return the ids of those of the pictures that are in it."""
        ids = {entry.id for entry in entries if self.has_collection_of(entry)}
        if not self.filters:
            return ids
        return set(self.matches(db).ids() & BitMap(ids))


def refuse_unknown(db: Connection, filters: Filters) -> None:
    """Tell the owner if a tag or a theme doesn't exist. A visitor must not learn which do."""
    if visibility.is_visitor(db):
        return
    if filters.tag and not db.scalar(select(tags.c.id).where(tags.c.name == filters.tag)):
        raise no_such_tag(filters.tag)
    if filters.theme:
        every = Postings(db, Scope().ids(db))
        if not every.with_any([Kind.THEME.term(filters.theme)]):
            raise no_such_theme()


def no_such_tag(name: str) -> NotFoundError:
    return NotFoundError(f"There is no tag named {name!r}.")


def no_such_theme() -> NotFoundError:
    return NotFoundError("There is no such theme. The themes may have been worked out again since.")


class _Known(NamedTuple):
    among: Sequence[Collection]
    ids: BitMap
    contents: ContentSet


class FilteredContents:
    """This cache holds the contents that pass the filters that were used lately.

    SQL is read again only for the pictures that were added since, or if some have changed or left.
    """

    def __init__(self) -> None:
        self._known = OrderedDict[tuple[object, ...], _Known]()
        self._turn = threading.Lock()

    def of(
        self, db: Connection, among: Sequence[Collection], filters: Filters
    ) -> ContentSet | None:
        """Return the contents that pass, or None if nothing narrows the collections."""
        ids, revisions = [each.id for each in among], [each.revision for each in among]
        if not (filters or visibility.withholding(db).intersection(ids)):
            return None
        with self._turn:
            known = self._known.get(key := (filters, visibility.is_visitor(db), *ids))
        if known is None or [each.revision for each in known.among] != revisions:
            known = _Known((), BitMap(), ContentSet.of(NO_IDS))
        if known.among != among:
            passing, contents = Matches(db, ids, filters).ids(), known.contents
            if added := passing - known.ids:
                new = ids_of(db.scalars(_HASHES.where(is_in(db, pictures.c.id, added))))
                contents = ContentSet.of(np.concatenate([contents.ids, new]))
            known = _Known(among, passing, contents)
        with self._turn:
            self._known[key] = known
            self._known.move_to_end(key)
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return known.contents
