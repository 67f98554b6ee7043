"""This package is an index of unit vectors in PostgreSQL. A process holds only their ids."""

from lookalike.indexes.pgvector.index import PgvectorReader
from lookalike.indexes.pgvector.table import MAX_DIMENSIONS, PREFIX, VectorTable

__all__ = ["MAX_DIMENSIONS", "PREFIX", "PgvectorReader", "VectorTable"]
