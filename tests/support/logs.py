"""A log of features for an index to follow."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookalike.indexes import Rows


@dataclass
class Log:
    ids: np.ndarray
    vectors: np.ndarray
    length: int
    gone: np.ndarray
    rows_read: int = 0
    folder: Path | None = None

    @property
    def retired(self):
        return len(self.gone)

    def read(self, start, stop):
        self.rows_read += stop - start
        return Rows(self.ids[start:stop], self.vectors[start:stop][self.ids[start:stop] > 0])

    def retired_since(self, count):
        return self.gone[count:]

    def lookup(self):
        rows = {each: row for row, each in enumerate(self.ids.tolist())}
        return lambda ids: [self.vectors[rows[each]] for each in ids.tolist()]

    def file_for(self, start, stop):
        return self.folder and self.folder / f"{start}-{stop}-0"
