"""These functions read, make and store features, which belong to an item and a method's key."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

from sqlalchemy import Connection, bindparam, select

from lookalike.arrays import Mask
from lookalike.derived import thumbnails
from lookalike.derived.content import Content
from lookalike.derived.legible import LegiblePixels
from lookalike.errors import LookalikeError, MethodError, NothingToDescribeError
from lookalike.indexes import FeatureBatch
from lookalike.library.items import Item, whole
from lookalike.library.tables import features
from lookalike.media.decoders import EDITION
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods import Method, Transcribes
from lookalike.methods import features as codec
from lookalike.pictures import Bitmap
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_new, rows_in

NOTHING = b""
"""What is stored for an item in which a method found nothing, so that it isn't tried again."""
Vectors = dict[str, dict[str, bytes]]
"""Features by an item's hash, and then by a method's key."""

_FRAMES_AT_ONCE = 64
_COST_OF_READING = 4
"""A frame or a page whose text is read counts as so many."""

log = logging.getLogger(__name__)

_OF_ITEMS = select(features.c.hash, features.c.vector).where(
    features.c.hash.in_(bindparam("hashes")), features.c.method_key == bindparam("key")
)
_KNOWN = select(features.c.hash, features.c.method_key).where(
    features.c.hash.in_(bindparam("hashes"))
)


def of_contents(db: Connection, method: Method, hashes: Iterable[str]) -> dict[str, bytes]:
    """Return the features, by hash, of those items that the method has described."""
    chunks = ({"key": method.key, "hashes": chunk} for chunk in in_chunks(hashes))
    return {hash: vector for chunk in chunks for hash, vector in db.execute(_OF_ITEMS, chunk)}


def batch_of(db: Connection, method: Method, hashes: Sequence[str]) -> tuple[Mask, FeatureBatch]:
    """Return which of these items have sound features, and those features in the same order."""
    stored = of_contents(db, method, set(hashes))
    return codec.from_bytes(method, [stored.get(each) for each in hashes])


def of_item(db: Connection, hash: str) -> dict[str, bytes]:
    """Return all of an item's features, by method key."""
    query = select(*features.c["method_key", "vector"]).where(features.c.hash == hash)
    return dict(db.execute(query).all())


def is_sound(method: Method, vector: bytes | None) -> bool:
    """Tell whether stored bytes are features of this method, or else NOTHING."""
    return vector == NOTHING or (
        vector is not None and bool(codec.from_bytes(method, [vector])[0][0])
    )


def cache_key(method: Method, hash: str) -> str:
    """Return the key of an item's features in Redis."""
    return f"{method.key}:{EDITION}:{hash}"


class Describer:
    """A Describer supplies the features that a batch lacks, from the cache or by computing them.

    It makes one trip to SQL and two to Redis.
    """

    def __init__(
        self, backend: Backend, hashes: Collection[str], methods: Sequence[Method]
    ) -> None:
        self._backend, self._cache = backend, backend.cache
        self.frames_left = _FRAMES_AT_ONCE
        """How many more frames and pages it will describe, so that a batch stays short."""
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cache.put(self._made)

    def describe(self, content: Content, items: Sequence[Item], method: Method) -> dict[str, bytes]:
        """Return the features of a content's items, by hash; or none if they are stored already.

        The whole speaks for its parts. So it comes last, and not while some frames must wait.
        """
        if (key := cache_key(method, content.hash)) not in self._wanted:
            return {}
        parts = [e for e in items if e.is_part and (method.describes_tiles or not e.box)]
        if parts:
            with self._backend.reading() as db:
                query = select(features.c.hash).where(features.c.method_key == method.key)
                known = {
                    r.hash for r in rows_in(db, query, features.c.hash, (e.hash for e in parts))
                }
            parts = [each for each in parts if each.hash not in known]
        made: dict[str, bytes] = {}
        legible = LegiblePixels(self._backend, content)

        def features_of(item: Item) -> bytes:
            if isinstance(method, Transcribes):
                picture = legible.of(item, method)
                return compute(method, picture) if picture else NOTHING
            return compute(method, self._pixels(content, item, method.side))

        for item in parts:
            if item.position and self.frames_left <= 0:
                return made
            self.frames_left -= bool(item.position) * (1 if method.ranks else _COST_OF_READING)
            made[item.hash] = features_of(item)
        if not is_sound(method, vector := self._cached.get(key)) or vector is None:
            vector = self._made[key] = features_of(whole(content.hash))
        return {content.hash: vector} | made

    def _pixels(self, content: Content, item: Item, side: int) -> Bitmap:
        """Return a part's pixels. A frame's thumbnail spares decoding its video once more."""
        if item.position and side <= WORKING_SIDE:
            return thumbnails.pixels(self._backend, content, item, side)
        return content.pixels(side, item)


def save(db: Connection, vectors: Mapping[str, Mapping[str, bytes]]) -> None:
    """Store features, unless they are there already. The order keeps writers from a deadlock."""
    rows = [
        {"hash": hash, "method_key": key, "vector": vector}
        for hash, by_key in sorted(vectors.items())
        for key, vector in sorted(by_key.items())
    ]
    insert_new(db, features, rows)


def compute(method: Method, picture: Bitmap) -> bytes:
    """Return a picture's features as bytes. Any failure is the method's, and a MethodError."""
    try:
        return codec.describe(method, picture).tobytes()
    except NothingToDescribeError:
        return NOTHING
    except LookalikeError as error:
        log.error("%s", error, exc_info=error.__cause__)
        raise MethodError(str(error)) from error.__cause__
