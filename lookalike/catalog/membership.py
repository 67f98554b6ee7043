"""Pictures joining and leaving a collection, with its counters and index logs kept in step."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import (
    Connection,
    Row,
    Table,
    Text,
    bindparam,
    cast,
    delete,
    false,
    insert,
    select,
    true,
    update,
)

from lookalike.catalog import annotations, facets, index_log, locks
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.database import upsert
from lookalike.catalog.locks import Lock
from lookalike.catalog.schema import (
    collections,
    contents,
    holds,
    labels,
    members,
    pictures,
    removals,
)
from lookalike.catalog.sources import Source


@dataclass(frozen=True)
class Placement:
    """What stands at one path of a source."""

    path: str
    label: str
    hash: str
    size: int
    modified: int
    stored: bool
    target: str | None = None
    """The file's real path, if it was reached through a link."""

    @classmethod
    def of(cls, row: Any) -> Self:
        return cls(row.path, row.label, row.hash, row.size, row.modified, row.stored, row.target)


VACATED = "//"
"""Follows the former path of a picture that has left it. No real path has that."""
_RETAINED = select(removals.c.hash).where(removals.c.retained == true())


def at_paths(db: Connection, source_id: int, paths: Collection[str]) -> dict[str, Any]:
    query = select(pictures).where(pictures.c.source_id == source_id, pictures.c.path.in_(paths))
    return {row.path: row for row in db.execute(query)}


def held(db: Connection, collection_id: int, hashes: Collection[str]) -> dict[str, int]:
    """How many of the collection's pictures have each content; absent for none."""
    query = select(members.c.hash, members.c.pictures).where(
        members.c.collection_id == collection_id, members.c.hash.in_(hashes)
    )
    return {hash: count for hash, count in db.execute(query) if count}


def place(db: Connection, source: Source, placements: Sequence[Placement]) -> None:
    """Add pictures, or replace those at the same paths. Their contents must be saved already."""
    if not placements:
        return
    before = at_paths(db, source.id, [each.path for each in placements]).values()
    shared = {"collection_id": source.collection_id, "source_id": source.id, "missing": False}
    statement = upsert(db, pictures)
    changing = ("label", "hash", "size", "modified", "missing", "target")
    db.execute(
        statement.on_conflict_do_update(
            index_elements=["source_id", "path"],
            set_={name: statement.excluded[name] for name in changing},
        ),
        [shared | vars(each) for each in placements],
    )
    left = [row for row in before if not row.missing]
    came = annotations.of_arrivals(db, source.id, (each.path for each in placements))
    _account(db, source.collection_id, came, left, are_all_new=not before)


def mark_missing(db: Connection, collection_id: int, ids: Collection[int]) -> None:
    """Hide pictures whose files are gone. Their rows stay, so they return as they were."""
    present = update(pictures).where(pictures.c.id.in_(ids), pictures.c.missing == false())
    left = db.execute(present.values(missing=True).returning(pictures))
    _account(db, collection_id, [], left.all())


def vacate_paths(db: Connection, collection_id: int, ids: Collection[int]) -> None:
    """Hide pictures until their files turn up elsewhere, and leave their paths free for others."""
    mark_missing(db, collection_id, ids)
    aside = pictures.c.path + VACATED + cast(pictures.c.id, Text)
    db.execute(update(pictures).where(pictures.c.id.in_(ids)).values(path=aside))


def take_out(db: Connection, collection_id: int, ids: Collection[int]) -> list[Row[Any]]:
    """Delete the pictures' rows, and return them. Their contents stay."""
    rows = list(db.execute(delete(pictures).where(pictures.c.id.in_(ids)).returning(pictures)))
    _account(db, collection_id, [], [row for row in rows if not row.missing])
    return rows


def move(db: Connection, source: Source, destinations: Mapping[int, Placement]) -> None:
    """Give pictures, by id, new places in `source`. Whatever stood there gives way."""
    if not destinations:
        return
    standing = at_paths(db, source.id, [each.path for each in destinations.values()]).values()
    take_out(db, source.collection_id, {row.id for row in standing} - destinations.keys())
    before = db.execute(select(pictures).where(pictures.c.id.in_(destinations))).all()
    present = [row for row in before if not row.missing]
    # In two steps, since one picture may be moving to the path that another is leaving.
    own = update(pictures).where(pictures.c.id == bindparam("picture"))
    db.execute(own, [{"picture": number, "path": f"/{number}"} for number in destinations])
    rows = [
        {"picture": number, "source_id": source.id, **vars(each)}
        for number, each in destinations.items()
    ]
    db.execute(own, rows)
    came = annotations.of_arrivals(db, source.id, (destinations[row.id].path for row in present))
    _account(db, source.collection_id, came, present)


