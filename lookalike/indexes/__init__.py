"""An index finds the items nearest to an encoded query. Each kind hides its layout."""

from lookalike.indexes.base import (
    EVERYTHING,
    NO_IDS,
    ContentSet,
    EncodedQuery,
    FeatureBatch,
    Hits,
    IdFilter,
    Ids,
    Index,
)
from lookalike.indexes.log import FeatureLog, IndexReader, MemoryLog, Rows
from lookalike.indexes.union import UnionIndex

__all__ = [
    "EVERYTHING",
    "NO_IDS",
    "ContentSet",
    "EncodedQuery",
    "FeatureBatch",
    "FeatureLog",
    "Hits",
    "IdFilter",
    "Ids",
    "Index",
    "IndexReader",
    "MemoryLog",
    "Rows",
    "UnionIndex",
]
