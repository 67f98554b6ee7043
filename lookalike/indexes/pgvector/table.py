"""This module keeps a log's vectors in a table with an HNSW graph. It can be made again.

Linking a row into the graph takes milliseconds, so rows arrive unlinked, and a job links them.
Rows travel as packed bytes, since a Python object for each would cost more than the query.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DBAPIError, ProgrammingError

from lookalike.arrays import Array, Floats, Integers, Mask
from lookalike.errors import NotFoundError
from lookalike.indexes.base import Ids
from lookalike.indexes.log import FeatureLog

PREFIX = "lookalike_vectors_"
MAX_DIMENSIONS = 2000
"""A longer vector wouldn't fit on one of PostgreSQL's pages."""

_FILLED_AT_ONCE = 4096
_LINKED_AT_ONCE = 500
_MOST_CANDIDATES = 1000
_VISITS_A_HIT = 50
_UNDEFINED_TABLE = "42P01"
_IS_LISTED = "position = ANY (CAST(:rows AS int[]))"
_IS_FLAGGED = "get_bit(:flags, least(position, :length)) = 1"
_NEAR = np.dtype([("row", ">i4"), ("distance", ">f8")])


class VectorTable:
    def __init__(self, engine: Engine, name: str, dimensions: int) -> None:
        self._engine, self._name, self._graph = engine, PREFIX + name, f"{PREFIX}{name}_graph"
        self._dimensions = dimensions
        self._half = f"halfvec({dimensions})"
        # As `vector_send` writes one.
        self._vector = np.dtype([("size", ">u2"), ("unused", ">u2"), ("values", ">f4", dimensions)])

    def fill(self, log: FeatureLog) -> None:
        """Add the log's rows that it lacks. Several processes may do so at once."""
        with self._autocommit() as db:
            length = self._length(db)
        while length < log.length:
            with self._transaction() as db:
                self._run(db, "SELECT pg_advisory_xact_lock(hashtextextended(:t, 0))", t=self._name)
                if not self._exists(db, self._name):
                    self._create(db)
                if (length := self._length(db)) < log.length:
                    start, length = length, min(length + _FILLED_AT_ONCE, log.length)
                    self._append(db, log, start, length)

    def has_graph(self) -> bool:
        query = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(:graph)"
        with self._autocommit() as db:
            return bool(self._run(db, query, graph=self._graph))

    def link(self) -> None:
        """Bring every row into the graph, unless another process is at it. Searches carry on."""
        with self._autocommit() as db:
            lock = {"graph": self._graph}
            if self._run(db, "SELECT pg_try_advisory_lock(hashtextextended(:graph, 0))", **lock):
                try:
                    self._link(db)
                finally:
                    self._run(db, "SELECT pg_advisory_unlock(hashtextextended(:graph, 0))", **lock)

    def ids(self, start: int, stop: int) -> Ids:
        query = """SELECT string_agg(int8send(id), '' ORDER BY position) FROM {table}
            WHERE position >= :start AND position < :stop"""
        with self._autocommit() as db:
            packed = self._run(db, query, start=start, stop=stop)
        return np.frombuffer(packed or b"", ">i8").astype(np.int64)

    def vectors(self, rows: Integers) -> Floats:
        query = """SELECT string_agg(vector_send(embedding), '' ORDER BY place)
            FROM unnest(CAST(:rows AS int[])) WITH ORDINALITY AS wanted (position, place)
            JOIN {table} USING (position)"""
        with self._autocommit() as db:
            packed = self._run(db, query, rows=_literal(rows, "{}"))
        return np.frombuffer(packed or b"", self._vector)["values"]

    def nearest(self, point: Floats, k: int, among: Array) -> Array:
        """Return the exact `k` nearest among rows given by number, or by a flag for each."""
        if among.dtype == bool:
            condition, given = _IS_FLAGGED, _flags(among)
        else:
            condition, given = _IS_LISTED, {"rows": _literal(among, "{}")}
        with self._transaction() as db:
            return self._nearest(db, f"WHERE {condition} ORDER BY distance, id", point, k, given)

    def near(self, point: Floats, k: int) -> Array:
        """Return the graph's `k` nearest, and those of the unlinked rows. A row may be in both."""
        settings = {
            "hnsw.ef_search": min(k, _MOST_CANDIDATES),
            "hnsw.iterative_scan": "relaxed_order",
            "hnsw.max_scan_tuples": _VISITS_A_HIT * k,
            "hnsw.scan_mem_multiplier": 100,
            "enable_seqscan": "off",
        }
        by_graph = f"CAST(embedding AS {self._half}) <-> CAST(:half AS {self._half})"
        given = {"half": _literal(point, "[]")}
        with self._transaction() as db:
            self._run(db, _settings(settings))
            # In this order, a row that is being linked just now can't be missed.
            found = [
                self._nearest(db, f"WHERE {which} ORDER BY {order}", point, k, given)
                for which, order in (("NOT linked AND id > 0", "distance"), ("linked", by_graph))
            ]
        return np.concatenate(found)

    def _nearest(
        self, db: Connection, clauses: str, point: Floats, k: int, given: dict[str, Any]
    ) -> Array:
        query = f"""SELECT string_agg(int4send(position) || float8send(distance), '') FROM (
            SELECT position, embedding <-> CAST(:point AS vector) AS distance
            FROM {{table}} {clauses} LIMIT :k) AS nearest WHERE distance IS NOT NULL"""  # noqa: S608  (no user's text)
        packed = self._run(db, query, point=_literal(point, "[]"), k=k, **given)
        return np.frombuffer(packed or b"", _NEAR)

    def _create(self, db: Connection) -> None:
        self._run(
            db,
            f"""CREATE TABLE {{table}} (
                position int, id bigint NOT NULL, linked boolean NOT NULL,
                embedding vector({self._dimensions}), PRIMARY KEY (position) INCLUDE (id))""",
        )
        self._run(db, "ALTER TABLE {table} ALTER embedding SET STORAGE PLAIN")
        self._run(db, "CREATE INDEX ON {table} (position) WHERE NOT linked")

    def _append(self, db: Connection, log: FeatureLog, start: int, stop: int) -> None:
        rows, linked = log.read(start, stop), not self._exists(db, self._graph)
        vectors = np.zeros(len(rows.features), self._vector)
        vectors["size"], vectors["values"] = self._dimensions, rows.features
        packed = (each.tobytes() for each in vectors)
        statement = f"COPY {self._name} FROM STDIN (FORMAT BINARY)"
        driver_error = db.dialect.loaded_dbapi.Error
        try:
            with db.connection.cursor().copy(statement) as copy:
                copy.set_types(["int4", "int8", "bool", "bytea"])
                for position, id in enumerate(rows.ids.tolist(), start):
                    copy.write_row((position, id, linked, next(packed) if id else None))
        except driver_error as error:
            raise DBAPIError.instance(statement, None, error, driver_error) from error

    def _link(self, db: Connection) -> None:
        waiting = self._run(db, "SELECT count(*) FROM {table} WHERE NOT linked")
        if not self.has_graph() or waiting > self._length(db) / 2:  # Building afresh is quicker.
            self._run(db, f"DROP INDEX CONCURRENTLY IF EXISTS {self._graph}")
            self._run(db, "UPDATE {table} SET linked = true WHERE NOT linked")
            self._run(
                db,
                f"""CREATE INDEX CONCURRENTLY {self._graph} ON {{table}}
                USING hnsw ((CAST(embedding AS {self._half})) halfvec_l2_ops) WHERE linked""",
            )
            self._run(db, "VACUUM ANALYZE {table}")
            return
        some = """UPDATE {table} SET linked = true WHERE position IN (
            SELECT position FROM {table} WHERE NOT linked LIMIT :count)"""
        for _ in range(0, waiting, _LINKED_AT_ONCE):
            self._run(db, some, count=_LINKED_AT_ONCE)

    def _length(self, db: Connection) -> int:
        last = "SELECT coalesce(max(position) + 1, 0) FROM {table}"
        return self._run(db, last) if self._exists(db, self._name) else 0

    def _exists(self, db: Connection, name: str) -> bool:
        query = "SELECT 1 FROM pg_class WHERE relname = :name AND pg_table_is_visible(oid)"
        return bool(self._run(db, query, name=name))

    def _run(self, db: Connection, statement: str, **parameters: Any) -> Any:
        """Run a statement, and return its first value if it has any."""
        try:
            result = db.execute(text(statement.format(table=self._name)), parameters)
        except ProgrammingError as error:
            if getattr(error.orig, "sqlstate", None) == _UNDEFINED_TABLE:
                raise NotFoundError("That index has just been deleted or replaced.") from error
            raise
        return result.scalar() if result.returns_rows else None

    def _autocommit(self) -> Connection:
        """Return a connection on which each statement commits by itself."""
        return self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._engine.begin() as db:
            # A plan depends on how many rows are asked for, and compiling one never pays.
            self._run(db, _settings({"plan_cache_mode": "force_custom_plan", "jit": "off"}))
            yield db


def _settings(values: Mapping[str, object]) -> str:
    """Return SQL that applies these settings for the rest of the transaction."""
    calls = (f"set_config('{name}', '{value}', true)" for name, value in values.items())
    return f"SELECT {', '.join(calls)}"


def _flags(among: Mask) -> dict[str, Any]:
    """Return the flags as parameters. A last one, which is off, stands for all newer rows."""
    flags = np.packbits(np.append(among, False), bitorder="little")
    return {"flags": flags.tobytes(), "length": len(among)}


def _literal(numbers: Array, brackets: str) -> str:
    return ",".join(map(str, numbers.tolist())).join(brackets)
