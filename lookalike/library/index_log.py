"""Each collection has, for each method, an append-only log from which the index is built.

A row is an item. Rows are numbered without gaps, in the order of their commits, and an item
that leaves is retired rather than deleted. So a reader catches up by comparing two counters.
"""

import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields

from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, insert, select, update

from lookalike.errors import NotFoundError
from lookalike.library import annotations, items
from lookalike.library.tables import collections, features, index_rows, indexes, members
from lookalike.methods import Method, Registry
from lookalike.storage.database import in_chunks, insert_new, rows_in

_DROPPED = "The collection, or this method's index of it, has just been deleted."


@dataclass(frozen=True)
class Log:
    id: int
    collection_id: int
    method: str
    method_key: str
    length: int
    retired: int
    parts: int = 0
    """How many of its live rows are parts of pictures."""
    transcribes: bool = False
    """Whether its method reads text. Its rows then give the pictures' words, and no index."""

    @property
    def covered(self) -> int:
        """Return how many of the collection's contents the method has seen."""
        return self.length - self.retired - self.parts

    def is_usable(self, methods: Registry) -> bool:
        """Tell whether its method is installed, in the version that made its features."""
        return self.method in methods and self.method_key == methods[self.method].key


_LOGS = select(*(indexes.c[field.name] for field in fields(Log)))
_OF_COLLECTION = _LOGS.where(indexes.c.collection_id == bindparam("collection"))
_OF_COLLECTIONS = _LOGS.where(indexes.c.collection_id.in_(bindparam("collections")))
_LINEAGE_AT = select(index_rows.c.lineage).where(
    index_rows.c.index_id == bindparam("log"), index_rows.c.position == bindparam("position")
)
_ROWS_OF = select(index_rows.c.hash, index_rows.c.position).where(
    index_rows.c.index_id == bindparam("log"),
    index_rows.c.retired_at.is_(None),
    index_rows.c.hash.in_(bindparam("hashes")),
)


def of_collection(db: Connection, collection_id: int) -> dict[str, Log]:
    rows = db.execute(_OF_COLLECTION, {"collection": collection_id})
    return {row.method: Log(*row) for row in rows}


def of_collections(db: Connection, collection_ids: Sequence[int]) -> list[Log]:
    return [Log(*row) for row in db.execute(_OF_COLLECTIONS, {"collections": collection_ids})]


def with_key(db: Connection, method_key: str) -> list[Log]:
    return [Log(*row) for row in db.execute(_LOGS.where(indexes.c.method_key == method_key))]


def ensure(db: Connection, collection_id: int, method: Method) -> None:
    """Give the collection this method, starting afresh if it had another version of it."""
    is_log = and_(indexes.c.collection_id == collection_id, indexes.c.method == method.name)
    _delete(db, collection_id, is_log, indexes.c.method_key != method.key)
    row = {"collection_id": collection_id, "method": method.name, "method_key": method.key}
    insert_new(db, indexes, [row | {"transcribes": not method.ranks}])


def drop(db: Connection, collection_id: int, method: str) -> None:
    _delete(db, collection_id, indexes.c.collection_id == collection_id, indexes.c.method == method)


def _delete(db: Connection, collection_id: int, *where: ColumnElement[bool]) -> None:
    if any(db.scalars(delete(indexes).where(*where).returning(indexes.c.transcribes)).all()):
        annotations.refresh_text(db, collection_id)


def unlisted(db: Connection, log: Log, page: int) -> Iterator[list[tuple[str, bool]]]:
    """Yield pages of the contents that the log lacks, each with whether it has its vector."""
    query = select(members.c.hash).where(
        members.c.collection_id == log.collection_id, members.c.pictures > 0
    )
    after = ""
    while hashes := db.scalars(
        query.where(members.c.hash > after).order_by("hash").limit(page)
    ).all():
        after = hashes[-1]
        if lacking := sorted(set(hashes) - positions_of(db, log.id, hashes).keys()):
            described = set(db.scalars(query.where(members.c.hash.in_(lacking), _has_vector(log))))
            yield [(hash, hash in described) for hash in lacking]


def _has_vector(log: Log) -> ColumnElement[bool]:
    """Return a test of whether a row of `members` has the log's features."""
    same = and_(features.c.hash == members.c.hash, features.c.method_key == log.method_key)
    return select(features.c.hash).where(same).exists()


