"""This package is the default index: an exact scan of vectors that lie in tiles.

A method may bring a `Kernel` of its own. Nothing else knows the layout.
"""

from lookalike.indexes.flat.index import FlatReader, Kernel, Scan
from lookalike.indexes.flat.scanning import euclidean, one_by_one, squared_distances

__all__ = ["FlatReader", "Kernel", "Scan", "euclidean", "one_by_one", "squared_distances"]
