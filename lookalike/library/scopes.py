"""A scope is where a search looks: some collections or all, and what passes some filters."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from sqlalchemy import Connection, case, func, select

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.indexes import NO_IDS, ContentSet, Ids
from lookalike.library import collections, tables, visibility, withheld
from lookalike.library.collections import Collection
from lookalike.library.filters import NO_FILTERS, Conditions, Filters, Value, unindexed
from lookalike.library.items import ids_of
from lookalike.library.lookup import Entry
from lookalike.library.tables import pictures
from lookalike.storage.database import in_chunks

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
        return cls(ids, Filters.of(**filters))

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

    def has_collection_of(self, entry: Entry) -> bool:
        return self.collection_ids is None or entry.collection_id in self.collection_ids

    def ids_among(self, db: Connection, entries: Iterable[Entry]) -> set[int]:
        """Return the ids of those of the pictures that are in it."""
        ids = {entry.id for entry in entries if self.has_collection_of(entry)}
        if not self.filters:
            return ids
        passing = select(pictures.c.id).where(
            *Conditions(db, self.ids(db), self.filters).on_each_row()
        )
        chunks = (db.scalars(passing.where(pictures.c.id.in_(each))) for each in in_chunks(ids))
        return set(chain.from_iterable(chunks))


class _Known(NamedTuple):
    among: Sequence[Collection]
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
        if not (filters or withheld.conditions(db, ids)):
            return None
        with self._turn:
            known = self._known.get(key := (filters, visibility.is_visitor(db), *ids))
        if known is None or [each.revision for each in known.among] != revisions:
            conditions = Conditions(db, ids, filters)
            found = [
                ids_of(db.scalars(_HASHES.where(conditions.by_narrowest(each)))) for each in ids
            ]
            contents = ContentSet.of(np.concatenate([NO_IDS, *found]))
        else:
            pairs = zip(known.among, among, strict=True)
            grown = [then for then, now in pairs if now.picture_count > then.picture_count]
            added = np.concatenate([NO_IDS, *(_added(db, ids, filters, each) for each in grown)])
            contents = known.contents
            if len(added):
                contents = ContentSet.of(np.concatenate([contents.ids, added]))
        with self._turn:
            self._known[key] = _Known(among, contents)
            self._known.move_to_end(key)
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return contents


def _added(db: Connection, among: Sequence[int], filters: Filters, then: Collection) -> Ids:
    """Return the passing contents of the pictures that a collection has gained since `then`.

    Ids commit in order within a collection, but not across them, so its count says how many.
    """
    table, latest = tables.collections, pictures.alias()
    growth = table.c.picture_count - then.picture_count
    count = select(case((growth > 0, growth), else_=0)).where(table.c.id == then.id)
    new = (
        select(latest.c.id)
        .where(unindexed(latest.c.collection_id) == then.id)
        .order_by(latest.c.id.desc())
        .limit(func.coalesce(count.scalar_subquery(), 0))
    )
    passing = Conditions(db, among, filters).on_each_row()
    return ids_of(db.scalars(_HASHES.where(pictures.c.id.in_(new), ~pictures.c.hidden, *passing)))
