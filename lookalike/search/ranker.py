"""From a search, stored or new, to a ranking of the catalogue as it is now."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sqlalchemy import Connection

from lookalike.catalog import Catalog
from lookalike.catalog.content_ids import ids_of
from lookalike.catalog.scopes import FolderContents, Scope
from lookalike.errors import ConflictError, NotFoundError
from lookalike.indexes import ContentSet, EncodedQuery
from lookalike.methods.features import from_bytes
from lookalike.search import coverage, encoding, folding, marking, pipeline, stored
from lookalike.search.coverage import Coverage
from lookalike.search.indexes import Indexes
from lookalike.search.query import Query
from lookalike.search.stored import RANKED, Round, Search

MIN_RANKED = 240
"""So that the first pages need no second ranking."""


@dataclass(frozen=True, eq=False)
class PreparedSearch:
    """A search, with the collections that it runs against just now."""

    search: Search
    coverage: Coverage
    query: EncodedQuery

    def is_outdated(self, round: Round) -> bool:
        """Whether the round was never ranked, or by an index that has been rebuilt or deleted."""
        logs = {log.id for log in self.coverage.logs.values()}
        return not round.snapshot or any(log_id not in logs for _, log_id, _ in round.snapshot)


class Ranker:
    def __init__(self, catalog: Catalog, unread: Callable[[Connection], Mapping[int, int]]) -> None:
        """`unread` counts, by collection id, the files that imports have yet to read."""
        self._catalog, self._unread = catalog, unread
        self.indexes, self._folders = Indexes(catalog), FolderContents()

    def coverages(self, db: Connection, scope: Scope) -> list[Coverage]:
        return coverage.of_collections(self._catalog, db, scope.collections(db), self._unread(db))

    def prepare(
        self, scope: Scope, query: Query, method: str | None, *, by_visitor: bool
    ) -> PreparedSearch:
        with self._catalog.reading() as db:
            chosen = self._choose(db, scope, method, for_text=bool(query.text))
            if scope.folder and not len(
                self._folders.of(db, scope.collections(db), scope.folder).ids
            ):
                raise NotFoundError(f"There are no pictures in a folder named {scope.folder!r}.")
        unencoded = Search(stored.new_id(), scope, chosen.method.name, query, "", [], by_visitor)
        return self._encoded(unencoded, chosen, by_visitor)

    def resume(self, search: Search, *, for_visitor: bool) -> PreparedSearch:
        if search.method not in self._catalog.methods:
            raise ConflictError(f"This search's method, {search.method}, is no longer installed.")
        with self._catalog.reading() as db:
            chosen = self._choose(db, search.scope, search.method)
        return self._encoded(search, chosen, for_visitor)

    def rank(self, prepared: PreparedSearch, round: Round, k: int) -> Round:
        """The round, ranked by its marks. If it has a snapshot, later pictures take no part."""
        method, folder = prepared.coverage.method, prepared.search.scope.folder
        lengths = {log_id: length for _, log_id, length in round.snapshot}
        logs = {
            collection: log
            for collection, log in prepared.coverage.logs.items()
            if log.id in lengths or not lengths
        }
        snapshot = [
            [log.collection_id, log.id, lengths.get(log.id, log.length)] for log in logs.values()
        ]
        if round.marks:
            marking.describe_missing(self._catalog, method, round.marks)
        with self._catalog.reading() as db:
            index = self.indexes.snapshot(
                db, list(logs.values()), [length for *_, length in snapshot]
            )
            within: ContentSet | None = self._folders.of(db, list(logs), folder) if folder else None
            marks = marking.encode(db, method, round.marks) if round.marks else None
            rank = partial(pipeline.rank, index, method, prepared.query, within=within, marks=marks)
            scope = Scope(tuple(each.id for each in logs), folder)
            hits = folding.folded(db, scope, rank, max(k, MIN_RANKED), ids_of(round.marks))
        ranking = np.empty(len(hits), RANKED)
        ranking["id"], ranking["distance"] = hits.ids, hits.distances
        return replace(
            round, ranking=ranking, total=hits.total or 0, tiers=dict(hits.tiers), snapshot=snapshot
        )

    def _choose(
        self, db: Connection, scope: Scope, method: str | None, *, for_text: bool = False
    ) -> Coverage:
        among = scope.collections(db)
        return coverage.choose(
            self._catalog, db, among, method, self._unread(db), for_text=for_text
        )

    def _encoded(self, search: Search, chosen: Coverage, for_visitor: bool) -> PreparedSearch:
        method, query = chosen.method, search.query
        is_sound, features = from_bytes(method, search.features)
        if search.method_key != method.key or not is_sound.all():
            fresh = encoding.encode(self._catalog, method, query, for_visitor=for_visitor)
            search = replace(
                search, method_key=method.key, features=[each.tobytes() for each in fresh]
            )
            features = from_bytes(method, search.features)[1]
        own = ids_of(example.hash for example in query.examples)
        return PreparedSearch(search, chosen, EncodedQuery(features, own, query.options))
