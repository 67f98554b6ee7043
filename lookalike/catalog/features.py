"""Feature vectors by content and method: from SQL, from the cache, or computed as a last resort."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Self

import numpy as np
from sqlalchemy import Connection, bindparam, select

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.database import insert_new
from lookalike.catalog.schema import features
from lookalike.errors import NothingToDescribeError
from lookalike.methods import Method, MethodError
from lookalike.pictures import Picture

NOTHING = b""
"""The stored vector of a picture in which a method found nothing, so that it isn't tried again."""

log = logging.getLogger(__name__)

_OF_CONTENT = select(features.c.method_key, features.c.vector).where(
    features.c.hash == bindparam("hash")
)
_KNOWN = select(features.c.hash, features.c.method_key).where(
    features.c.hash.in_(bindparam("hashes"))
)


def stored(db: Connection, hash: str) -> dict[str, bytes]:
    """A content's vectors, by method key."""
    return dict(db.execute(_OF_CONTENT, {"hash": hash}).all())


def is_sound(method: Method, vector: bytes | None) -> bool:
    if vector is None or len(vector) not in {len(NOTHING), method.vector_bytes}:
        return False
    return bool(np.isfinite(np.frombuffer(vector, method.dtype)).all())


def cache_key(method: Method, hash: str) -> str:
    return f"{method.key}:{hash}"


class Describer:
    """Supplies the vectors that SQL lacks for a batch, in one trip to SQL and two to the cache."""

    def __init__(
        self, catalog: Catalog, hashes: Collection[str], methods: Sequence[Method]
    ) -> None:
        self._cache, self._methods = catalog.cache, methods
        with catalog.reading() as db:
            known = {(hash, key) for hash, key in db.execute(_KNOWN, {"hashes": list(hashes)})}
        self._wanted = {
            cache_key(method, hash)
            for hash in hashes
            for method in methods
            if (hash, method.key) not in known
        }
        self._cached = self._cache.get(list(self._wanted))
        self._made: dict[str, bytes] = {}
        self.faults: dict[str, str] = {}
        """By hash, why a method gave no vector. That costs no other method the picture."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cache.put(self._made)

    def vectors(self, hash: str, picture: Callable[[], Picture]) -> dict[str, bytes]:
        """By method key. `picture` is called only if a vector has to be made."""
        vectors = {}
        for method in self._methods:
            if is_sound(method, self._cached.get(key := cache_key(method, hash))):
                vectors[method.key] = self._cached[key]
            elif key in self._wanted:
                try:
                    vectors[method.key] = self._made[key] = _describe(method, picture())
                except MethodError as error:
                    log.error("%s", error, exc_info=error.__cause__)
                    self.faults[hash] = str(error)
        return vectors


def save(db: Connection, vectors: Mapping[str, Mapping[str, bytes]]) -> None:
    """`vectors` is by hash, then by method key."""
    rows = [
        {"hash": hash, "method_key": key, "vector": vector}
        for hash, by_key in vectors.items()
        for key, vector in by_key.items()
    ]
    insert_new(db, features, rows)


def _describe(method: Method, picture: Picture) -> bytes:
    try:
        return method.vector_of(picture).tobytes()
    except NothingToDescribeError:
        return NOTHING
