"""These functions check for the pgvector extension, and name, list and drop its tables."""

import zlib
from collections.abc import Sequence

from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from lookalike.errors import StorageError
from lookalike.indexes.pgvector import PREFIX
from lookalike.storage.database import Database
from lookalike.storage.faults import storage_fault

_MIN_VERSION = (0, 8)
_VERSION = text("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
_TABLES = text(
    "SELECT tablename FROM pg_tables"
    " WHERE schemaname = current_schema() AND starts_with(tablename, :prefix)"
).bindparams(prefix=PREFIX)
_ADVICE = (
    "Install pgvector 0.8 or later on the server, and run `CREATE EXTENSION vector` in this "
    "database as a superuser, in a schema on the search_path; or unset LOOKALIKE_VECTOR_INDEX."
)


def require_extension(database: Database) -> None:
    if database.file:
        raise StorageError(
            "LOOKALIKE_VECTOR_INDEX=pgvector needs PostgreSQL in LOOKALIKE_DATABASE_URL."
        )
    with database.reading() as db:
        if _has_extension(db):
            return
    try:
        with database.writing() as db:
            db.execute(text("CREATE EXTENSION IF NOT EXISTS vector"))
            if _has_extension(db):
                return
    except DBAPIError as error:
        if storage_fault(error):
            raise
    raise StorageError(f"PostgreSQL has no pgvector that Lookalike can use. {_ADVICE}")


def name_for(log_id: int, method_key: str) -> str:
    return f"{log_id}_{zlib.crc32(method_key.encode()):08x}"


def names(db: Connection) -> Sequence[str]:
    found = db.scalars(_TABLES) if db.dialect.name == "postgresql" else ()
    return [each.removeprefix(PREFIX) for each in found]


def drop(db: Connection, name: str) -> None:
    """Drop an index's table, or fail after two seconds if it stays in use."""
    db.execute(text("SET LOCAL lock_timeout = '2s'"))
    db.execute(text(f"DROP TABLE IF EXISTS {db.dialect.identifier_preparer.quote(PREFIX + name)}"))


def _has_extension(db: Connection) -> bool:
    version = tuple(map(int, (db.scalar(_VERSION) or "0").split(".")[:2]))
    has_halfvec = text("SELECT to_regtype('halfvec') IS NOT NULL")
    return version >= _MIN_VERSION and bool(db.scalar(has_halfvec))
