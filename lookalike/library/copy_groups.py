"""These functions read the confirmed groups of copies, for searches."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from sqlalchemy import Connection, bindparam, select

from lookalike.indexes import Ids
from lookalike.library import items
from lookalike.library.scopes import Scope
from lookalike.library.tables import duplicates
from lookalike.storage.database import in_chunks

COPIES = "copies"
_GroupId = tuple[int, int]
"""A collection's id, and the group's number in it."""

_ANY = select(duplicates.c.number).where(duplicates.c.kind == COPIES).limit(1)
_GROUPS_OF = select(*duplicates.c["hash", "collection_id", "number"]).where(
    duplicates.c.kind == COPIES, duplicates.c.hash.in_(bindparam("hashes"))
)
_MEMBERS_OF = (
    select(*duplicates.c["number", "hash"])
    .where(duplicates.c.collection_id == bindparam("collection"))
    .where(duplicates.c.number.in_(bindparam("numbers")))
    .order_by(duplicates.c.place, duplicates.c.hash)
)


def exist(db: Connection) -> bool:
    return db.scalar(_ANY) is not None


def among(db: Connection, ids: Ids) -> set[str]:
    """Return the hashes of those of these contents that are in a group of copies."""
    rows, has_id = items.id_rows(db, ids, duplicates.c.hash)
    # In a join, SQLite would go through every group for each id.
    found = select(duplicates.c.hash).where(duplicates.c.kind == COPIES, has_id).limit(1)
    return set(filter(None, db.scalars(select(found.scalar_subquery()).select_from(rows))))


def members(db: Connection, scope: Scope, hashes: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each content that is in a group, all that group's contents, the best first.

    A content that has a group in several collections gets the members of all of them.
    A group is read once, and its members share one list, so its size costs next to nothing.
    """
    asked: dict[int, dict[str, int]] = defaultdict(dict)
    for chunk in in_chunks(hashes):
        for hash, collection_id, number in db.execute(_GROUPS_OF, {"hashes": chunk}):
            if scope.collection_ids is None or collection_id in scope.collection_ids:
                asked[collection_id][hash] = number
    groups: dict[_GroupId, list[str]] = defaultdict(list)
    groups_of: dict[str, list[_GroupId]] = defaultdict(list)
    for collection_id, numbers in sorted(asked.items()):
        for hash, number in numbers.items():
            groups_of[hash].append((collection_id, number))
        for some in in_chunks(set(numbers.values())):
            wanted = {"collection": collection_id, "numbers": some}
            for number, hash in db.execute(_MEMBERS_OF, wanted):
                groups[collection_id, number].append(hash)

    @cache
    def union(*ids: _GroupId) -> list[str]:
        return list(dict.fromkeys(hash for each in ids for hash in groups[each]))

    return {hash: union(*ids) for hash, ids in groups_of.items()}
