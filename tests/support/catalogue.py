"""An empty SQLite catalogue, which is much quicker to copy than to migrate again."""

import tempfile
from functools import cache
from pathlib import Path

from lookalike.engine import Engine
from lookalike.settings import Settings
from lookalike.storage.database import SQLITE_FILE


def with_tables(data_dir):
    """Make the data directory, with an empty catalogue, unless it exists. Return it."""
    if not data_dir.exists():
        data_dir.mkdir(0o700, parents=True)
        (data_dir / SQLITE_FILE).write_bytes(_empty())
    return data_dir


@cache
def _empty():
    with tempfile.TemporaryDirectory() as folder:
        Engine(Settings(data_dir=folder, database_url=None, redis_url=None)).close()
        return Path(folder, SQLITE_FILE).read_bytes()
