"""The groups of copies that have been confirmed, as searches see them."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, and_, bindparam, select

from lookalike.catalog.database import in_chunks
from lookalike.catalog.schema import duplicates
from lookalike.catalog.scopes import Scope

COPIES = "copies"

_other = duplicates.alias()
_ANY = select(duplicates.c.number).where(duplicates.c.kind == COPIES).limit(1)
_WITH = (
    select(duplicates.c.hash, _other.c.hash, duplicates.c.collection_id)
    .join(
        _other, and_(*(_other.c[key] == duplicates.c[key] for key in ("collection_id", "number")))
    )
    .where(duplicates.c.kind == COPIES, duplicates.c.hash.in_(bindparam("hashes")))
)


def exist(db: Connection) -> bool:
    return db.scalar(_ANY) is not None


def members(db: Connection, scope: Scope, hashes: Iterable[str]) -> dict[str, list[str]]:
    """For those that are in a group, all its contents in the order of their hashes."""
    found = defaultdict(set)
    for chunk in in_chunks(hashes):
        for own, other, collection_id in db.execute(_WITH, {"hashes": chunk}):
            if scope.collection_ids is None or collection_id in scope.collection_ids:
                found[own].add(other)
    return {hash: sorted(group) for hash, group in found.items()}
