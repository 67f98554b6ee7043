"""This module pages through pictures. A page starts at a given picture, so late ones are quick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from pyroaring import BitMap
from sqlalchemy import ColumnElement, Connection, select, true, tuple_

from lookalike.errors import NotFoundError
from lookalike.library import lookup
from lookalike.library.filtering.matching import Matches
from lookalike.library.filtering.postings import Postings
from lookalike.library.filtering.terms import Kind
from lookalike.library.lookup import Entry
from lookalike.library.tables import pictures
from lookalike.storage.database import is_in, starts_with

_FEW = 2000
"""This many pictures are sorted sooner than they are looked for by folder or date."""
_PAGES_TRIED = (2, 10)


@dataclass(frozen=True)
class Listing:
    """A Listing is a page of pictures, with the counts that go beside it."""

    pictures: list[Entry]
    total: int
    """How many pass the filters."""
    counts: dict[str, dict[str, dict[str, int]]]
    """How many each other choice of a filter would show, by facet, parent and name."""


class Order(StrEnum):
    PATH = "path"
    NEWEST = "newest"
    """By the time taken. Pictures without one come last."""


_KEYS = {Order.PATH: ("path", "id"), Order.NEWEST: ("taken", "path", "id")}
_TREES = {Order.PATH: Kind.FOLDER, Order.NEWEST: Kind.DATE}
"""In each order, the pictures of any one name in this tree stand together."""


def page(
    db: Connection,
    matches: Matches,
    limit: int,
    order: Order = Order.PATH,
    *,
    after: int | None = None,
    before: int | None = None,
) -> list[Entry]:
    backwards = bool(before and not after)
    anchor = _keys_of(db, anchor_id, order) if (anchor_id := after or before) else None
    descends = backwards != (order == Order.NEWEST)
    pager = _Pager(db, matches.collection_ids, matches.postings, order, descends, anchor, limit)
    ids = [keys[-1] for keys in pager.next(matches.ids())]
    entries = lookup.by_ids(db, ids)
    return [entries[each] for each in ids if each in entries][:: -1 if backwards else 1]


@dataclass(frozen=True)
class _Pager:
    """This class finds the sort keys of the pictures that come next, among any set of ids."""

    db: Connection
    collection_ids: Sequence[int]
    postings: Postings
    order: Order
    descends: bool
    anchor: tuple[Any, ...] | None
    limit: int

    def next(self, ids: BitMap, parent: str = "") -> list[tuple[Any, ...]]:
        """Return the next keys among the ids, which all lie in one folder or period."""
        for pages in (each for each in _PAGES_TRIED if each * self.limit < len(ids)):
            tried = self._in_order(parent, pages * self.limit)
            found = [keys for keys in tried if keys[-1] in ids]
            if len(found) >= self.limit or len(tried) < pages * self.limit:
                return found[: self.limit]
        if len(ids) <= _FEW:
            return self._sorted(ids)
        return sorted(self._from_first_children(ids, parent), reverse=self.descends)[: self.limit]

    def _from_first_children(self, ids: BitMap, parent: str) -> Iterator[tuple[Any, ...]]:
        """Yield keys from the parent itself, and from as many children as it takes for a page."""
        children = self.postings.by_name(_TREES[self.order], [parent])
        to_sort, wanted = ids.copy(), self.limit
        for name in sorted(children, key=self._prefix, reverse=self.descends):
            if not (inside := ids & children[name]):
                continue
            start = self._prefix(name)
            at = self.anchor[0][: len(start)] if self.anchor else None
            is_passed = at is not None and at != start and (start < at) != self.descends
            if is_passed or wanted <= 0:
                to_sort -= inside
                continue
            if len(inside) > _FEW:
                to_sort -= inside
                yield from (self if at == start else replace(self, anchor=None)).next(inside, name)
            if at != start:
                wanted -= len(inside)
        yield from self._sorted(to_sort)

    def _prefix(self, name: str) -> str:
        return f"{name}/" if name and self.order == Order.PATH else name

    def _in_order(self, parent: str, count: int) -> list[tuple[Any, ...]]:
        first_key = pictures.c[_KEYS[self.order][0]]
        query = self._next_keys(count).where(
            starts_with(first_key, self._prefix(parent)) if parent else true()
        )
        found = (self.db.execute(query.where(lookup.present_in(c))) for c in self.collection_ids)
        return sorted((tuple(row) for rows in found for row in rows), reverse=self.descends)[:count]

    def _sorted(self, ids: BitMap) -> list[tuple[Any, ...]]:
        query = self._next_keys(self.limit).where(is_in(self.db, pictures.c.id, ids))
        return list(map(tuple, self.db.execute(query)))

    def _next_keys(self, count: int) -> Any:
        keys = [pictures.c[name] for name in _KEYS[self.order]]
        is_next: ColumnElement[bool] = true()
        if self.anchor:
            is_next = tuple_(*keys) < self.anchor if self.descends else tuple_(*keys) > self.anchor
        ordered = [key.desc() if self.descends else key for key in keys]
        return select(*keys).where(is_next).order_by(*ordered).limit(count)


def _keys_of(db: Connection, picture_id: int, order: Order) -> tuple[Any, ...]:
    """Return a picture's sort keys, even if it has left, so that paging can go on from it."""
    if not (path := lookup.paths_ever(db, [picture_id]).get(picture_id)):
        raise NotFoundError(f"There is no picture {picture_id}.")
    if order == Order.PATH:
        return path, picture_id
    taken = db.scalar(select(pictures.c.taken).where(pictures.c.id == picture_id))
    return taken, path, picture_id
