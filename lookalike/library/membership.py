"""These functions add, move and hide pictures, and keep counters and index logs in step.

A picture's row outlives its file and its removal. While either applies, the picture is hidden.
"""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Connection, bindparam, delete, insert, select, true, update

from lookalike.library import annotations, index_log, items, versions
from lookalike.library.filtering import postings
from lookalike.library.sources import Source
from lookalike.library.tables import (
    HAS_FILE,
    IS_GONE,
    IS_SEQUENCE,
    collections,
    contents,
    features,
    holds,
    members,
    pictures,
    removals,
)
from lookalike.storage import locks
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_new, insert_or_update, rows_in
from lookalike.storage.locks import Lock

_ONE = update(pictures).where(pictures.c.id == bindparam("picture"))
_SHOULD_HIDE = IS_GONE | pictures.c.removal_id.is_not(None)


@dataclass(frozen=True)
class Placement:
    """A Placement is the file that stands at one path of a source."""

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


def at_paths(db: Connection, source_id: int, paths: Iterable[str]) -> dict[str, Any]:
    """Return the rows of the pictures whose files are at these paths, removed ones too."""
    query = select(pictures).where(pictures.c.source_id == source_id, HAS_FILE)
    return {row.path: row for row in rows_in(db, query, pictures.c.path, paths)}


def held(db: Connection, collection_id: int, hashes: Collection[str]) -> dict[str, int]:
    """Count the collection's visible pictures with each content. One with none is left out."""
    query = select(members.c.hash, members.c.pictures).where(
        members.c.collection_id == collection_id, members.c.hash.in_(hashes)
    )
    return {hash: count for hash, count in db.execute(query) if count}


def add(
    db: Connection,
    source: Source,
    placements: Sequence[Placement],
    removal_ids: Mapping[str, int] | None = None,
) -> None:
    """Add new pictures at free paths. Their contents must be saved already.

    `removal_ids` has, by content, the removal that keeps its pictures hidden.
    """
    if not placements:
        return
    removal_ids = removal_ids or {}
    shared = {"collection_id": source.collection_id, "source_id": source.id}
    rows = [
        shared
        | vars(each)
        | {"hidden": each.hash in removal_ids, "removal_id": removal_ids.get(each.hash)}
        for each in placements
    ]
    db.execute(insert(pictures), rows)
    new = pictures.c.source_id == source.id, pictures.c.path.in_([each.path for each in placements])
    _account(db, source.collection_id, annotations.remake(db, *new), [], are_all_new=True)


def move(db: Connection, source: Source, files: Mapping[int, Placement]) -> None:
    """Give pictures, by id, these files of the source. No other picture may be at their paths."""
    with changing(db, source.collection_id, files) as before:
        edited = {row.id: row.hash for row in before if row.hash != files[row.id].hash}
        if moving := [row.id for row in before if row.path != files[row.id].path]:
            # One picture may be moving to the path that another is leaving.
            db.execute(_ONE, [{"picture": each, "path": f"/{each}"} for each in moving])
        rows = [
            {"picture": each, "source_id": source.id, "gone_at": 0, **vars(file)}
            for each, file in files.items()
        ]
        if rows:
            db.execute(_ONE, rows)
        for picture_id, old_hash in edited.items():
            versions.record_edit(db, picture_id, old_hash, files[picture_id].hash)


def mark_gone(db: Connection, collection_id: int, ids: Collection[int]) -> None:
    """Hide pictures whose files aren't there, and leave their paths free for others."""
    if ids:
        with changing(db, collection_id, ids):
            statement = update(pictures).where(pictures.c.id.in_(ids), HAS_FILE)
            db.execute(statement.values(gone_at=time.time()))


def mark_gone_from(
    db: Connection, collection_id: int, places: Mapping[int, tuple[int, str]]
) -> list[int]:
    """Mark pictures as gone, by id, from these sources and paths, and return those that were.

    One that another import has placed elsewhere meanwhile is left alone.
    """
    query = select(*pictures.c["id", "source_id", "path"]).where(HAS_FILE)
    rows = rows_in(db, query, pictures.c.id, places)
    ids = [row.id for row in rows if places[row.id] == (row.source_id, row.path)]
    mark_gone(db, collection_id, ids)
    return ids


@contextmanager
def changing(db: Connection, collection_id: int, ids: Collection[int]) -> Iterator[Sequence[Any]]:
    """Yield the pictures' rows, let the caller change them, and then bring all else in step."""
    if not ids:
        yield []
        return
    is_changed = pictures.c.id.in_(ids)
    before = db.execute(select(pictures).where(is_changed)).all()
    yield before
    is_wrong = pictures.c.hidden != _SHOULD_HIDE.self_group()
    db.execute(update(pictures).where(is_changed, is_wrong).values(hidden=_SHOULD_HIDE))
    left = [row for row in before if not row.hidden]
    _account(db, collection_id, annotations.remake(db, is_changed), left)