def bring_back(db: Connection, source: Source, picture_id: int, placement: Placement) -> None:
    """Place a picture under the id that it had. No present picture may stand at its path."""
    own = (pictures.c.source_id == source.id, pictures.c.path == placement.path)
    db.execute(delete(pictures).where(*own, pictures.c.missing == true()))
    row = {"id": picture_id, "collection_id": source.collection_id, "source_id": source.id}
    db.execute(insert(pictures), row | vars(placement) | {"missing": False})
    _account(db, source.collection_id, annotations.of_arrivals(db, source.id, [placement.path]), [])


def release_contents(
    catalog: Catalog, db: Connection, collection_id: int, hashes: Collection[str]
) -> None:
    """Free those of the contents that none of the collection's pictures could come back to."""
    listed = select(pictures.c.hash).where(
        pictures.c.collection_id == collection_id, pictures.c.hash.in_(hashes)
    )
    retained = _RETAINED.where(
        removals.c.collection_id == collection_id, removals.c.hash.in_(hashes)
    )
    drop_contents(catalog, db, collection_id, set(hashes) - set(db.scalars(listed.union(retained))))
    free_originals(catalog, db, hashes)


def drop_contents(
    catalog: Catalog, db: Connection, collection_id: int, hashes: Collection[str]
) -> None:
    """End a collection's hold on contents, and free those that no other collection has."""
    for table in (pictures, members):
        own = table.c.collection_id == collection_id
        db.execute(delete(table).where(own, table.c.hash.in_(hashes)))
    orphans = set(hashes) - set(
        db.scalars(select(members.c.hash).where(members.c.hash.in_(hashes)))
    )
    db.execute(delete(contents).where(contents.c.hash.in_(orphans)))
    catalog.thumbnails.delete(orphans)
    free_originals(catalog, db, hashes)


def free_originals(catalog: Catalog, db: Connection, hashes: Collection[str]) -> None:
    """Delete the stored files that no picture, recent removal or hold refers to."""
    if hashes:
        locks.take(db, Lock.ORIGINALS)
        shown = select(pictures.c.hash).where(pictures.c.stored == true())
        waiting = select(holds.c.hash).where(holds.c.hash.in_(hashes))
        removed = _RETAINED.where(removals.c.stored == true(), removals.c.hash.in_(hashes))
        needed = db.scalars(shown.where(pictures.c.hash.in_(hashes)).union(waiting, removed))
        catalog.originals.delete(set(hashes) - set(needed))


def _account(
    db: Connection,
    collection_id: int,
    came: Sequence[Any],
    left: Sequence[Any],
    *,
    are_all_new: bool = False,
) -> None:
    """`came` and `left` hold anything with the attributes of `Annotated`."""
    if not came and not left:
        return

    def change_by(name: str) -> Counter[str]:
        change = Counter(getattr(each, name) for each in came)
        change.subtract(getattr(each, name) for each in left)
        return change

    change = change_by("hash")
    before = held(db, collection_id, change)
    arrived = [hash for hash in change if hash not in before]
    departed = [hash for hash in before if before[hash] + change[hash] == 0]
    _count(db, members, collection_id, "hash", change)
    _count(db, labels, collection_id, "label", change_by("label"))
    facets.account(db, collection_id, came, left)
    db.execute(
        update(collections)
        .where(collections.c.id == collection_id)
        .values(
            picture_count=collections.c.picture_count + len(came) - len(left),
            content_count=collections.c.content_count + len(arrived) - len(departed),
            revision=collections.c.revision + int(not are_all_new),
        )
    )
    for log in index_log.of_collection(db, collection_id).values():
        index_log.retire(db, log, departed)
        index_log.extend(db, log, arrived)


def _count(
    db: Connection, table: Table, collection_id: int, name: str, change: Mapping[str, int]
) -> None:
    rows = [{"collection_id": collection_id, name: key, "pictures": n} for key, n in change.items()]
    if rows:
        statement = upsert(db, table)
        total = {"pictures": table.c.pictures + statement.excluded.pictures}
        keys = ["collection_id", name]
        db.execute(statement.on_conflict_do_update(index_elements=keys, set_=total), rows)
