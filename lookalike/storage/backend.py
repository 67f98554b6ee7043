"""A `Backend` gives access to one installation's database, files, cache and methods."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Self

from sqlalchemy import Connection

from lookalike.indexes import blocks
from lookalike.media import decode
from lookalike.media.excerpts import Excerpt, excerpt
from lookalike.media.metadata import Shot, read_shot
from lookalike.methods import Method, installed_methods
from lookalike.methods.neural import ModelStore
from lookalike.methods.own import MethodStore
from lookalike.pictures import Bitmap
from lookalike.settings import Settings
from lookalike.storage import vector_tables
from lookalike.storage.cache import FeatureCache
from lookalike.storage.database import Database
from lookalike.storage.directory_lock import DirectoryLock
from lookalike.storage.files import FileStore
from lookalike.storage.locks import Lock


@dataclass
class Decoders:
    """Decoders read files for searches and previews. A server's run in other processes."""

    decode: Callable[..., Bitmap] = decode
    excerpt: Callable[..., Excerpt] = excerpt
    read_shot: Callable[[bytes], Shot] = read_shot


class Backend:
    def __init__(self, settings: Settings, methods: Iterable[Method | type[Method]] = ()) -> None:
        self.methods = installed_methods(
            ModelStore(settings.model_cache, settings.model_dir), methods
        )
        root = settings.data_dir
        self.methods.method_store = self.method_store = MethodStore(root / "methods")
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._directory_lock = DirectoryLock(root)
        self.settings = settings
        blocks.memory.limit = settings.index_memory
        self.database = Database.of(settings)
        try:
            if settings.vector_index == "pgvector":  # First, so that a refusal migrates nothing.
                vector_tables.require_extension(self.database)
            self.database.upgrade()
        except BaseException:
            self.close()  # A restore may be the remedy.
            raise
        self.database.close()
        self.stored_files = FileStore(root / "originals")
        self.thumbnails = FileStore(root / "thumbnails")
        self.queries = FileStore(root / "queries")
        self.incoming = root / "incoming"
        self.index_folder = root / "indexes"
        self.cache = FeatureCache(settings.redis_url)
        self.published_hint = root / "published"
        """A file that is there while any collection is public, for who can't wait for SQL."""
        self.for_visitor = False
        self.decoders = Decoders()
        """A visitor's view shares them."""

    @property
    def decode(self) -> Callable[..., Bitmap]:
        """Return the decoder for queries and previews."""
        return self.decoders.decode

    def reading(self) -> Connection:
        return self._restricted(self.database.reading())

    @contextmanager
    def writing(
        self, lock: Lock | None = Lock.GLOBAL, *, shared: bool = False
    ) -> Iterator[Connection]:
        with self.database.writing(lock, shared=shared) as db:
            yield self._restricted(db)

    def for_visitors(self, methods_in_use: Callable[[Self], Container[str]]) -> Self:
        """Return the view for visitors.

        Of the methods that the owner added, it has those in use.
        """
        view = copy(self)
        view.for_visitor = True
        view.methods = self.methods.showing_only(partial(methods_in_use, view))
        return view

    def close(self) -> None:
        """Release the data for good, so that a backup can be restored over it."""
        self.database.close()
        self._directory_lock.close()

    def _restricted(self, db: Connection) -> Connection:
        return db.execution_options(for_visitor=True) if self.for_visitor else db
