"""These classes follow a log row by row, as every kind of index does."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from lookalike.arrays import Array, Integers
from lookalike.indexes.base import NO_IDS, ContentSet, FeatureBatch, Ids, Index
from lookalike.indexes.log import LEFT_OUT, FeatureLog


@dataclass(frozen=True, eq=False)
class RowMap:
    """A RowMap maps between an index's rows and their items, both ways."""

    ids: Ids
    """Of each row."""
    contents: ContentSet
    rows: Integers
    """Of each of `contents`."""

    def updated(self, added: Ids, retired: Integers) -> Self:
        ids = np.concatenate([self.ids, added])
        ids[retired] = LEFT_OUT
        old = self._where(ids[self.rows] != LEFT_OUT) if len(retired) else self
        rows = len(self.ids) + np.flatnonzero(ids[len(self.ids) :])
        rows = rows[np.argsort(ids[rows])]
        if not len(old.rows):
            return type(self)(ids, ContentSet(ids[rows]), rows)
        places = np.searchsorted(old.contents.ids, ids[rows])
        contents = ContentSet(np.insert(old.contents.ids, places, ids[rows]))
        return type(self)(ids, contents, np.insert(old.rows, places, rows))

    def up_to(self, length: int) -> Self:
        kept = self._where(self.rows < length)
        return type(self)(self.ids[:length], kept.contents, kept.rows)

    def _where(self, which: Array) -> Self:
        return type(self)(self.ids, ContentSet(self.contents.ids[which]), self.rows[which])


@dataclass(frozen=True, eq=False)
class Part:
    """A Part is what an index has of a scope."""

    contents: ContentSet
    rows: Integers
    """In rising order, which reads memory forwards."""
    ids: Ids


class RowIndex(Index):
    """A RowIndex is an index whose features lie in numbered rows."""

    def __init__(self, row_map: RowMap) -> None:
        self._map = row_map
        self._parts = WeakKeyDictionary[ContentSet, Part]()

    @abstractmethod
    def _features_at(self, rows: Integers) -> FeatureBatch: ...

    def features(self, ids: Ids) -> FeatureBatch:
        is_here, places = self._map.contents.find(ids)
        if not is_here.all():
            raise KeyError(ids[~is_here])
        return self._features_at(self._map.rows[places])

    def contents(self, within: ContentSet | None = None) -> ContentSet:
        return self._map.contents if within is None else self._part(within).contents

    def _part(self, within: ContentSet) -> Part:
        if (part := self._parts.get(within)) is None:
            is_here, places = self._map.contents.find(within.ids)
            rows = np.sort(self._map.rows[places])
            part = Part(ContentSet(within.ids[is_here]), rows, self._map.ids[rows])
            self._parts[within] = part
        return part


class RowReader(ABC):
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._map, self._retired = RowMap(NO_IDS, ContentSet(NO_IDS), NO_IDS), 0
        self._latest: Index | None = None

    @abstractmethod
    def _read(self, log: FeatureLog, start: int) -> Ids:
        """Store the log's rows from `start` on, and return their ids. It may be repeated."""

    @abstractmethod
    def _index(self, row_map: RowMap, log: FeatureLog) -> Index: ...

    def snapshot(self, log: FeatureLog, length: int) -> Index:
        with self._turn:
            known = len(self._map.ids)
            if self._latest is None or log.length > known or log.retired > self._retired:
                retired = log.retired_since(self._retired)
                added = self._read(log, known) if log.length > known else NO_IDS
                self._map = self._map.updated(added, retired)
                self._retired = max(log.retired, self._retired)
                self._latest = self._index(self._map, log)
            row_map, latest = self._map, self._latest
        return latest if length >= len(row_map.ids) else self._index(row_map.up_to(length), log)
