"""An index's rows in fixed runs. A full run never changes, so it is also kept as a file.

A file is read whole and verified, never mapped, so nothing that happens to it later can reach a
search. One that is missing or damaged is made again from SQL.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import xxhash
from sqlalchemy import Connection, select

from lookalike.arrays import Array, Integers
from lookalike.catalog import Catalog, index_log
from lookalike.catalog.files import writing_whole
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import indexes
from lookalike.errors import NotFoundError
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

    def put(self, start: int, rows: Sequence[tuple[str, bytes | None]]) -> list[int]:
        """Returns those of the rows whose vectors are damaged. They are left out."""
        size = self.tiles[0, :, 0].nbytes
        data = b"".join(each if each and len(each) == size else bytes(size) for _, each in rows)
        vectors = np.frombuffer(data, self.tiles.dtype).reshape(len(rows), -1)
        sizes = np.array([-1 if each is None else len(each) for _, each in rows])
        sound = (sizes == size) & np.isfinite(vectors).all(axis=1)
        put_vectors(self.tiles, start, np.where(sound[:, None], vectors, 0))
        keys = [int(hash[:15], 16) + 1 for hash, _ in rows]
        self.keys[start : start + len(rows)] = np.where(sound, keys, NO_VECTOR)
        return list(np.flatnonzero(~sound & (sizes != 0)).tolist())

    def read(self, catalog: Catalog, db: Connection, log: Log, start: int, stop: int) -> None:
        """From SQL. Vectors that prove damaged are discarded, so that a job makes them again."""
        for first in range(start, stop, _READ_AT_ONCE):
            rows = index_log.vectors(db, log, first, min(first + _READ_AT_ONCE, stop))
            damaged = {rows[at][0]: first + at for at in self.put(first % SEGMENT_ROWS, rows)}
            if listed := dict(
                index_log.positions_of(db, log.id, damaged).items() & damaged.items()
            ):
                with catalog.writing() as writer:
                    index_log.discard_vectors(writer, log.method_key, list(listed))

    def checksum(self, path: Path) -> bytes:
        digest = xxhash.xxh3_128(path.name.encode())
        digest.update(self.tiles.data)
        digest.update(self.keys.data)
        return digest.digest()

    def fill_from(self, path: Path) -> bool:
        """False unless the file is there and sound."""
        with suppress(OSError), path.open("rb") as file:
            file.readinto(self.tiles.data)
            file.readinto(self.keys.data)
            return file.read() == self.checksum(path)
        return False

    def write(self, path: Path) -> None:
        with writing_whole(path, durable=False) as file:
            file.writelines([self.tiles.data, self.keys.data, self.checksum(path)])


def load(catalog: Catalog, db: Connection, log: Log, number: int) -> Segment:
    """The full segment with that number."""
    path = _path(catalog, db, log, number)
    segment = Segment.empty(catalog.methods[log.method], SEGMENT_ROWS)
    if not segment.fill_from(path):
        segment.read(catalog, db, log, number * SEGMENT_ROWS, (number + 1) * SEGMENT_ROWS)
        with suppress(OSError):  # It only saves time at the next start.
            segment.write(path)
    return segment


def damaged_files(catalog: Catalog, db: Connection, log: Log) -> Iterator[Path]:
    scratch = Segment.empty(catalog.methods[log.method], SEGMENT_ROWS)
    for number in range(log.length // SEGMENT_ROWS):
        if (path := _path(catalog, db, log, number)).exists() and not scratch.fill_from(path):
            yield path


def write_missing(catalog: Catalog, collection_id: int) -> None:
    """So that the first search doesn't have to."""
    with catalog.reading() as db:
        for log in index_log.of_collection(db, collection_id).values():
            is_current = log.method_key == catalog.methods[log.method].key
            with suppress(NotFoundError):  # The method was turned off meanwhile.
                for number in range(log.length // SEGMENT_ROWS if is_current else 0):
                    if not _path(catalog, db, log, number).exists():
                        load(catalog, db, log, number)


def delete_unused(catalog: Catalog) -> None:
    folders = list(catalog.index_folder.glob("*"))
    with catalog.reading() as db:
        used = set(map(str, db.scalars(select(indexes.c.id))))
    for folder in folders:
        if folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)
        for path in set(folder.glob("[!.]*")) - set(folder.glob("*-*-*.tiles")):
            path.unlink(missing_ok=True)


def _path(catalog: Catalog, db: Connection, log: Log, number: int) -> Path:
    start, stop = number * SEGMENT_ROWS, (number + 1) * SEGMENT_ROWS
    stamp = index_log.stamp_at(db, log.id, stop - 1)
    return catalog.index_folder / str(log.id) / f"{start}-{stop}-{stamp}.tiles"
