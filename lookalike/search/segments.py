"""An index's rows in fixed runs. A full run never changes, so it is kept as a file and mapped.

The files are disposable: each is rebuilt from SQL if it is missing or damaged.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Array, Integers
from lookalike.catalog import Catalog, index_log
from lookalike.catalog.files import writing_whole
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import indexes
from lookalike.methods import Method
from lookalike.methods.tiles import empty_tiles, put_vectors

SEGMENT_ROWS = 16_384
NO_VECTOR = 0
_READ_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Segment:
    tiles: Array
    keys: Integers
    """The start of each content's hash, to break ties; NO_VECTOR for a row to leave out."""

    @classmethod
    def empty(cls, method: Method, rows: int) -> Self:
        return cls(empty_tiles(rows, method.dimensions, method.dtype), np.zeros(rows, np.int64))

    def put(self, start: int, rows: Sequence[tuple[str, bytes | None]]) -> None:
        size = self.tiles[0, :, 0].nbytes
        sound = [
            (hash, data) if data and len(data) == size else ("", bytes(size)) for hash, data in rows
        ]
        vectors = np.frombuffer(b"".join(data for _, data in sound), self.tiles.dtype)
        put_vectors(self.tiles, start, vectors.reshape(len(rows), -1))
        keys = [int(hash[:15], 16) + 1 if hash else NO_VECTOR for hash, _ in sound]
        self.keys[start : start + len(rows)] = keys

    def read(self, db: Connection, log: Log, start: int, stop: int) -> None:
        for first in range(start, stop, _READ_AT_ONCE):
            rows = index_log.vectors(db, log, first, min(first + _READ_AT_ONCE, stop))
            self.put(first % SEGMENT_ROWS, rows)


def load(catalog: Catalog, db: Connection, log: Log, number: int) -> Segment:
    """The full segment with that number."""
    start, stop = number * SEGMENT_ROWS, (number + 1) * SEGMENT_ROWS
    stem = catalog.index_folder / str(log.id) / f"{stop}-{index_log.stamp_at(db, log.id, stop - 1)}"
    with suppress(OSError, ValueError, EOFError):
        return _map(stem)
    segment = Segment.empty(catalog.methods[log.method], SEGMENT_ROWS)
    segment.read(db, log, start, stop)
    with suppress(OSError):  # On a full disk, it is served from memory.
        for part, values in vars(segment).items():
            with writing_whole(stem.with_suffix(f".{part}"), durable=True) as file:
                np.save(file, values)
        return _map(stem)
    return segment


def write_missing(catalog: Catalog, collection_id: int) -> None:
    """So that the first search doesn't have to."""
    with catalog.reading() as db:
        for log in index_log.of_collection(db, collection_id).values():
            if log.method_key == catalog.methods[log.method].key:
                for number in range(log.length // SEGMENT_ROWS):
                    load(catalog, db, log, number)


def delete_unused(catalog: Catalog) -> None:
    folders = list(catalog.index_folder.glob("*"))
    with catalog.reading() as db:
        used = set(map(str, db.scalars(select(indexes.c.id))))
    for folder in folders:
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)


def _map(stem: Path) -> Segment:
    return Segment(
        np.load(stem.with_suffix(".tiles"), "r"), np.load(stem.with_suffix(".keys"), "r")
    )
