"""A log of features for an index to follow."""

from dataclasses import dataclass

import numpy as np

from lookalike.indexes import Rows


@dataclass
class Log:
    ids: np.ndarray
    vectors: np.ndarray
    length: int
    gone: np.ndarray
    rows_read: int = 0

    @property
    def retired(self):
        return len(self.gone)

    def read(self, start, stop):
        self.rows_read += stop - start
        return Rows(self.ids[start:stop], self.vectors[start:stop][self.ids[start:stop] > 0])

    def retired_since(self, count):
        return self.gone[count:]

    def file_for(self, start, stop):
        return None
