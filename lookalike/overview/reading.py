"""These functions read themes and the map, as they stand for the pictures that are present."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from pyroaring import BitMap
from sqlalchemy import Connection, select

from lookalike.arrays import Array
from lookalike.library import collections, lookup
from lookalike.library.filtering.filters import NO_FILTERS, Filters
from lookalike.library.filtering.matching import Matches
from lookalike.library.filtering.terms import Kind
from lookalike.library.lookup import Entry
from lookalike.library.scopes import no_such_theme
from lookalike.overview import store
from lookalike.overview.tables import themes
from lookalike.storage.columns import is_id

POINT = np.dtype(
    [
        ("id", "<u4"),
        ("theme", "<u4"),
        ("x", "<u2"),
        ("y", "<u2"),
        ("version", "<u2"),
        ("lit", "<u2"),
    ]
)
"""A picture on the map. `version` changes with its content, for the address of its thumbnail."""
_TYPICAL = 8


@dataclass(frozen=True)
class Theme:
    """A Theme is a group of pictures that look alike. Its id is a value for the filter `theme`."""

    id: int
    name: str
    size: int
    collection: str = field(repr=False)
    parent: int | None = field(repr=False)
    """The id of the larger theme that it is a part of."""
    parts: int = field(repr=False)
    """How many smaller themes it opens into."""
    typical: list[Entry] = field(repr=False)
    """Its pictures that are nearest to its centre, the nearest first."""

    def to_rows(self) -> list[dict[str, object]]:
        return [vars(self) | {"typical": [each.id for each in self.typical]}]


def listed(
    db: Connection, collection_id: int, parent: int | None, filters: Filters = NO_FILTERS
) -> list[Theme]:
    """Return the themes within another, or the top ones, that have pictures; the largest first."""
    found = _themes(db, collection_id, filters, parent=parent)
    return sorted((each for each in found if each.size), key=lambda each: -each.size)


def get(db: Connection, theme_id: int) -> Theme:
    query = select(*themes.c["collection_id", "parent_id"]).where(themes.c.id == theme_id)
    row = db.execute(query).first() if is_id(theme_id) else None
    if row and (found := _themes(db, row.collection_id, NO_FILTERS, row.parent_id, theme_id)):
        return found[0]
    raise no_such_theme()


def _themes(
    db: Connection, collection_id: int, filters: Filters, parent: int | None, only: int = 0
) -> list[Theme]:
    collection, rows = collections.by_id(db, collection_id), store.theme_rows(db, collection_id)
    matches = Matches(db, [collection_id], filters)
    passing, members = matches.ids(besides=Kind.THEME), matches.postings.by_name(Kind.THEME)
    wanted = [row for row in rows if row.parent_id == parent and only in {0, row.id}]
    sizes, typical = {}, {}
    for row in wanted:
        sizes[row.id] = len(ids := passing & members.get(str(row.id), BitMap()))
        typical[row.id] = [id for id in row.typical if id in ids][:_TYPICAL] or list(
            islice(ids, _TYPICAL)
        )
    entries = lookup.by_ids(db, set[int]().union(*typical.values()))
    return [
        Theme(
            row.id,
            row.name,
            sizes[row.id],
            collection.name,
            row.parent_id,
            sum(each.parent_id == row.id for each in rows),
            [entries[id] for id in typical[row.id] if id in entries],
        )
        for row in wanted
    ]


def points(db: Connection, collection_id: int, lit: BitMap) -> Array | None:
    """Return a `POINT` for each picture on the map, or None if what is stored can't be read."""
    if not (model := store.load(db, collection_id)):
        return None
    is_present = np.isin(model.placed["id"], Matches(db, [collection_id]).ids().to_array())
    placed = model.placed[is_present & (model.placed["cell"][:, 0] > 0)]
    found = np.zeros(len(placed), POINT)
    found["id"], found["version"] = placed["id"], placed["content"] & 0xFFFF
    found["x"], found["y"] = placed["cell"].T
    found["theme"] = np.array([each.id for each in model.clusters])[placed["themes"][:, 0]]
    found["lit"] = np.isin(placed["id"], lit.to_array())
    return found
