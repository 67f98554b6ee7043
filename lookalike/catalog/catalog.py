"""The handle on one installation's storage."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Self

from sqlalchemy import Connection

from lookalike.catalog import collections, index_log, sight, vector_tables
from lookalike.catalog.cache import FeatureCache
from lookalike.catalog.database import Database
from lookalike.catalog.files import FileStore
from lookalike.catalog.locks import Lock
from lookalike.catalog.occupancy import Occupancy
from lookalike.methods import Method, installed_methods
from lookalike.methods.neural import ModelStore
from lookalike.methods.own import Shelf
from lookalike.pictures import Picture, decode
from lookalike.settings import Settings


class Catalog:
    def __init__(self, settings: Settings, methods: Iterable[Method | type[Method]] = ()) -> None:
        self.methods = installed_methods(
            ModelStore(settings.model_cache, settings.model_dir), methods
        )
        root = settings.data_dir
        self.methods.shelf = self.shelf = Shelf(root / "methods")
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._occupancy = Occupancy(root)
        self.settings = settings
        self.database = Database.of(settings)
        try:
            if settings.vector_index == "pgvector":  # First, so that a refusal migrates nothing.
                vector_tables.require_extension(self.database)
            self.database.upgrade()
        except BaseException:
            self.close()  # A restore may be the remedy.
            raise
        self.database.close()
        self.originals = FileStore(root / "originals")
        self.thumbnails = FileStore(root / "thumbnails")
        self.queries = FileStore(root / "queries")
        self.incoming = root / "incoming"
        self.index_folder = root / "indexes"
        self.cache = FeatureCache(settings.redis_url)
        self.published_hint = root / "published"
        """A file that is there while any collection is public, for who can't wait for SQL."""
        self.for_visitor = False
        self._decoders: list[Callable[..., Picture]] = [decode]  # A visitor's view shares it.

    @property
    def decode(self) -> Callable[..., Picture]:
        """For queries and previews. A server replaces it with one that runs in other processes."""
        return self._decoders[0]

    @decode.setter
    def decode(self, stand_in: Callable[..., Picture]) -> None:
        self._decoders[0] = stand_in

    def reading(self) -> Connection:
        return self._in_sight(self.database.reading())

    @contextmanager
    def writing(
        self, lock: Lock | None = Lock.CATALOGUE, *, shared: bool = False
    ) -> Iterator[Connection]:
        with self.database.writing(lock, shared=shared) as db:
            yield self._in_sight(db)

    def visitors_view(self) -> Self:
        view = copy(self)
        view.for_visitor = True
        view.methods = self.methods.showing_only(view._methods_in_use)
        return view

    def close(self) -> None:
        """Let go of the data for good, so that a backup can be restored over it."""
        self.database.close()
        self._occupancy.close()

    def _methods_in_use(self) -> set[str]:
        with self.reading() as db:
            ids = [each.id for each in collections.every(db)]
            return {log.method for log in index_log.of_collections(db, ids)}

    def _in_sight(self, db: Connection) -> Connection:
        return sight.restrict(db) if self.for_visitor else db
