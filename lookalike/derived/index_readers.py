"""This module loads indexes from their logs in the database, and keeps them in this process."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Array, Integers
from lookalike.derived import features
from lookalike.indexes import Ids, Index, IndexReader, Rows, UnionIndex
from lookalike.indexes.blocks import FORMAT
from lookalike.indexes.pgvector import MAX_DIMENSIONS, PgvectorReader, VectorTable
from lookalike.library import index_log
from lookalike.library.index_log import Log
from lookalike.library.items import NO_PARTS, PartMap, hashes_of, ids_of
from lookalike.library.tables import indexes
from lookalike.methods import Method
from lookalike.methods.cosine import CosineMethod
from lookalike.methods.features import from_bytes
from lookalike.storage import vector_tables
from lookalike.storage.backend import Backend

_UNIONS_REMEMBERED = 8
_FEW_ROWS = 3000


@dataclass(frozen=True)
class StoredLog:
    """A StoredLog is the `FeatureLog` through which an index reads its log in the database."""

    backend: Backend
    db: Connection
    log: Log

    @property
    def length(self) -> int:
        return self.log.length

    @property
    def retired(self) -> int:
        return self.log.retired

    def read(self, start: int, stop: int) -> Rows:
        """Return a range of rows.

        Damaged features are discarded, so that a job makes them again.
        """
        # An index may need rows again at any later time, when `db` is no longer its own.
        with self.backend.reading() as db:
            hashes, stored = zip(*index_log.vectors(db, self.log, start, stop), strict=True)
            is_sound, batch = from_bytes(self.backend.methods[self.log.method], stored)
            unsound = np.flatnonzero(~is_sound).tolist()
            damaged = {hashes[at]: start + at for at in unsound if stored[at] != features.NOTHING}
            listed = index_log.positions_of(db, self.log.id, damaged).items() & damaged.items()
        if listed:
            with self.backend.writing() as db:
                index_log.discard_vectors(db, self.log.method_key, [hash for hash, _ in listed])
        return Rows(ids_of(hashes) * is_sound, batch)

    def retired_since(self, count: int) -> Integers:
        return np.array(index_log.retired_between(self.db, self.log.id, count, self.retired), int)

    def lookup(self) -> Callable[[Ids], Sequence[Array]]:
        return partial(_stored_features, self.backend, self.backend.methods[self.log.method])

    def file_for(self, start: int, stop: int) -> Path:
        lineage = index_log.lineage_at(self.db, self.log.id, stop - 1)
        lineage ^= zlib.crc32(self.log.method_key.encode(), FORMAT)
        return self.backend.index_folder / str(self.log.id) / f"{start}-{stop}-{lineage}"


def _stored_features(backend: Backend, method: Method, ids: Ids) -> Sequence[Array]:
    with backend.reading() as db:
        hashes = hashes_of(db, ids.tolist())
        is_sound, batch = features.batch_of(db, method, [hashes.get(e, "") for e in ids.tolist()])
    sound, nothing = iter(batch), np.empty((0, method.shape[-1]), method.dtype)
    return [next(sound) if each else nothing for each in is_sound]


def reader_for(backend: Backend, log: Log, *, is_brief: bool = False) -> IndexReader:
    """Return a new reader of the kind that the settings name. `is_brief` suits a single search."""
    method = backend.methods[log.method]
    is_in_postgresql = backend.settings.vector_index != "flat"
    if is_in_postgresql and isinstance(method, CosineMethod) and method.shape[0] <= MAX_DIMENSIONS:
        name = vector_tables.name_for(log.id, log.method_key)
        table = VectorTable(backend.database.engine, name, method.shape[0])
        return PgvectorReader(table, method.from_squares, method.dtype)
    if log.length > method.exact_up_to and (approximate := method.large_index()):
        return approximate
    return method.brief_index() if is_brief and log.length <= _FEW_ROWS else method.index()


class Indexes:
    def __init__(self, backend: Backend, *, exact: bool = False) -> None:
        """Start with no indexes. With `exact`, use the methods' own, whatever the settings say."""
        self._backend, self._exact = backend, exact
        self.is_brief = False
        self._readers: dict[tuple[int, str, bool], IndexReader] = {}
        self._part_map = dict[int, tuple[int, int]](), NO_PARTS
        self._union = lru_cache(_UNIONS_REMEMBERED)(UnionIndex)

    def snapshot(self, db: Connection, logs: Sequence[Log], lengths: Sequence[int] = ()) -> Index:
        """Return the logs of one method as one index: whole, or each up to a length."""
        parts = tuple(
            self._reader(db, log).snapshot(StoredLog(self._backend, db, log), length)
            for log, length in zip(logs, lengths or [log.length for log in logs], strict=True)
        )
        return parts[0] if len(parts) == 1 else self._union(parts)

    def part_map(self, db: Connection, logs: Sequence[Log]) -> PartMap:
        """Return a map that has all the parts in these logs."""
        if not (states := {log.id: (log.parts, log.retired) for log in logs if log.parts}):
            return NO_PARTS
        mapped, found = self._part_map
        if not states.items() <= mapped.items():
            latest = PartMap.read(db)
            # Filters that were worked out for the old one hold for as long as that is used.
            found = found if np.array_equal(latest.parts.ids, found.parts.ids) else latest
            self._part_map = mapped | states, found
        return found

    def _reader(self, db: Connection, log: Log) -> IndexReader:
        is_large = log.length > self._backend.methods[log.method].exact_up_to
        if reader := self._readers.get(key := (log.id, log.method_key, is_large)):
            return reader
        present = {tuple(row) for row in db.execute(select(*indexes.c["id", "method_key"]))}
        outgrown = log.id, log.method_key, False
        for gone in [
            each for each in list(self._readers) if each[:2] not in present or each == outgrown
        ]:
            self._readers.pop(gone, None)
            self._union.cache_clear()
        if self._exact:
            reader = self._backend.methods[log.method].index()
        else:
            reader = reader_for(self._backend, log, is_brief=self.is_brief)
        return self._readers.setdefault(key, reader)
