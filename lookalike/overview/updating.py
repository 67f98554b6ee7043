"""This module brings a collection's themes and map up to date.

New pictures join the themes that there are, and take free cells. All is learnt again only if
the collection has changed a great deal, if a better method has come, or if the owner asks.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyroaring import BitMap
from sqlalchemy import Connection, select

from lookalike.arrays import Array, Floats
from lookalike.derived import features
from lookalike.errors import UnavailableError
from lookalike.library import collections, index_log, items, lookup
from lookalike.library.filtering.matching import Matches
from lookalike.library.tables import members, pictures
from lookalike.methods import Method, Progress, ReadsText
from lookalike.overview import clustering, layout, naming, store
from lookalike.overview.layout import Layout
from lookalike.overview.projection import Projection, suitable_methods
from lookalike.overview.store import PLACEMENT, Model
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, is_in

MAX_SAMPLE = 20_000
_AT_ONCE = 2000
_TYPICAL, _NAMED_BY = 24, 40
_MOSTLY = 0.9


@dataclass
class Update:
    """An Update does its slow work in `prepare`, and is then saved in a short transaction."""

    backend: Backend
    collection_id: int
    progress: Progress = lambda *_: None

    def __post_init__(self) -> None:
        with self.backend.reading() as db:
            self._before = store.state(db, self.collection_id)
            self._collection = collections.by_id(db, self.collection_id)
            self._counters = store.counters_of(db, self._collection)
            self._logs = index_log.of_collection(db, self.collection_id)
            self._present = Matches(db, [self.collection_id]).ids()
        self._suitable = suitable_methods(self.backend.methods, self._logs)
        self._model: Model | None = None

    def prepare(self, *, with_map: bool, anew: bool = False) -> None:
        """Work out the themes, and the map if there is one already or it is asked for."""
        if not (method := self._choose_method(anew)):
            return
        self._method, model, sample = method, None, None
        if not anew and self._before and self._before.method_key == method.key:
            with self.backend.reading() as db:
                model = store.load(db, self.collection_id)
        waiting = self._unplaced(model) if model else []
        if not model or self._is_outgrown(model):
            self.progress("Finding themes", 0, 0)
            if not (self._present and (found := self._sample(None))):
                return
            projection, sample = found
            model = Model(projection, clustering.learn(sample), len(self._present))
            waiting = self._pictures(self._present)
        if with_map and not model.layout:
            self.progress("Laying out the map", 0, 0)
            if sample is None and (found := self._sample(model.projection)):
                sample, waiting = found[1], self._pictures(self._present)
            if sample is not None:
                model.layout = Layout.learn(sample, len(self._present))
        self._changed = self._place(model, waiting)
        self._name(model)
        self._model = model

    def save(self, db: Connection) -> bool:
        """Store what was prepared. Return False if another update has got there first."""
        collections.by_id(db, self.collection_id)
        if store.state(db, self.collection_id) != self._before:
            return False
        if self._model:
            columns: dict[str, Any] = {"method": self._method.name, "method_key": self._method.key}
            columns |= {"counters": self._counters, "revision": self._collection.revision}
            columns["edition"] = self._before.edition + 1 if self._before else 1
            store.save(db, self.collection_id, self._model, self._changed, **columns)
        return True

    def _choose_method(self, anew: bool) -> Method | None:
        """Return the best method that has got far enough. The present one never falls behind."""
        name, key = (self._before.method, self._before.method_key) if self._before else ("", "")
        if not anew and name in self._logs and name not in self.backend.methods:
            return None  # It is left to the processes that have that method.
        most = max((self._logs[each.name].covered for each in self._suitable), default=0)
        able = (m for m in self._suitable if m.key == key or self._logs[m.name].covered > most / 2)
        return next(able, None)

    def _is_outgrown(self, model: Model) -> bool:
        """Tell whether more pictures have come than it was learnt from, or half have gone."""
        new = len(self._present - store.as_bitmap(model.placed["id"]))
        return model.added + new > model.learnt or len(self._present) < model.learnt / 2

    def _pictures(self, ids: BitMap) -> list[tuple[int, str]]:
        query = select(*pictures.c["id", "hash"]).order_by("id")
        with self.backend.reading() as db:
            rows = db.execute(query.where(is_in(db, pictures.c.id, ids)))
            return [(picture_id, hash) for picture_id, hash in rows]

    def _unplaced(self, model: Model) -> list[tuple[int, str]]:
        """Return the ids and hashes of the pictures that are new, or whose contents are."""
        placed = model.placed[model.placed["cell"][:, 0] > 0] if model.layout else model.placed
        if self._before and self._before.revision == self._collection.revision:
            return self._pictures(self._present - store.as_bitmap(placed["id"]))
        known = dict(zip(placed["id"].tolist(), placed["content"].tolist(), strict=True))
        every = self._pictures(self._present)
        return [(id, hash) for id, hash in every if known.get(id) != items.id_of(hash)]

    def _sample(self, projection: Projection | None) -> tuple[Projection, Floats] | None:
        """Return a projection and some contents' vectors in it. Hash order is as good as random."""
        is_present = members.c.collection_id == self.collection_id, members.c.pictures > 0
        query = select(members.c.hash).where(*is_present).order_by("hash")
        reference, parts = projection.reference if projection else None, list[Floats]()
        with self.backend.reading() as db:
            for hashes in in_chunks(db.scalars(query).all(), _AT_ONCE):
                if len(batch := features.batch_of(db, self._method, hashes)[1]):
                    reference = batch[0] if reference is None else reference
                    parts.append(self._method.feedback_features(reference, batch))
                if sum(map(len, parts)) >= MAX_SAMPLE:
                    break
        if reference is None or not parts:
            return None
        vectors = np.concat(parts, dtype=np.float32)[:MAX_SAMPLE]
        projection = projection or Projection.learn(reference, vectors)
        return projection, projection.of_vectors(vectors)

    def _place(self, model: Model, waiting: list[tuple[int, str]]) -> Array:
        """Give pictures their themes and cells, and return their old and new placements."""
        new, points = np.zeros(len(waiting), PLACEMENT), np.zeros((len(waiting), 2))
        new["id"], new["content"] = [id for id, _ in waiting], items.ids_of(h for _, h in waiting)
        is_described = np.zeros(len(waiting), bool)
        for rows, vectors in self._vectors(model.projection, [hash for _, hash in waiting]):
            is_described[rows] = True
            new["themes"][rows], new["distances"][rows] = clustering.assign(model.clusters, vectors)
            if model.layout:
                points[rows] = model.layout.locate(vectors)
        new, points = new[is_described], points[is_described]
        is_replaced = np.isin(model.placed["id"], new["id"])
        old, kept = model.placed[is_replaced], model.placed[~is_replaced]
        # An edit that leaves a picture in its themes leaves it in its cell too.
        edited = np.searchsorted(new["id"], old["id"])
        stays = (new["themes"][edited] == old["themes"]).all(axis=1)
        new["cell"][edited[stays]] = old["cell"][stays]
        if model.layout and (lacks_cell := new["cell"][:, 0] == 0).any():
            taken = np.concat([kept["cell"], new["cell"]])
            new["cell"][lacks_cell] = layout.free_cells(points[lacks_cell], taken)
        model.added += len(new) - len(old) if len(model.placed) else 0
        model.placed = (every := np.concat([kept, new]))[every["id"].argsort()]
        return np.concat([old, new])

    def _vectors(self, projection: Projection, hashes: list[str]) -> Iterator[tuple[Array, Floats]]:
        """Yield, in chunks, the places in the list of the described contents, and their vectors."""
        for start in range(0, len(hashes), _AT_ONCE):
            self.progress("Placing pictures", start, len(hashes))
            chunk = hashes[start : start + _AT_ONCE]
            with self.backend.reading() as db:
                has_vector, batch = features.batch_of(db, self._method, chunk)
            if len(batch):
                vectors = projection.of_features(self._method, batch)
                yield start + np.flatnonzero(has_vector), vectors

    def _name(self, model: Model) -> None:
        """Choose each theme's typical pictures, and name it by a sample of its pictures."""
        self.progress("Naming themes", 0, 0)
        present = model.placed[np.isin(model.placed["id"], self._present.to_array())]
        distinct = present[np.unique(present["content"], return_index=True)[1]]
        sampled = []
        for number, cluster in enumerate(model.clusters):
            own = model.members(number, distinct)
            nearest = own["distances"][:, int(cluster.parent is not None)].argsort(kind="stable")
            cluster.typical = own["id"][nearest[:_TYPICAL]].tolist()
            sampled.append(own["id"][:_NAMED_BY].tolist())
        with self.backend.reading() as db:
            entries = lookup.by_ids(db, set[int]().union(*sampled))
            samples = [[entries[id] for id in ids if id in entries] for ids in sampled]
            reader = next(filter(self._can_describe, self._suitable), None)
            if reader and reader.key != model.words_key:
                with suppress(UnavailableError):  # They get other names until it works.
                    naming.describe(db, reader, model.clusters, samples)
                    model.words_key = reader.key
        naming.name(model.clusters, samples)

    def _can_describe(self, method: Method) -> bool:
        """Tell whether a method reads text, has its model at hand, and has seen most pictures."""
        has_seen = self._logs[method.name].covered >= _MOSTLY * self._collection.content_count
        return isinstance(method, ReadsText) and has_seen and method.is_prepared
