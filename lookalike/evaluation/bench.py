"""A collection as an evaluation sees it: pictures, their classes, and the index that ranks them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import and_, select

from lookalike.arrays import Array, Integers, Mask
from lookalike.catalog import Catalog, pictures, schema
from lookalike.catalog.index_log import Log
from lookalike.errors import ConflictError
from lookalike.methods import Method
from lookalike.search.feedback import Marks
from lookalike.search.index import Index, Indexes
from lookalike.search.ranking import NO_MARKS, Query, rank
from lookalike.search.segments import NO_VECTOR

UNLABELLED = -1


@dataclass(frozen=True)
class Setup:
    """Everything that decides a run's figures."""

    method: str
    protocol: str
    k: int = 20
    seed: int = 0
    queries: int | None = None
    """At most this many; None leaves it to the protocol."""


@dataclass(frozen=True, eq=False)
class Bench:
    """Pictures are numbered by their place in these arrays. Copies share a row, and each counts."""

    catalog: Catalog
    collection_id: int
    setup: Setup
    index: Index
    ids: Integers
    rows: Integers
    classes: Integers
    class_names: list[str]
    undescribed: int

    @classmethod
    def load(cls, catalog: Catalog, log: Log, setup: Setup, last_id: int) -> "Bench":
        """Pictures with ids above `last_id` came after the run began, and take no part."""
        table, listed = schema.pictures, schema.index_rows
        same = and_(listed.c.index_id == log.id, listed.c.hash == table.c.hash)
        query = select(table.c.id, listed.c.position, table.c.label, listed.c.retired_at).where(
            pictures.present_in(log.collection_id), table.c.id <= last_id, same
        )
        with catalog.reading() as db:
            index = Indexes(catalog).current(db, log).up_to(log.length)
            every = db.execute(query.order_by(table.c.path, table.c.id))
            found = [
                row[:3] for row in every if row.retired_at is None and row.position < len(index)
            ]
        usable = sorted(
            (each for each in found if index.keys[each[1]] != NO_VECTOR), key=lambda e: e[1]
        )
        if not usable:
            raise ConflictError(f"No picture of this collection is described by {log.method}.")
        ids, rows, labels = zip(*usable, strict=True)
        names = sorted(set(labels) - {""}, key=lambda name: (name.casefold(), name))
        numbers = {name: number for number, name in enumerate(names)}
        classes = [numbers.get(label, UNLABELLED) for label in labels]
        undescribed = len(found) - len(usable)
        arrays = np.array(ids), np.array(rows), np.array(classes)
        return cls(catalog, log.collection_id, setup, index, *arrays, names, undescribed)

    @property
    def method(self) -> Method:
        return self.catalog.methods[self.setup.method]

    @cached_property
    def class_sizes(self) -> Integers:
        return np.bincount(
            self.classes[self.classes != UNLABELLED], minlength=len(self.class_names)
        )

    @cached_property
    def eligible(self) -> Integers:
        """The pictures that have something to find."""
        return np.flatnonzero(np.append(self.class_sizes, 0)[self.classes] > 1)

    def draw(self, among: Integers, count: int) -> Integers:
        """A seeded sample, spread evenly over the classes. It depends on content, not on ids."""
        salt = f"{self.setup.seed}:".encode()
        lots = [
            hashlib.sha256(salt + key.tobytes()).digest()
            for key in self.index.keys[self.rows[among]]
        ]
        shuffled = among[np.argsort(lots, kind="stable")]
        by_class = np.argsort(self.classes[shuffled], kind="stable")
        ordered = self.classes[shuffled][by_class]
        turns = np.empty(len(among), int)
        turns[by_class] = np.arange(len(among)) - np.searchsorted(ordered, ordered)
        return shuffled[np.argsort(turns, kind="stable")][:count]

    def vector(self, picture: int) -> Array:
        return self.index.vectors(self.rows[[picture]]).ravel()

    def original(self, picture: int) -> bytes | None:
        with self.catalog.reading() as db:
            entry = pictures.get(db, int(self.ids[picture]))
        return pictures.read_original(self.catalog, self.collection_id, entry.hash)

    def ranked(self, source: int, vector: Array, depth: int, marks: Marks = NO_MARKS) -> Integers:
        """At least the first `depth` pictures, as a search would give them."""
        query = Query(vector[None], own_rows=(int(self.rows[source]),))
        rows = rank(self.index, self.method, query, depth, marks).rows
        starts, counts = self._first_at_row[rows], np.diff(self._first_at_row)[rows]
        offsets: Integers = np.repeat(starts - np.cumsum(counts) + counts, counts)
        return offsets + np.arange(len(offsets))

    def hits(self, source: int, ranked: Integers) -> Mask:
        relevant: Mask = self.classes[ranked] == self.classes[source]
        return relevant

    @cached_property
    def _first_at_row(self) -> Integers:
        return np.searchsorted(self.rows, np.arange(len(self.index) + 1))
