"""A collection's groups as the owner sees them, and their decisions. No file is ever deleted."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, func, select

from lookalike.catalog import Catalog, lookup, originals
from lookalike.catalog.lookup import Entry
from lookalike.catalog.schema import duplicates
from lookalike.duplicates import decisions
from lookalike.duplicates.comparison import Kind
from lookalike.duplicates.decisions import Choices
from lookalike.errors import ConflictError, InvalidInputError
from lookalike.importing import folders
from lookalike.spreadsheets import to_csv

_CHANGED = "That group has changed since it was shown. Look at it again."


@dataclass(frozen=True)
class Group:
    id: str
    """It changes whenever the group's pictures or its keeper do, so nothing is decided unseen."""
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
    decisions.choose_keeper(db, group.pictures, picture_id)


def accept(db: Connection, group: Group, *, is_accepted: bool) -> None:
    keeper, *spares = ids = [each.id for each in _of_copies(group).pictures]
    decisions.accept(db, ids, [(each, keeper) for each in spares if is_accepted])


def dismiss(db: Connection, group: Group) -> None:
    collection_id, hashes = group.pictures[0].collection_id, {each.hash for each in group.pictures}
    decisions.dismiss(db, group.id, (each.id for each in group.pictures))
    own = duplicates.c.collection_id == collection_id, duplicates.c.kind == group.kind
    numbers = select(duplicates.c.number).where(*own, duplicates.c.hash == min(hashes))
    db.execute(delete(duplicates).where(*own, duplicates.c.number.in_(numbers)))


def plan_csv(groups: Iterable[Group]) -> str:
    columns = ["group", "accepted", "action", "id", "path", "source"]
    columns += ["width", "height", "bytes", "reason"]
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
    choices = Choices.among(db, (each.id for entries in copies.values() for each in entries))
    agreed = {keeper for _, keeper in choices.accepted}
    groups = []
    for (_, kind), members in groupby(rows, attrgetter("number", "kind")):
        reasons = {row.hash: row.reason for row in members}
        count = 1 if kind == Kind.SIMILAR else None
        files = [
            each
            for hash in reasons
            for each in sorted(copies.get(hash, []), key=partial(_preference, agreed))[:count]
        ]
        if len(entries := _distinct_files(catalog, files)) > 1:
            group = _group(kind, entries, reasons[entries[0].hash], choices)
            # Crops of a picture that has gone aren't copies of one another.
            groups += [group] if group.reason or not group.keeper or group.is_exact else []
    return groups


def _preference(agreed: set[int], entry: Entry) -> tuple[bool, bool, bool, int]:
    """Among identical files: an accepted keeper, then the user's own, and no "Copy of"."""
    return entry.id not in agreed, entry.offline, entry.stored, len(entry.name)


def _group(kind: str, entries: Sequence[Entry], reason: str, choices: Choices) -> Group:
    pictures = sorted(entries, key=lambda each: choices.chosen.get(each.id, 2))
    named = [kind, pictures[0].id, sorted((each.id, each.hash) for each in entries)]
    digest = hashlib.sha256(str(named).encode()).hexdigest()
    group_id = f"{min(each.hash for each in entries)[:16]}-{digest[:16]}"
    if kind != Kind.COPIES:
        return Group(group_id, kind, sorted(entries, key=attrgetter("path")), "", False)
    reason = reason if pictures[0] is entries[0] or not reason else "You chose it."
    is_accepted = all((each.id, pictures[0].id) in choices.accepted for each in pictures[1:])
    return Group(group_id, kind, pictures, reason, is_accepted)


def _distinct_files(catalog: Catalog, entries: list[Entry]) -> list[Entry]:
    """A file that has gone, changed or become a link since the last scan is no copy."""
    files: dict[object, Entry] = {}
    for entry in entries:
        path = originals.path_of(catalog, entry)
        if entry.stored or entry.offline:
            files[entry.id] = entry
        elif _is_as_imported(entry, path) and (
            (real := path.resolve()) not in files or real == path
        ):
            files[real] = entry
    return list(files.values())


def _is_as_imported(entry: Entry, path: Path) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False
    return (status.st_size, folders.modified(status)) == (entry.size, entry.modified)
