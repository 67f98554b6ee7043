"""These functions read the confirmed groups of copies, for searches."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select

from lookalike.library.scopes import Scope
from lookalike.library.tables import duplicates
from lookalike.storage.database import in_chunks

COPIES = "copies"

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


def members(db: Connection, scope: Scope, hashes: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each content that is in a group, all that group's contents, the best first.

    A group is read once, and its members share one list, so its size costs next to nothing.
    """
    asked: dict[int, dict[str, int]] = defaultdict(dict)
    for chunk in in_chunks(hashes):
        for hash, collection_id, number in db.execute(_GROUPS_OF, {"hashes": chunk}):
            if scope.collection_ids is None or collection_id in scope.collection_ids:
                asked[collection_id][hash] = number
    found: dict[str, list[str]] = {}
    for collection_id, numbers in sorted(asked.items()):
        groups = defaultdict(list)
        for some in in_chunks(set(numbers.values())):
            for number, hash in db.execute(
                _MEMBERS_OF, {"collection": collection_id, "numbers": some}
            ):
                groups[number].append(hash)
        _merge(found, {hash: groups[number] for hash, number in numbers.items()})
    return found


def _merge(found: dict[str, list[str]], more: dict[str, list[str]]) -> None:
    """Add another collection's groups. A content that is in both gets the members of both."""
    unions: dict[tuple[int, int], list[str]] = {}
    for hash, group in more.items():
        known = found.get(hash, group)
        if (key := (id(known), id(group))) not in unions:
            unions[key] = list(dict.fromkeys([*known, *group]))
    found |= {hash: unions[id(found.get(hash, group)), id(group)] for hash, group in more.items()}
