"""This module counts the pictures that were indexed after a round was ranked."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection, and_, or_, select

from lookalike.library.collections import Collection
from lookalike.library.filtering.filters import Filters
from lookalike.library.filtering.matching import Matches
from lookalike.library.index_log import Log
from lookalike.library.items import ids_of
from lookalike.library.scopes import FilteredContents
from lookalike.library.tables import contents, index_rows, pictures
from lookalike.retrieval.plan import Plan
from lookalike.storage.backend import Backend
from lookalike.storage.database import unindexed

_COUNTS_REMEMBERED = 512
_CHECKED_SINGLY = 1000
"""Up to this many new contents are tested one by one, which beats listing all that pass."""


class Arrivals:
    """This class counts new pictures, and remembers each count until the indexes change."""

    def __init__(self, backend: Backend, filtered: FilteredContents) -> None:
        self._backend, self._filtered = backend, filtered
        self._remembered = lru_cache(_COUNTS_REMEMBERED)(self._read)

    def count(self, plan: Plan, filters: Filters, snapshot: Sequence[Sequence[int]]) -> int:
        """Return how many different pictures pass the filters and are missing from the snapshot."""
        lengths = {log_id: length for _, log_id, length in snapshot}
        logs = tuple((log, lengths.get(log.id, 0)) for log in plan.logs)
        if all(log.length <= ranked for log, ranked in logs):
            return 0
        return self._remembered(logs, tuple(plan.coverage.logs), filters)

    def _read(
        self, logs: tuple[tuple[Log, int], ...], among: tuple[Collection, ...], filters: Filters
    ) -> int:
        # A content that another collection or method had listed was ranked, and so isn't new.
        earlier = index_rows.alias()
        position = unindexed(earlier.c.position)  # Or SQLite walks the log for each new row.
        was_ranked = select(earlier.c.hash).where(
            earlier.c.index_id.in_([log.id for log, _ in logs]),
            earlier.c.hash == index_rows.c.hash,
            earlier.c.retired_at.is_(None),
            or_(*(and_(earlier.c.index_id == log.id, position < n) for log, n in logs)),
        )
        new = (
            select(contents.c.hash)
            .join(index_rows, index_rows.c.hash == contents.c.hash)
            .where(index_rows.c.retired_at.is_(None), ~was_ranked.exists())
        )
        with self._backend.reading() as db:
            hashes = set[str]()
            for log, ranked in logs:
                if log.length > ranked:
                    later = index_rows.c.index_id == log.id, index_rows.c.position >= ranked
                    hashes.update(db.scalars(new.where(*later)))
            if len(hashes) <= _CHECKED_SINGLY:
                return _count_passing(db, [each.id for each in among], filters, hashes)
            if (within := self._filtered.of(db, among, filters)) is None:
                return len(hashes)
            return int(np.count_nonzero(within.find(ids_of(hashes))[0]))


def _count_passing(db: Connection, among: list[int], filters: Filters, hashes: set[str]) -> int:
    passing = Matches(db, among, filters).ids()
    rows = db.execute(select(*pictures.c["id", "hash"]).where(pictures.c.hash.in_(hashes)))
    return len({hash for picture_id, hash in rows if picture_id in passing})
