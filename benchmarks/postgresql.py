"""pgvector against the exact scan, and what a batch asks of the database.

BENCHMARK_POSTGRESQL is the URL of a server with pgvector, on which databases may be made.
"""

import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Connection, create_engine, event, make_url

from benchmarks import synthetic
from benchmarks.folders import large_photos
from benchmarks.harness import QUICK, Workshop, medians, milliseconds, table
from lookalike.arrays import Array
from lookalike.engine import Engine
from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, Index, MemoryLog
from lookalike.indexes.pgvector import PgvectorReader, VectorTable
from lookalike.methods.features import index_of
from lookalike.methods.neural import ModelStore, Neural
from lookalike.searches.prepared import MIN_RANKED
from lookalike.storage.locks import Lock

_COUNT = 1_000_000
_QUERIES = 100
_TOP = 20
_NEIGHBOURS, _MIXED = 30, 3


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    if "BENCHMARK_POSTGRESQL" in os.environ:
        yield "writers", _writers(workshop)
        yield "pgvector", _against_the_scan(workshop)


@contextmanager
def _fresh(workshop: Workshop) -> Iterator[Engine]:
    url, name = make_url(os.environ["BENCHMARK_POSTGRESQL"]), f"benchmark_{secrets.token_hex(4)}"
    own = url.set(database=name).render_as_string(hide_password=False)
    with (
        create_engine(url, isolation_level="AUTOCOMMIT").connect() as server,
        tempfile.TemporaryDirectory(dir=workshop.work) as folder,
    ):
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield workshop.engine(folder, database_url=own, vector_index="pgvector")
        finally:
            server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


class _Stopwatch:
    """Seconds in statements, and from taking a collection's lock until the commit."""

    def __init__(self, engine: Engine) -> None:
        self.seconds: dict[str, float] = {"statements": 0, "lock": 0}
        self._started: dict[str, float] = {}
        database = engine.backend.database.engine
        event.listen(database, "before_cursor_execute", self._begin)
        event.listen(database, "after_cursor_execute", partial(self._end, "statements"))
        event.listen(database, "commit", self._begin)
        event.listen(database, "checkin", partial(self._end, "statements"))
        event.listen(database, "checkin", partial(self._end, "lock"))

    def _begin(self, _db: Connection, _cursor: Any = None, statement: str = "", *_: Any) -> None:
        self._started["statements"] = now = time.perf_counter()
        if f"advisory_xact_lock({Lock.COLLECTION.key}," in statement:
            self._started.setdefault("lock", now)

    def _end(self, what: str, *_: Any) -> None:
        if started := self._started.pop(what, None):
            self.seconds[what] += time.perf_counter() - started


def _writers(workshop: Workshop) -> str:
    wang = workshop.data / "wang"
    imports = {
        "Wang, three quick methods": (wang, QUICK),
        "Wang, the default methods": (wang, None),
        "12 MP JPEGs, the default methods": (large_photos(workshop, "JPEG"), None),
    }
    rows = []
    for title, (folder, methods) in imports.items():
        with _fresh(workshop) as engine:
            stopwatch = _Stopwatch(engine)
            whole = milliseconds(partial(engine.import_path, folder, "c", methods)) / 1000
        statements, lock = (each / whole for each in stopwatch.seconds.values())
        rows.append([title, f"{lock:.1%}", int(1 / lock), f"{statements:.1%}", int(1 / statements)])
    columns = ["Holding the collection", "Workers for one collection"]
    return table(["Import", *columns, "In statements", "Workers for one core"], rows)


def _against_the_scan(workshop: Workshop) -> str:
    method, random = Neural(ModelStore()), np.random.default_rng(0)
    real = np.concatenate(
        [synthetic.real_vectors(workshop, "neural", n) for n in ("wang", "corel5k")]
    )
    queries, real = np.split(random.permutation(real), [_QUERIES])
    vectors, origins = _blends(real, random)
    ids, log = np.arange(_COUNT) + 1, MemoryLog(vectors)
    is_alike = np.isin(origins, np.argsort(real.astype(float) @ real[0])[-len(real) // 4 :])
    scopes = {
        "None": IdFilter(),
        "25%, at random": IdFilter(ContentSet(ids[::4])),
        "25%, of one kind": IdFilter(ContentSet(ids[is_alike])),
        "1%": IdFilter(ContentSet(ids[::100])),
    }

    def top(index: Index, scope: IdFilter, query: Array) -> Array:
        return index.search(EncodedQuery(query[None]), MIN_RANKED, scope).ids[:_TOP]

    with _fresh(workshop) as engine:
        stored = VectorTable(engine.backend.database.engine, "benchmark", method.shape[0])
        reader = PgvectorReader(stored, method.from_squares, method.dtype)
        filling = milliseconds(partial(stored.fill, log))
        remote, flat = reader.snapshot(log, _COUNT), index_of(method, vectors)
        (ungraphed,) = medians(queries[:5], partial(top, remote, IdFilter()))
        building = milliseconds(stored.link)
        rows = []
        for title, scope in scopes.items():
            found, exact = partial(top, remote, scope), partial(top, flat, scope)
            recall = np.mean([np.isin(exact(query), found(query)) for query in queries])
            rows.append([title, *map(round, medians(queries[:31], found, exact)), recall])
        with engine.backend.reading() as db:
            size = db.exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one()
    return (
        f"{table(['Filter', 'pgvector, ms', 'The exact scan, ms', 'Recall@20'], rows, 3)}\n\n"
        f"Filling the table took {filling / 1000:.0f} s, and building the graph "
        f"{building / 60_000:.0f} minutes. Until then a search took {ungraphed:,.0f} ms. "
        f"Together they take {size / 10**9:.1f} GB."
    )


def _blends(real: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Each mixes a real vector with a few of its neighbours. Also returns which one it was."""
    points = real.astype(np.float32)
    neighbours = np.argsort(-points @ points.T, axis=1)[:, :_NEIGHBOURS]
    origins, parts = random.integers(len(real), size=_COUNT), []
    for some in np.split(origins, 20):
        chosen = neighbours[some[:, None], random.integers(_NEIGHBOURS, size=(len(some), _MIXED))]
        shares = random.dirichlet(np.ones(_MIXED + 1), len(some)).astype(np.float32)
        mixed = np.einsum("nk,nkd->nd", shares, points[np.c_[some, chosen]])
        parts.append(synthetic.with_noise(mixed.astype(np.int16), random))
    return np.concatenate(parts), origins
