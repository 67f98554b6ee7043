"""These functions read and write all that is kept of a collection's themes and map."""

import io
from dataclasses import dataclass, field
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pyroaring import BitMap
from sqlalchemy import Connection, Row, delete, insert, select

from lookalike.arrays import Array, Integers
from lookalike.library import index_log
from lookalike.library.collections import Collection
from lookalike.library.filtering import postings
from lookalike.library.filtering.terms import Kind
from lookalike.overview.clustering import Cluster
from lookalike.overview.layout import Layout
from lookalike.overview.projection import Projection
from lookalike.overview.tables import overviews, placements, themes
from lookalike.storage.database import insert_or_update

PLACEMENT = np.dtype(
    [
        ("id", "<u4"),
        ("content", "<i8"),
        ("themes", "<u2", 2),
        ("distances", "<f4", 2),
        ("cell", "<u2", 2),
    ]
)
"""A picture, the id of the content by which it was placed, and what `clustering.assign` gave."""
_BLOCK_BITS = 14
_STATE = select(
    *overviews.c["edition", "method", "method_key", "counters", "revision"],
    overviews.c.layout.is_not(None).label("has_map"),
)


@dataclass
class Model:
    """A Model is what has been learnt of a collection, with the pictures that it has placed."""

    projection: Projection
    clusters: list[Cluster]
    learnt: int
    added: int = 0
    words_key: str = ""
    layout: Layout | None = None
    placed: Array = field(default_factory=lambda: np.zeros(0, PLACEMENT))
    """In the order of the ids. A picture that has left keeps its place, in case it comes back."""

    def members(self, number: int, among: Array) -> Array:
        """Return those of the placements that are in the theme with this number."""
        level = int(self.clusters[number].parent is not None)
        return np.compress(among["themes"][:, level] == number, among)


def state(db: Connection, collection_id: int) -> Row[*tuple[Any, ...]] | None:
    """Return the small columns of a collection's overview, if it has one."""
    return db.execute(_STATE.where(overviews.c.collection_id == collection_id)).first()


def counters_of(db: Connection, collection: Collection) -> list[list[int]]:
    """Return numbers that change whenever pictures come, go or are indexed."""
    logs = index_log.of_collection(db, collection.id).values()
    return [[collection.picture_count], *sorted([log.id, log.length] for log in logs)]


def theme_rows(db: Connection, collection_id: int) -> list[Row[Any]]:
    """Return a collection's themes, in the order of their numbers."""
    query = select(themes).where(themes.c.collection_id == collection_id)
    return list(db.execute(query.order_by(themes.c.id)))


def load(db: Connection, collection_id: int) -> Model | None:
    """Return a collection's model, or None if it has none or that is damaged."""
    row = db.execute(select(overviews).where(overviews.c.collection_id == collection_id)).first()
    if not (row and (rows := theme_rows(db, collection_id))):
        return None
    numbers = {each.id: number for number, each in enumerate(rows)}
    blocks = select(placements.c.data).where(placements.c.collection_id == collection_id)
    try:
        clusters = [
            Cluster(
                np.frombuffer(each.centre, "<f4"),
                numbers.get(each.parent_id),
                each.name,
                each.description,
                each.typical,
                each.id,
            )
            for each in rows
        ]
        layout = Layout(**_unpack(row.layout)) if row.layout else None
        placed = [_unpack(each)["placed"] for each in db.scalars(blocks.order_by("block"))]
        projection = Projection(**_unpack(row.projection))
        return Model(
            projection, clusters, row.learnt, row.added, row.words_key, layout, np.concat(placed)
        )
    except (BadZipFile, EOFError, KeyError, ValueError):
        return None


def save(db: Connection, collection_id: int, model: Model, changed: Array, **columns: Any) -> None:
    """Store a model. `changed` has the old and the new placements of the pictures that it moved.

    The `revision` among the columns is the collection's, as it was when the work began.
    """
    emptied = {} if model.clusters[0].id else _replace_themes(db, collection_id, model.clusters)
    rows = [_row_of(collection_id, each, model.clusters) for each in model.clusters]
    pairs = zip(rows, model.clusters, strict=True)
    insert_or_update(db, themes, [row | {"id": each.id} for row, each in pairs])
    members = {
        _term(model.clusters[number].id): as_bitmap(model.members(number, model.placed)["id"])
        for number in np.unique(changed["themes"]).tolist()
    }
    if members:
        postings.assign(db, collection_id, emptied | members)
        columns["revision"] += 1  # That of assigning is no news.
    shared, blocks = {"collection_id": collection_id}, model.placed["id"] >> _BLOCK_BITS
    for block in np.unique(changed["id"] >> _BLOCK_BITS).tolist():
        data = _pack(placed=model.placed[blocks == block])
        insert_or_update(db, placements, [shared | {"block": block, "data": data}])
    columns |= {name: getattr(model, name) for name in ("learnt", "added", "words_key")}
    columns["projection"] = _pack(**vars(model.projection))
    columns["layout"] = _pack(**vars(model.layout)) if model.layout else None
    insert_or_update(db, overviews, [shared | columns])


def as_bitmap(ids: Integers) -> BitMap:
    return BitMap(ids.tolist())


def _replace_themes(
    db: Connection, collection_id: int, clusters: list[Cluster]
) -> dict[str, BitMap]:
    """Give the clusters ids that no theme has had, and return empty postings for the old ones."""
    db.execute(delete(placements).where(placements.c.collection_id == collection_id))
    old = delete(themes).where(themes.c.collection_id == collection_id).returning(themes.c.id)
    emptied = {_term(each): BitMap() for each in db.scalars(old).all()}
    for cluster in clusters:
        row = _row_of(collection_id, cluster, clusters)
        cluster.id = db.scalar(insert(themes).values(row).returning(themes.c.id))
    return emptied


def _row_of(collection_id: int, cluster: Cluster, clusters: list[Cluster]) -> dict[str, Any]:
    return {
        "collection_id": collection_id,
        "parent_id": None if cluster.parent is None else clusters[cluster.parent].id,
        "centre": cluster.centre.astype("<f4").tobytes(),
        **{name: getattr(cluster, name) for name in ("name", "description", "typical")},
    }


def _term(theme_id: int | None) -> str:
    return Kind.THEME.term(str(theme_id))


def _pack(**arrays: Any) -> bytes:
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data)))
