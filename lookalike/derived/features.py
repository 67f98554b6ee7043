"""Features by content and method: from SQL, from the cache, or computed as a last resort."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Self

from sqlalchemy import Connection, bindparam, delete, select

from lookalike.errors import LookalikeError, MethodError, NothingToDescribeError
from lookalike.library.tables import features
from lookalike.media.decoders import EDITION
from lookalike.methods import Method
from lookalike.methods import features as codec
from lookalike.pictures import Bitmap
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_new

NOTHING = b""
"""What is stored for a picture in which a method found nothing, so that it isn't tried again."""

_ROWS_AT_ONCE = 10_000

log = logging.getLogger(__name__)

_OF_CONTENTS = select(features.c.hash, features.c.vector).where(
    features.c.hash.in_(bindparam("hashes")), features.c.method_key == bindparam("key")
)
_KNOWN = select(features.c.hash, features.c.method_key).where(
    features.c.hash.in_(bindparam("hashes"))
)


def of_contents(db: Connection, method: Method, hashes: Iterable[str]) -> dict[str, bytes]:
    """By hash, for those that the method has described."""
    chunks = ({"key": method.key, "hashes": chunk} for chunk in in_chunks(hashes))
    return {hash: vector for chunk in chunks for hash, vector in db.execute(_OF_CONTENTS, chunk)}


def keys_of(db: Connection, hash: str) -> set[str]:
    """Of the methods that have described it."""
    return {key for _, key in db.execute(_KNOWN, {"hashes": [hash]})}


def is_sound(method: Method, vector: bytes | None) -> bool:
    return vector == NOTHING or (
        vector is not None and bool(codec.from_bytes(method, [vector])[0][0])
    )


def cache_key(method: Method, hash: str) -> str:
    return f"{method.key}:{EDITION}:{hash}"


class Describer:
    """Supplies the vectors that SQL lacks for a batch, in one trip to SQL and two to the cache."""

    def __init__(
        self, backend: Backend, hashes: Collection[str], methods: Sequence[Method]
    ) -> None:
        self._cache, self._methods = backend.cache, methods
        with backend.reading() as db:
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

    def vectors(
        self, hash: str, picture: Callable[[int], Bitmap], without: Collection[Method] = ()
    ) -> dict[str, bytes]:
        """By method key. `picture` is called with a side, and only if features have to be made."""
        vectors = {}
        for method in self._methods:
            if (key := cache_key(method, hash)) not in self._wanted or method in without:
                continue
            try:
                if is_sound(method, self._cached.get(key)):
                    vectors[method.key] = self._cached[key]
                else:
                    vectors[method.key] = self._made[key] = compute(method, picture(method.side))
            except MethodError as error:
                log.error("%s", error, exc_info=error.__cause__)
                self.faults[hash] = str(error)
        return vectors


def save(db: Connection, vectors: Mapping[str, Mapping[str, bytes]]) -> None:
    """`vectors` is by hash, then by method key. Their order keeps writers from a deadlock."""
    rows = [
        {"hash": hash, "method_key": key, "vector": vector}
        for hash, by_key in sorted(vectors.items())
        for key, vector in sorted(by_key.items())
    ]
    insert_new(db, features, rows)


def delete_some(db: Connection, method: Method, after: str) -> str | None:
    """Its features of the next contents. Returns the hash to go on from, or None at the end."""
    later = select(features.c.hash).where(features.c.hash > after).order_by(features.c.hash)
    last: str | None = db.scalar(later.offset(_ROWS_AT_ONCE).limit(1))
    own = delete(features).where(features.c.method_key == method.key, features.c.hash > after)
    db.execute(own.where(features.c.hash <= last) if last else own)
    return last


def compute(method: Method, picture: Bitmap) -> bytes:
    try:
        return codec.describe(method, picture).tobytes()
    except NothingToDescribeError:
        return NOTHING
    except LookalikeError as error:  # Whatever a method says, the file was decoded, and is sound.
        raise MethodError(str(error)) from error.__cause__