def retain_contents(db: Connection, collection_id: int, hashes: Iterable[str]) -> None:
    """Make contents the collection's, so that they last as long as it does, even if not shown."""
    rows = [{"collection_id": collection_id, "hash": hash, "pictures": 0} for hash in hashes]
    insert_new(db, members, rows)


def release_contents(
    backend: Backend, db: Connection, collection_id: int, hashes: Collection[str]
) -> None:
    """Free those of the contents that none of the collection's pictures needs.

    A removed picture always needs its content's row, by which an edit of its file is recognised.
    """
    needed = select(pictures.c.hash).where(
        pictures.c.collection_id == collection_id,
        pictures.c.hash.in_(hashes),
        pictures.c.source_id.is_not(None) | pictures.c.removal_id.is_not(None),
    )
    kept = set(db.scalars(needed))
    drop_contents(backend, db, collection_id, set(hashes) - kept)
    _free_purged(backend, db, kept)
    free_stored_files(backend, db, kept)


def drop_contents(
    backend: Backend, db: Connection, collection_id: int, hashes: Collection[str]
) -> None:
    """End a collection's hold on contents, and free those that no other collection has."""
    in_collection = members.c.collection_id == collection_id
    db.execute(delete(members).where(in_collection, members.c.hash.in_(hashes)))
    orphans = set(hashes) - set(
        db.scalars(select(members.c.hash).where(members.c.hash.in_(hashes)))
    )
    db.execute(delete(contents).where(contents.c.hash.in_(orphans)))
    backend.thumbnails.delete(items.drop(db, orphans))
    _free_purged(backend, db, set(hashes) - orphans)
    free_stored_files(backend, db, hashes)


def free_stored_files(backend: Backend, db: Connection, hashes: Collection[str]) -> None:
    """Delete the stored files that no picture or hold refers to."""
    if hashes:
        locks.take(db, Lock.STORED_FILES)
        stored = select(pictures.c.hash).where(pictures.c.stored == true())
        waiting = select(holds.c.hash).where(holds.c.hash.in_(hashes))
        needed = db.scalars(stored.where(pictures.c.hash.in_(hashes)).union(waiting))
        backend.stored_files.delete(set(hashes) - set(needed))


def _free_purged(backend: Backend, db: Connection, hashes: Collection[str]) -> None:
    """Delete the thumbnails and features of contents that only purged pictures have."""
    retained = (
        select(pictures.c.hash)
        .outerjoin(removals, removals.c.id == pictures.c.removal_id)
        .where(pictures.c.hash.in_(hashes), pictures.c.source_id.is_not(None))
        .where(removals.c.retained.is_not(False))
    )
    is_removed = select(pictures.c.id).where(
        pictures.c.hash == members.c.hash,
        pictures.c.collection_id == members.c.collection_id,
        pictures.c.removal_id.is_not(None),
    )
    otherwise_held = select(members.c.hash).where(members.c.hash.in_(hashes), ~is_removed.exists())
    if purged := set(hashes) - set(db.scalars(retained.union(otherwise_held))):
        item_hashes = items.with_parts(db, purged)
        for chunk in in_chunks(item_hashes):
            db.execute(delete(features).where(features.c.hash.in_(chunk)))
        backend.thumbnails.delete(item_hashes)
        is_purged = pictures.c.hash.in_(purged), pictures.c.hidden == true()
        db.execute(update(pictures).where(*is_purged).values(words="", recognised=None))
        is_sequence = contents.c.hash.in_(purged), IS_SEQUENCE
        db.execute(update(contents).where(*is_sequence).values(text=None, sampling={}))


def _account(
    db: Connection,
    collection_id: int,
    came: Sequence[Any],
    left: Sequence[Any],
    *,
    are_all_new: bool = False,
) -> None:
    """Update the counters and the index logs for pictures that have come and left.

    Both lists hold anything with the attributes of `Annotated`.
    """
    if not came and not left:
        return
    change = Counter(each.hash for each in came)
    change.subtract(each.hash for each in left)
    before = held(db, collection_id, change)
    arrived = [hash for hash in change if hash not in before]
    departed = [hash for hash in before if before[hash] + change[hash] == 0]
    rows = [{"collection_id": collection_id, "hash": h, "pictures": n} for h, n in change.items()]
    insert_or_update(db, members, rows, adding="pictures")
    postings.update(db, collection_id, came, left)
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
