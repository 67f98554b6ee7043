"""The handle on one installation's storage."""

from sqlalchemy import URL

from lookalike.catalog.cache import FeatureCache
from lookalike.catalog.database import Database
from lookalike.catalog.files import FileStore
from lookalike.methods import built_in_methods
from lookalike.methods.neural import ModelStore
from lookalike.pictures import decode
from lookalike.settings import Settings


class Catalog:
    def __init__(self, settings: Settings) -> None:
        root = settings.data_dir
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        default_url = URL.create("sqlite", database=str(root / "catalog.sqlite3"))
        self.settings = settings
        self.database = Database(settings.database_url or default_url)
        try:
            self.database.upgrade()
        finally:
            self.database.close()
        self.reading, self.writing = self.database.reading, self.database.writing
        self.originals = FileStore(root / "originals")
        self.thumbnails = FileStore(root / "thumbnails")
        self.queries = FileStore(root / "queries")
        self.incoming = root / "incoming"
        self.index_folder = root / "indexes"
        self.cache = FeatureCache(settings.redis_url)
        self.methods = built_in_methods(ModelStore(settings.model_cache, settings.model_dir))
        self.decode = decode
        """For queries and previews. A server replaces it with one that runs in other processes."""
