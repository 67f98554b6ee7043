"""This module keeps an index's rows in fixed runs. A full run is also kept as a file.

A file is read whole and verified, never mapped, so nothing that happens to it later can reach a
search. One that is missing or damaged is made again from the log.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from lookalike.files import writing_whole
from lookalike.indexes.flat.tiles import empty_tiles, put_vectors
from lookalike.indexes.log import FeatureLog

SEGMENT_ROWS = 16_384
_READ_AT_ONCE = 2048


class Segment:
    def __init__(self, number: int, dimensions: int, dtype: type[np.generic]) -> None:
        self.start, self.stop = number * SEGMENT_ROWS, (number + 1) * SEGMENT_ROWS
        self.tiles = empty_tiles(SEGMENT_ROWS, dimensions, dtype)
        self.ids = np.zeros(SEGMENT_ROWS, np.int64)

    def read(self, log: FeatureLog, start: int, stop: int) -> None:
        for first in range(start, stop, _READ_AT_ONCE):
            rows, at = log.read(first, min(first + _READ_AT_ONCE, stop)), first - self.start
            put_vectors(self.tiles, at + np.flatnonzero(rows.ids), np.asarray(rows.features))
            self.ids[at : at + len(rows.ids)] = rows.ids

    def load(self, log: FeatureLog) -> None:
        """Load a full run from its file, or else from the log."""
        path = self.path(log)
        if not (path and self.fill_from(path)):
            self.read(log, self.start, self.stop)
            if path:
                with suppress(OSError), writing_whole(path, durable=False) as file:
                    file.writelines([self.tiles.data, self.ids.data, self._checksum(path)])

    def path(self, log: FeatureLog) -> Path | None:
        stem = log.file_for(self.start, self.stop)
        return stem and stem.with_suffix(".tiles")

    def fill_from(self, path: Path) -> bool:
        """Read the rows from a file. Return False if it is missing or damaged."""
        with suppress(OSError), path.open("rb") as file:
            file.readinto(self.tiles.data)
            file.readinto(self.ids.data)
            if file.read() == self._checksum(path):
                return True
        self.tiles[:] = 0
        return False

    def _checksum(self, path: Path) -> bytes:
        digest = xxhash.xxh3_128(path.name.encode())
        digest.update(self.tiles.data)
        digest.update(self.ids.data)
        return digest.digest()
