"""A content's id: the start of its hash, as a number that arrays can hold."""

from collections.abc import Iterable, Iterator

import numpy as np
from sqlalchemy import Connection, bindparam, select

from lookalike.indexes import Ids
from lookalike.library.tables import CONTENT_ID_DIGITS, content_prefix, contents
from lookalike.storage.database import in_chunks

_WITH_PREFIX = select(contents.c.hash).where(content_prefix.in_(bindparam("prefixes")))


def id_of(hash: str) -> int:
    return int(hash[:CONTENT_ID_DIGITS], 16) + 1


def ids_of(hashes: Iterable[str]) -> Ids:
    return np.fromiter(map(id_of, hashes), np.int64)


def hashes_of(db: Connection, ids: Iterable[int]) -> dict[int, str]:
    """A content that the catalogue no longer has is left out."""
    return {id_of(hash): hash for some in _chunks(ids) for hash in db.scalars(_WITH_PREFIX, some)}


def areas_of(db: Connection, ids: Iterable[int]) -> dict[int, int]:
    """Return how many pixels each content has."""
    sizes = _WITH_PREFIX.add_columns(contents.c.width, contents.c.height)
    return {id_of(hash): w * h for some in _chunks(ids) for hash, w, h in db.execute(sizes, some)}


def _chunks(ids: Iterable[int]) -> Iterator[dict[str, object]]:
    for chunk in in_chunks(f"{each - 1:0{CONTENT_ID_DIGITS}x}" for each in ids):
        yield {"prefixes": chunk}
