"""Feature vectors by content and method: from SQL, from the cache, or computed as a last resort."""

from collections.abc import Callable, Mapping, Sequence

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


def stored(db: Connection, hash: str) -> dict[str, bytes]:
    """A content's vectors, by method key."""
    return dict(db.execute(_OF_CONTENT, {"hash": hash}).all())


def cache_key(method: Method, hash: str) -> str:
    return f"{method.key}:{hash}"


def compute(
    catalog: Catalog, hash: str, methods: Sequence[Method], picture: Callable[[], Picture]
) -> dict[str, bytes]:
    """Vectors by method key. `picture` is called only if the cache lacks one."""
    wanted = {cache_key(method, hash): method for method in methods}
    cached = catalog.cache.get(list(wanted))
    made = {key: _describe(wanted[key], picture()) for key in wanted if key not in cached}
    catalog.cache.put(made)
    return {wanted[key].key: vector for key, vector in (cached | made).items()}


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
