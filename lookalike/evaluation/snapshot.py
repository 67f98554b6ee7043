"""A snapshot fixes what a run measures, so that later changes can't reach its figures."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Array
from lookalike.evaluation.annotations import Annotation, Annotations
from lookalike.evaluation.query_sets import JudgedQuery
from lookalike.library import lookup, tables
from lookalike.library.items import id_of

_PICTURE = np.dtype([("id", "<i4"), ("content", "<i8"), ("label", "<i4")])


@dataclass(frozen=True, eq=False)
class Snapshot:
    pictures: Array
    """In the order of their contents. A label is a place in `labels`."""
    labels: list[str]
    queries: Sequence[JudgedQuery] = ()
    objects: Sequence[Annotation] = ()

    @classmethod
    def take(
        cls,
        db: Connection,
        collection_id: int,
        queries: Sequence[JudgedQuery],
        objects: Sequence[Annotation],
    ) -> Self:
        table = tables.pictures
        query = select(*table.c["id", "hash", "label"]).where(lookup.present_in(collection_id))
        rows = db.execute(query.order_by(table.c.hash, table.c.path, table.c.id)).all()
        labels = sorted({row.label for row in rows}, key=lambda name: (name.casefold(), name))
        places = {label: place for place, label in enumerate(labels)}
        pictures = [(number, id_of(hash), places[label]) for number, hash, label in rows]
        return cls(np.array(pictures, _PICTURE), labels, queries, objects)

    @cached_property
    def contents(self) -> dict[int, int]:
        """Return each picture's content, by its id."""
        return dict(self.pictures[["id", "content"]].tolist())

    @cached_property
    def annotations(self) -> Annotations:
        return Annotations(self.objects)

    @cached_property
    def name(self) -> str:
        """Return a name that is the same for the same files, labels and judgements anywhere."""
        truth: list[tuple[object, ...]] = [
            (each.hash, each.box, sorted((self.contents[id], grade) for id, grade in each.grades))
            for each in self.queries
        ]
        truth += [(self.contents[each.picture_id], each.label, each.box) for each in self.objects]
        pairs = np.column_stack([self.pictures["content"], self.pictures["label"]]).astype("<i8")
        digest = hashlib.sha256(pairs[np.lexsort(pairs.T)].tobytes())
        digest.update(json.dumps([self.labels, sorted(truth, key=str)]).encode())
        return digest.hexdigest()[:10]

    def to_row(self) -> dict[str, Any]:
        truth = {"objects": self.objects} if self.objects else self.queries
        return {"pictures": self.pictures.tobytes(), "labels": self.labels, "queries": truth}

    @classmethod
    def from_row(cls, row: Any) -> Self:
        pictures = np.frombuffer(row.pictures, _PICTURE)
        if isinstance(row.queries, dict):
            objects = [Annotation(*each) for each in row.queries["objects"]]
            return cls(pictures, row.labels, objects=objects)
        return cls(pictures, row.labels, [JudgedQuery(*each) for each in row.queries])