def extend(db: Connection, log: Log, hashes: Collection[str]) -> None:
    """Append the items of those contents that are in the collection, described and unlisted."""
    if not hashes:
        return
    ready = select(members.c.hash).where(
        members.c.collection_id == log.collection_id,
        members.c.hash.in_(hashes),
        members.c.pictures > 0,
        _has_vector(log),
    )
    new = sorted(set(db.scalars(ready)) - positions_of(db, log.id, hashes).keys())
    if not new:
        return
    described = select(features.c.hash).where(features.c.method_key == log.method_key)
    wanted = (each.hash for each in _parts_to_list(db, log, new))
    parts = sorted(row.hash for row in rows_in(db, described, features.c.hash, wanted))
    # The lineage id tells this history from another that grew out of the same backup.
    shared = {"index_id": log.id, "lineage": secrets.randbits(63)}
    numbered = enumerate([*new, *parts], log.length)
    db.execute(insert(index_rows), [{**shared, "position": at, "hash": h} for at, h in numbered])
    _change(db, log, length=log.length + len(new) + len(parts), parts=indexes.c.parts + len(parts))
    if log.transcribes:
        annotations.refresh_text(db, log.collection_id, new)


def _parts_to_list(db: Connection, log: Log, hashes: Collection[str]) -> list[items.Item]:
    """Return the contents' parts, but no frames or pages for a collection that awaits consent.

    Another collection with the same file may have had those read.
    """
    parts = items.parts(db, hashes)
    awaits = select(collections.c.awaits_consent).where(collections.c.id == log.collection_id)
    if any(each.position for each in parts) and db.scalar(awaits):
        return [each for each in parts if not each.position]
    return parts


def retire(db: Connection, log: Log, hashes: Collection[str]) -> bool:
    """Retire the rows of these contents' items, and tell whether the log had any."""
    if not (listed := positions_of(db, log.id, items.with_parts(db, hashes))):
        return False
    retired = log.retired + len(listed)
    for positions in in_chunks(listed.values()):
        is_listed = index_rows.c.index_id == log.id, index_rows.c.position.in_(positions)
        db.execute(update(index_rows).where(*is_listed).values(retired_at=retired))
    _change(db, log, retired=retired, parts=indexes.c.parts - len(listed.keys() - set(hashes)))
    if log.transcribes:
        annotations.refresh_text(db, log.collection_id, hashes)
    return True


def discard_vectors(db: Connection, method_key: str, hashes: Collection[str]) -> None:
    """Forget items' damaged vectors in every collection, so that their contents are redone."""
    contents = {item.content for item in items.by_ids(db, map(items.id_of, hashes)).values()}
    for chunk in in_chunks(items.with_parts(db, contents)):
        is_damaged = features.c.method_key == method_key, features.c.hash.in_(chunk)
        db.execute(delete(features).where(*is_damaged))
    for log in with_key(db, method_key):
        if retire(db, log, contents):
            _change(db, log, damaged=True)


def _change(db: Connection, log: Log, **values: object) -> None:
    db.execute(update(indexes).where(indexes.c.id == log.id).values(**values))


def relist(db: Connection, method_key: str, hashes: Collection[str]) -> None:
    """Append contents with new vectors in every collection that has them."""
    for log in with_key(db, method_key):
        extend(db, log, hashes)


def damaged(db: Connection) -> list[Log]:
    return [Log(*row) for row in db.execute(_LOGS.where(indexes.c.damaged))]


def note_repair_started(db: Connection, log: Log) -> None:
    _change(db, log, damaged=False)


def positions_of(db: Connection, log_id: int, hashes: Iterable[str]) -> dict[str, int]:
    return {
        hash: position
        for chunk in in_chunks(hashes)
        for hash, position in db.execute(_ROWS_OF, {"log": log_id, "hashes": chunk})
    }


def vectors(db: Connection, log: Log, start: int, stop: int) -> list[tuple[str, bytes | None]]:
    same = and_(features.c.hash == index_rows.c.hash, features.c.method_key == log.method_key)
    query = (
        select(index_rows.c.hash, features.c.vector)
        .select_from(index_rows.outerjoin(features, same))
        .where(index_rows.c.index_id == log.id, index_rows.c.position.between(start, stop - 1))
        .order_by(index_rows.c.position)
    )
    rows = [(hash, vector) for hash, vector in db.execute(query)]
    if len(rows) < stop - start:
        raise NotFoundError(_DROPPED)
    return rows


def lineage_at(db: Connection, log_id: int, position: int) -> int:
    if (lineage := db.scalar(_LINEAGE_AT, {"log": log_id, "position": position})) is None:
        raise NotFoundError(_DROPPED)
    return int(lineage)


def retired_between(db: Connection, log_id: int, known: int, now: int) -> Sequence[int]:
    """Return the positions that were retired while the log's counter went from `known` to `now`."""
    is_retired = and_(
        index_rows.c.index_id == log_id, index_rows.c.retired_at.between(known + 1, now)
    )
    return db.scalars(select(index_rows.c.position).where(is_retired)).all()
