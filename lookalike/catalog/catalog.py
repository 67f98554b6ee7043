"""The handle on one installation's storage."""

from collections.abc import Iterable

from lookalike.catalog.cache import FeatureCache
from lookalike.catalog.database import Database
from lookalike.catalog.files import FileStore
from lookalike.catalog.occupancy import Occupancy
from lookalike.methods import Method, installed_methods
from lookalike.methods.neural import ModelStore
from lookalike.pictures import decode
from lookalike.settings import Settings


class Catalog:
    def __init__(self, settings: Settings, methods: Iterable[Method | type[Method]] = ()) -> None:
        self.methods = installed_methods(
            ModelStore(settings.model_cache, settings.model_dir), methods
        )
        root = settings.data_dir
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._occupancy = Occupancy(root)
        self.settings = settings
        self.database = Database.of(settings)
        try:
            self.database.upgrade()
        except BaseException:
            self.close()  # A restore may be the remedy.
            raise
        self.database.close()
        self.reading, self.writing = self.database.reading, self.database.writing
        self.originals = FileStore(root / "originals")
        self.thumbnails = FileStore(root / "thumbnails")
        self.queries = FileStore(root / "queries")
        self.incoming = root / "incoming"
        self.index_folder = root / "indexes"
        self.cache = FeatureCache(settings.redis_url)
        self.decode = decode
        """For queries and previews. A server replaces it with one that runs in other processes."""

    def close(self) -> None:
        """Let go of the data for good, so that a backup can be restored over it."""
        self.database.close()
        self._occupancy.close()
