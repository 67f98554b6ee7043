"""Pictures joining and leaving a collection, with its counters and index logs kept in step."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Table, delete, false, select, true, update

from lookalike.catalog import index_log
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.collections import Source, SourceKind
from lookalike.catalog.database import insert_new, upsert
from lookalike.catalog.pictures import Entry
from lookalike.catalog.schema import (
    collections,
    contents,
    job_files,
    labels,
    members,
    pictures,
    removals,
    sources,
)


@dataclass(frozen=True)
class Placement:
    """What stands at one path of a source."""

    path: str
    label: str
    hash: str
    size: int
    modified: int
    stored: bool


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
    changing = ("label", "hash", "size", "modified", "missing")
    db.execute(
        statement.on_conflict_do_update(
            index_elements=["source_id", "path"],
            set_={name: statement.excluded[name] for name in changing},
        ),
        [shared | vars(each) for each in placements],
    )
    _account(db, source.collection_id, placements, [row for row in before if not row.missing])


def mark_missing(db: Connection, collection_id: int, ids: Collection[int]) -> None:
    """Hide pictures whose files are gone. Their rows stay, so they return as they were."""
    present = update(pictures).where(pictures.c.id.in_(ids), pictures.c.missing == false())
    left = db.execute(present.values(missing=True).returning(pictures.c.hash, pictures.c.label))
    _account(db, collection_id, [], left.all())


def remove(catalog: Catalog, db: Connection, entry: Entry) -> None:
    """Take a picture out for good, and remember that so that no rescan brings it back."""
    gone = delete(pictures).where(pictures.c.id == entry.id).returning(pictures.c.source_id)
    source_id = db.execute(gone).scalar_one()
    _account(db, entry.collection_id, [], [] if entry.missing else [entry])
    was_last = not held(db, entry.collection_id, [entry.hash])
    if db.scalar(select(sources.c.kind).where(sources.c.id == source_id)) != SourceKind.UPLOADS:
        # While the user keeps another copy, only this path is unwanted, not the content.
        unwanted = {"path": entry.path, "hash": entry.hash if was_last else ""}
        insert_new(db, removals, [{"source_id": source_id, **unwanted}])
    if was_last:
        drop_contents(catalog, db, entry.collection_id, [entry.hash])
    free_originals(catalog, db, [entry.hash])


def removed(db: Connection, source_id: int, placements: Sequence[Placement]) -> set[str]:
    """The paths whose pictures the user has removed, under that name or another."""

    def among(name: str) -> set[str]:
        column, values = removals.c[name], [getattr(each, name) for each in placements]
        query = select(column).where(removals.c.source_id == source_id, column.in_(values))
        return set(db.scalars(query))

    paths, hashes = among("path"), among("hash")
    return {each.path for each in placements if each.path in paths or each.hash in hashes}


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
    """Delete the stored files that no picture and no waiting import refers to."""
    if hashes:
        shown = select(pictures.c.hash).where(pictures.c.stored == true())
        waiting = select(job_files.c.stored_hash).where(job_files.c.stored_hash.in_(hashes))
        needed = db.scalars(shown.where(pictures.c.hash.in_(hashes)).union(waiting))
        catalog.originals.delete(set(hashes) - set(needed))


def _account(db: Connection, collection_id: int, came: Sequence[Any], left: Sequence[Any]) -> None:
    """`came` and `left` hold anything with a `hash` and a `label`."""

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
    db.execute(
        update(collections)
        .where(collections.c.id == collection_id)
        .values(
            picture_count=collections.c.picture_count + len(came) - len(left),
            content_count=collections.c.content_count + len(arrived) - len(departed),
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
