"""Feature vectors by content and method: from SQL, from the cache, or computed as a last resort."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Self

from sqlalchemy import Connection, bindparam, select

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.database import insert_new
from lookalike.catalog.schema import features
from lookalike.errors import NothingToDescribeError
from lookalike.methods import Method
from lookalike.pictures import Picture

NOTHING = b""
"""The stored vector of a picture in which a method found nothing, so that it isn't tried again."""

_OF_CONTENT = select(features.c.method_key, features.c.vector).where(
    features.c.hash == bindparam("hash")
)
_KNOWN = select(features.c.hash, features.c.method_key).where(
    features.c.hash.in_(bindparam("hashes"))
)


def stored(db: Connection, hash: str) -> dict[str, bytes]:
    """A content's vectors, by method key."""
    return dict(db.execute(_OF_CONTENT, {"hash": hash}).all())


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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cache.put(self._made)

    def vectors(self, hash: str, picture: Callable[[], Picture]) -> dict[str, bytes]:
        """By method key. `picture` is called only if a vector has to be made."""
        vectors = {}
        for method in self._methods:
            if (key := cache_key(method, hash)) in self._cached:
                vectors[method.key] = self._cached[key]
            elif key in self._wanted:
                vectors[method.key] = self._made[key] = _describe(method, picture())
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
        return method.describe(picture).tobytes()
    except NothingToDescribeError:
        return NOTHING
