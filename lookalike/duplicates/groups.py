"""A collection's groups as the owner sees them, and their decisions. No file is ever deleted."""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from lookalike.catalog import Catalog, lookup, originals
from lookalike.catalog.database import in_chunks, insert_new
from lookalike.catalog.lookup import Entry
from lookalike.catalog.schema import duplicates
from lookalike.duplicates.comparison import Kind
from lookalike.duplicates.tables import acceptances, dismissals, keepers
from lookalike.errors import ConflictError, InvalidInputError
from lookalike.spreadsheets import to_csv

_CHANGED = "That group has changed since it was shown. Look at it again."


@dataclass(frozen=True)
class Group:
    id: str
    """It changes whenever the group's pictures do, so nothing is decided unseen."""
    kind: str
    pictures: list[Entry]
    """Among copies, the one to keep comes first."""
    reason: str
    is_accepted: bool

    @property
    def is_exact(self) -> bool:
        return len({picture.hash for picture in self.pictures}) == 1

    @property
    def keeper(self) -> Entry | None:
        return self.pictures[0] if self.kind == Kind.COPIES else None


def count(db: Connection, collection_id: int, kinds: Collection[str]) -> int:
    own = duplicates.c.collection_id == collection_id, duplicates.c.kind.in_(kinds)
    return db.scalar(select(func.count(duplicates.c.number.distinct())).where(*own)) or 0


def listed(
    catalog: Catalog,
    db: Connection,
    collection_id: int,
    kinds: Collection[str],
    offset: int = 0,
    limit: int | None = None,
) -> list[Group]:
    """Groups that have since shrunk to one picture are left out."""
    own = duplicates.c.collection_id == collection_id, duplicates.c.kind.in_(kinds)
    numbers = select(duplicates.c.number).distinct().where(*own).order_by("number")
    return _where(
        catalog, db, collection_id, duplicates.c.number.in_(numbers.offset(offset).limit(limit))
    )


def get(catalog: Catalog, db: Connection, collection_id: int, group_id: str) -> Group:
    """An id starts with the hash of one of its contents."""
    start = group_id.partition("-")[0]
    own = duplicates.c.collection_id == collection_id, duplicates.c.kind.in_(Kind)
    numbers = select(duplicates.c.number).where(*own, duplicates.c.hash.between(start, f"{start}g"))
    found = (
        _where(catalog, db, collection_id, duplicates.c.number.in_(numbers))
        if start.isalnum() and len(start) > 8
        else []
    )
    if group := next((each for each in found if each.id == group_id), None):
        return group
    raise ConflictError(_CHANGED)


def choose_keeper(db: Connection, group: Group, picture_id: int) -> None:
    ids = [each.id for each in _of_copies(group).pictures]
    if picture_id not in ids:
        raise InvalidInputError(f"Picture {picture_id} is not in that group.")
    for chunk in in_chunks(ids):
        db.execute(delete(keepers).where(keepers.c.picture_id.in_(chunk)))
    db.execute(insert(keepers), {"picture_id": picture_id})


def accept(db: Connection, group: Group, *, is_accepted: bool) -> None:
    own = {"collection_id": _of_copies(group).pictures[0].collection_id, "key": group.id}
    if is_accepted:
        insert_new(db, acceptances, [own])
        choose_keeper(
            db, group, group.pictures[0].id
        )  # So that no later suggestion alters the plan.
    else:
        db.execute(delete(acceptances).filter_by(**own))


def dismiss(db: Connection, group: Group) -> None:
    collection_id, hashes = group.pictures[0].collection_id, {each.hash for each in group.pictures}
    rows = [{"collection_id": collection_id, "key": group.id, "hash": hash} for hash in hashes]
    insert_new(db, dismissals, rows)
    own = duplicates.c.collection_id == collection_id, duplicates.c.kind == group.kind
    numbers = select(duplicates.c.number).where(*own, duplicates.c.hash == min(hashes))
    db.execute(delete(duplicates).where(*own, duplicates.c.number.in_(numbers)))


def plan_csv(groups: Iterable[Group]) -> str:
    columns = (
        "group",
        "accepted",
        "action",
        "id",
        "path",
        "source",
        "width",
        "height",
        "bytes",
        "reason",
    )
    rows = (
        (
            number,
            "yes" if group.is_accepted else "no",
            "spare" if place else "keep",
            *(each.id, each.full_path, each.source, each.width, each.height, each.size),
            "" if place else group.reason,
        )
        for number, group in enumerate(groups, 1)
        for place, each in enumerate(group.pictures)
    )
    return to_csv([columns, *rows])


def _of_copies(group: Group) -> Group:
    if group.kind != Kind.COPIES:
        raise ConflictError("Only a group of confirmed copies has a keeper.")
    return group


def _where(catalog: Catalog, db: Connection, collection_id: int, condition: Any) -> list[Group]:
    query = select(duplicates).where(duplicates.c.collection_id == collection_id, condition)
    rows = db.execute(query.order_by("number", "place", "hash")).all()
    copies = lookup.copies(db, collection_id, (row.hash for row in rows))
    ids = in_chunks(each.id for entries in copies.values() for each in entries)
    chosen = {
        each
        for chunk in ids
        for each in db.scalars(select(keepers).where(keepers.c.picture_id.in_(chunk)))
    }
    own = acceptances.c.collection_id == collection_id
    accepted = set(db.scalars(select(acceptances.c.key).where(own)))
    groups = []
    for _, members in groupby(rows, attrgetter("number")):
        first, *others = members
        files = [_distinct_files(catalog, copies.get(row.hash, [])) for row in (first, *others)]
        entries = [
            each for own in files for each in (own[:1] if first.kind == Kind.SIMILAR else own)
        ]
        if len(entries) > 1:
            groups.append(_group(first, entries, chosen, accepted))
    return groups


def _group(first: Any, entries: Sequence[Entry], chosen: set[int], accepted: set[str]) -> Group:
    members = ",".join(sorted(f"{each.id}:{each.hash}" for each in entries))
    digest = hashlib.sha256(f"{first.kind}:{members}".encode()).hexdigest()
    group_id = f"{min(each.hash for each in entries)[:16]}-{digest[:16]}"
    if first.kind != Kind.COPIES:
        return Group(group_id, first.kind, sorted(entries, key=attrgetter("path")), "", False)
    pictures = sorted(entries, key=lambda each: each.id not in chosen)
    reason = first.reason if pictures[0].hash == first.hash else "It is the best that is left."
    reason = reason if pictures[0] is entries[0] else "You chose it."
    return Group(group_id, first.kind, pictures, reason, group_id in accepted)


def _distinct_files(catalog: Catalog, copies: list[Entry]) -> list[Entry]:
    """A file that has moved, or become a link, since the last scan must not pass for a spare."""
    files: dict[object, Entry] = {}
    for entry in sorted(copies, key=lambda each: (each.offline, len(each.name))):
        path = originals.path_of(catalog, entry)
        if entry.stored or entry.offline:
            files[entry.id] = entry
        elif os.access(path, os.F_OK) and ((real := path.resolve()) not in files or real == path):
            files[real] = entry
    return list(files.values())
