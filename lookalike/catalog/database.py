"""Connections to SQLite or PostgreSQL, with one writer at a time on both.

Writes are short, and serialising them is what keeps counters, index logs and the freeing of
shared files simple to reason about.
"""

import itertools
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite

from lookalike.catalog.schema import REVISION
from lookalike.errors import ConflictError

T = TypeVar("T")
_WRITE_LOCK = 0x100CA11CE
_PATIENCE_SECONDS = 60


class Database:
    def __init__(self, url: str | URL) -> None:
        url = make_url(url)
        self._file = url.database if url.get_backend_name() == "sqlite" else None
        self._threads_turn = threading.Lock()
        if self._file:
            arguments: dict[str, Any] = {"timeout": _PATIENCE_SECONDS}
        else:
            # A frozen worker must not hold the write lock for good.
            idle = f"-c idle_in_transaction_session_timeout={_PATIENCE_SECONDS}s"
            arguments = {"connect_timeout": 5, "options": idle, "client_encoding": "utf8"}
        self._engine = create_engine(
            url, connect_args=arguments, pool_pre_ping=not self._file, max_overflow=40
        )
        if self._file:
            event.listen(self._engine, "connect", _configure_sqlite)
        self._reader = self._engine.execution_options(isolation_level="AUTOCOMMIT")

    def reading(self) -> Connection:
        """For `with`. Each statement sees what is committed, and blocks nobody."""
        return (self._engine if self._file else self._reader).connect()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._threads_turn, self._engine.begin() as db:
            lock = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            db.exec_driver_sql("BEGIN IMMEDIATE" if self._file else lock)
            yield db

    def upgrade(self) -> None:
        """Bring the tables up to date, or refuse those of a newer release without a write."""
        with self.reading() as db:
            found = None
            if inspect(db).has_table("alembic_version"):
                found = db.scalar(text("SELECT version_num FROM alembic_version"))
        if found == REVISION:
            return
        if found is not None and found > REVISION:
            raise ConflictError(
                f"This data was written by a newer Lookalike (format {found}; this one knows "
                f"{REVISION}). Upgrade Lookalike to open it. Nothing was changed."
            )
        # SQLite can't wait its turn to change journal mode, so first starts queue on a file.
        with FileLock(f"{self._file}.lock") if self._file else nullcontext():
            self._migrate()

    def _migrate(self) -> None:
        from alembic import command, config  # noqa: PLC0415  (slow to import, seldom needed)

        if self._file:
            with self.reading() as db:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
        alembic = config.Config()
        folder = Path(__file__).with_name("migrations")
        alembic.set_main_option("script_location", str(folder).replace("%", "%%"))
        with self.writing() as db:
            alembic.attributes["connection"] = db
            command.upgrade(alembic, "head")

    def close(self) -> None:
        """Drop the pooled connections. New ones open on demand."""
        self._engine.dispose()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute(f"PRAGMA journal_size_limit = {2**25}")


def upsert(db: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that offers `on_conflict_do_*`."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def insert_new(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Insert the rows whose keys aren't there yet."""
    if rows:
        db.execute(upsert(db, table).on_conflict_do_nothing(), rows)


def in_chunks(items: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk
