"""These functions keep a collection's counts of pictures by folder, date and camera."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, delete, func, select

from lookalike.library.tables import facets
from lookalike.storage.database import insert_or_update
from lookalike.storage.names import composed

Counts = Counter[tuple[str, str, str]]
"""By kind, parent and name."""


class Facet(StrEnum):
    FOLDER = "folder"
    DATE = "date"
    CAMERA = "camera"


def folders_of(path: str) -> Iterator[tuple[str, str]]:
    """Yield each folder above the path as (parent, folder), the outermost first."""
    parent = ""
    for part in composed(path).split("/")[:-1]:
        yield parent, (parent := f"{parent}/{part}" if parent else part)


def counts_of(rows: Iterable[Any]) -> Counts:
    """Count rows, which have a `path`, a `taken` and a `camera`, by each facet."""
    counts = Counts()
    for row in rows:
        dates = ["", *(row.taken[:length] for length in (4, 7, 10) if len(row.taken) >= length)]
        counts.update((Facet.FOLDER, *folder) for folder in folders_of(row.path))
        counts.update((Facet.DATE, *pair) for pair in pairwise(dates))
        counts.update([(Facet.CAMERA, "", row.camera)] if row.camera else [])
    return counts


def account(db: Connection, collection_id: int, came: Iterable[Any], left: Iterable[Any]) -> None:
    change = counts_of(came)
    change.subtract(counts_of(left))
    _add(db, collection_id, change)


def stored(db: Connection, collection_id: int) -> Counts:
    query = select(*facets.c["kind", "parent", "name", "pictures"])
    rows = db.execute(query.where(facets.c.collection_id == collection_id, facets.c.pictures != 0))
    return Counts({(kind, parent, name): count for kind, parent, name, count in rows})


def replace(db: Connection, collection_id: int, counts: Counts) -> None:
    db.execute(delete(facets).where(facets.c.collection_id == collection_id))
    _add(db, collection_id, counts)


def children(
    db: Connection,
    collection_ids: Sequence[int],
    kind: Facet,
    parent: str = "",
    *,
    after: str = "",
    limit: int | None = None,
) -> dict[str, int]:
    """Return the counts one level below a parent, by name. A folder's includes its subfolders."""
    query = select(facets.c.name, func.sum(facets.c.pictures)).where(
        facets.c.collection_id.in_(collection_ids),
        facets.c.kind == kind.value,
        facets.c.parent == composed(parent),
        facets.c.name > after,
        facets.c.pictures > 0,
    )
    return dict(db.execute(query.group_by("name").order_by("name").limit(limit)).all())


def _add(db: Connection, collection_id: int, change: Counts) -> None:
    rows = [
        dict(zip(facets.c.keys(), (collection_id, str(kind), parent, name, count), strict=True))
        for (kind, parent, name), count in change.items()
        if count
    ]
    insert_or_update(db, facets, rows, adding="pictures")
