"""This module pages through pictures. A page starts at a given picture, so late ones are quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, true, tuple_

from lookalike.errors import NotFoundError
from lookalike.library import lookup
from lookalike.library.filters import NO_FILTERS, Conditions, Filters, unindexed
from lookalike.library.lookup import Entry
from lookalike.library.tables import pictures, sources

_PAGES_TRIED = 10
_IS_STAYING = unindexed(pictures.c.source_id).not_in(select(sources.c.id).where(sources.c.leaving))


class Order(StrEnum):
    PATH = "path"
    NEWEST = "newest"
    """By the time taken. Pictures without one come last."""


_KEYS = {Order.PATH: ("path", "id"), Order.NEWEST: ("taken", "path", "id")}
_INDEXED_WITH = {Order.PATH: ("label", "camera", "path"), Order.NEWEST: ("camera", "taken")}
"""The filtered columns that an index has in this very order."""


def page(
    db: Connection,
    collection_ids: Sequence[int],
    limit: int,
    filters: Filters = NO_FILTERS,
    order: Order = Order.PATH,
    *,
    after: int | None = None,
    before: int | None = None,
) -> list[Entry]:
    backwards = bool(before and not after)
    anchor = _keys_of(db, anchor_id, order) if (anchor_id := after or before) else None
    pager = _Pager(order, backwards != (order == Order.NEWEST), anchor, limit)
    conditions = Conditions(db, collection_ids, filters)
    found = [tuple(row) for each in collection_ids for row in pager.next(db, each, conditions)]
    ids = [keys[-1] for keys in sorted(found, reverse=pager.descends)[:limit]]
    entries = lookup.by_ids(db, ids)
    return [entries[each] for each in ids if each in entries][:: -1 if backwards else 1]


@dataclass(frozen=True)
class _Pager:
    order: Order
    descends: bool
    anchor: tuple[Any, ...] | None
    limit: int

    def next(self, db: Connection, collection_id: int, conditions: Conditions) -> Sequence[Any]:
        """Return the sort keys of a collection's next pictures that pass the filters.

        Pictures are tried in order for a while. If few pass, all that pass are sorted.
        """
        keys, free = [pictures.c[name] for name in _KEYS[self.order]], _INDEXED_WITH[self.order]
        in_order = self._sorted(keys).where(conditions.by_index(collection_id, *free))
        if conditions.columns <= set(free):
            return db.execute(in_order.where(_IS_STAYING).limit(self.limit)).all()
        tried = in_order.with_only_columns(pictures.c.id).limit(_PAGES_TRIED * self.limit)
        unordered = self._sorted(list(map(unindexed, keys))).where(_IS_STAYING).limit(self.limit)
        passing = unordered.where(pictures.c.id.in_(tried), *conditions.on_each_row(besides=free))
        if len(rows := db.execute(passing).all()) == self.limit:
            return rows
        return db.execute(unordered.where(conditions.by_narrowest(collection_id))).all()

    def _sorted(self, keys: list[Any]) -> Any:
        is_next: ColumnElement[bool] = true()
        if self.anchor:
            is_next = tuple_(*keys) < self.anchor if self.descends else tuple_(*keys) > self.anchor
        ordered = [key.desc() if self.descends else key for key in keys]
        return select(*keys).where(is_next).order_by(*ordered).correlate(None)


def _keys_of(db: Connection, picture_id: int, order: Order) -> tuple[Any, ...]:
    """Return a picture's sort keys, even if it has left, so that paging can go on from it."""
    if not (path := lookup.paths_ever(db, [picture_id]).get(picture_id)):
        raise NotFoundError(f"There is no picture {picture_id}.")
    if order == Order.PATH:
        return path, picture_id
    taken = db.scalar(select(pictures.c.taken).where(pictures.c.id == picture_id))
    return taken, path, picture_id
