"""This module connects to SQLite or PostgreSQL, and has the SQL helpers that suit both."""

import itertools
import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock
from sqlalchemy import (
    URL,
    Column,
    ColumnElement,
    Connection,
    FromClause,
    Integer,
    Select,
    Table,
    Text,
    any_,
    create_engine,
    event,
    func,
    inspect,
    literal,
    make_url,
    select,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError

from lookalike.errors import ConflictError, StorageError
from lookalike.settings import Settings
from lookalike.storage import locks
from lookalike.storage.columns import REVISION
from lookalike.storage.faults import BAD_URL, lasting_fault
from lookalike.storage.locks import Lock

T = TypeVar("T")
SQLITE_FILE = "catalog.sqlite3"
_TIMEOUT_SECONDS = 60


class Database:
    def __init__(self, url: str | URL) -> None:
        self._write_lock = threading.Lock()
        try:
            self.url = url = make_url(url)
            self.file = url.database if url.get_backend_name() == "sqlite" else None
            arguments = {"timeout": _TIMEOUT_SECONDS} if self.file else _postgresql_arguments(url)
            self.engine = create_engine(
                url,
                connect_args=arguments,
                pool_pre_ping=not self.file,
                pool_use_lifo=True,  # The connection that was used last has the warm cache.
                max_overflow=40,
            )
        except (ArgumentError, ValueError):
            raise StorageError(BAD_URL) from None  # The cause may quote the password.
        event.listen(self.engine, "handle_error", _raise_lasting_fault)
        if self.file:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        default = URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
        return cls(settings.database_url or default)

    def reading(self) -> Connection:
        """Return a connection for `with`.

        Each statement sees what is committed, and blocks nobody.
        """
        return (self.engine if self.file else self._reader).connect()

    @contextmanager
    def writing(
        self, lock: Lock | None = Lock.GLOBAL, *, shared: bool = False
    ) -> Iterator[Connection]:
        """Yield a transaction that holds the lock. Keep it short, since other writers wait."""
        with self._write_lock if self.file else nullcontext(), self.engine.begin() as db:
            if self.file:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            elif lock:
                locks.take(db, lock, shared=shared)
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Yield a connection that keeps seeing the database as it is now, and blocks nobody."""
        with self.engine.connect() as db:
            if self.file:
                db.exec_driver_sql("BEGIN")
            else:
                db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            revision_of(db)  # It is the first read that fixes the moment.
            yield db

    def upgrade(self) -> None:
        """Bring the tables up to date, or refuse those of a newer release without a write."""
        with self.reading() as db:
            found = revision_of(db)
        if found == REVISION:
            return
        if found is not None:
            refuse_newer(found)
        # SQLite can't wait its turn to change journal mode, so first starts queue on a file.
        with FileLock(f"{self.file}.lock") if self.file else nullcontext():
            self._migrate()

    def _migrate(self) -> None:
        from alembic import command, config  # noqa: PLC0415  (slow to import, seldom needed)

        if self.file:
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
        self.engine.dispose()


def revision_of(db: Connection) -> str | None:
    """Return the format of the tables, or None if there are none yet."""
    if not inspect(db).has_table("alembic_version"):
        return None
    found: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def refuse_newer(revision: str) -> None:
    if revision > REVISION:
        raise ConflictError(
            f"This data was written by a newer Lookalike (format {revision}; this one knows "
            f"{REVISION}). Upgrade Lookalike to open it. Nothing was changed."
        )


def _postgresql_arguments(url: URL) -> dict[str, Any]:
    """Return the connection's defaults, which give way to the URL and to libpq's variables."""
    # A frozen worker must not hold its locks for good.
    idle = f"-c idle_in_transaction_session_timeout={_TIMEOUT_SECONDS}s"
    given = url.normalized_query
    options = given.get("options", [os.environ.get("PGOPTIONS", "")])
    timeouts = given.get("connect_timeout", [os.environ.get("PGCONNECT_TIMEOUT", "5")])
    return {
        "options": " ".join([idle, *options]),  # The last value of a setting wins.
        "connect_timeout": timeouts[-1],
        "client_encoding": "utf8",
    }


def _raise_lasting_fault(context: ExceptionContext) -> None:
    if fault := lasting_fault(context.original_exception):
        raise fault


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute(f"PRAGMA journal_size_limit = {2**25}")


def upsert(db: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT that offers `on_conflict_do_*`."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def insert_new(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Insert the rows whose keys aren't there yet."""
    if rows:
        db.execute(upsert(db, table).on_conflict_do_nothing(), rows)


def insert_or_update(
    db: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *, adding: str | None = None
) -> None:
    """Insert rows, or set the given columns of those whose primary keys are there already.

    The column that `adding` names is a counter, to which the given value is added instead.
    """
    if rows:
        statement, keys = upsert(db, table), table.primary_key
        changes: dict[str, Any] = {
            name: statement.excluded[name] for name in rows[0] if name not in keys.columns
        }
        if adding:
            changes[adding] = table.c[adding] + changes[adding]
        db.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def in_chunks(values: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


def rows_in(
    db: Connection,
    query: Select[*tuple[Any, ...]],
    column: ColumnElement[Any],
    values: Iterable[Any],
) -> list[Any]:
    """Return the query's rows whose column has one of the values, however many those are."""
    return [
        row for chunk in in_chunks(values) for row in db.execute(query.where(column.in_(chunk)))
    ]


def is_in(db: Connection, column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Return a test for any number of values, which are sent as one parameter."""
    if db.dialect.name == "sqlite":
        listed = func.json_each(json.dumps(list(values), ensure_ascii=False))
        return column.in_(select(listed.table_valued("value").c.value))
    kind = Integer if column.type.python_type is int else Text
    return column == any_(literal(list(values), postgresql.ARRAY(kind)))


def as_rows(db: Connection, texts: Sequence[str]) -> FromClause:
    """Return any number of texts as a table with the column `value`, sent as one parameter."""
    value = Column("value", Text)
    if db.dialect.name == "sqlite":
        return func.json_each(json.dumps(texts, ensure_ascii=False)).table_valued(value)
    listed = func.unnest(literal(texts, postgresql.ARRAY(Text)))
    return listed.table_valued(value).render_derived()


def starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    """Return a test for a prefix, as a range that an index can serve."""
    return (column >= prefix) & (column < f"{prefix}\U0010ffff")


def unindexed(column: Any) -> Any:
    """Return the same value, as an expression that keeps the database off that column's indexes."""
    return column + (0 if column.type.python_type is int else "")
