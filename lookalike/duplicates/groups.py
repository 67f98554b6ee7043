"""These functions show a collection's groups, and apply the owner's decisions.

They move no file.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from lookalike.duplicates import decisions, files, preferred_folder, trait_store
from lookalike.duplicates.companions import Companions
from lookalike.duplicates.comparison import Kind
from lookalike.duplicates.decisions import Choices
from lookalike.duplicates.files import SAME_VIEW, Member
from lookalike.duplicates.keepers import Kept, Planner, Spare
from lookalike.errors import ConflictError, InvalidInputError
from lookalike.library import lookup
from lookalike.library.lookup import Entry
from lookalike.library.tables import duplicates
from lookalike.spreadsheets import to_csv
from lookalike.storage.backend import Backend

DISMISSED = "dismissed"
_CHANGED = "That group has changed since it was shown. Look at it again."


@dataclass(frozen=True)
class Group:
    id: str
    """It changes whenever the group's pictures or its plan do, so nothing is decided unseen."""
    kind: str
    pictures: list[Entry]
    """Among copies, those to keep come first."""
    kept: Sequence[Kept] = ()
    spares: Sequence[Spare] = ()

    @property
    def is_exact(self) -> bool:
        return len({picture.hash for picture in self.pictures}) == 1

    @property
    def keeper(self) -> Entry | None:
        """Return the first of the files to keep."""
        return self.kept[0].picture if self.kept else None

    @property
    def reason(self) -> str:
        return self.kept[0].reason if self.kept else ""

    @property
    def is_accepted(self) -> bool:
        return bool(self.spares) and all(spare.is_accepted for spare in self.spares)

    @property
    def freed(self) -> int:
        """Return the bytes that its spares take."""
        return sum(spare.freed for spare in self.spares)

    def to_rows(self) -> list[dict[str, object]]:
        """Return a row for each picture. Only a group of copies has an `action` for it."""
        plans: dict[int, dict[str, object]] = {
            each.picture.id: {"action": "keep", "reason": each.reason} for each in self.kept
        }
        for spare in self.spares:
            plans[spare.picture.id] = {"action": "spare", "keeper": spare.keeper.id}
            plans[spare.picture.id] |= {"accepted": spare.is_accepted, "freed": spare.freed}
        blank = {"group": self.id, "group_kind": str(self.kind), "action": None, "reason": None}
        shared: dict[str, object] = {**blank, "keeper": None, "accepted": False, "freed": 0}
        return [
            shared | plans.get(each.id, {}) | row
            for each in self.pictures
            for row in each.to_rows(reserved=shared)
        ]


def count(db: Connection, collection_id: int, kinds: Collection[str]) -> int:
    wanted = duplicates.c.collection_id == collection_id, duplicates.c.kind.in_(kinds)
    return db.scalar(select(func.count(duplicates.c.number.distinct())).where(*wanted)) or 0


def freed(db: Connection, collection_id: int) -> int:
    """Return the bytes that all spares took when their groups were last planned."""
    query = select(func.sum(duplicates.c.freed)).where(duplicates.c.collection_id == collection_id)
    return int(db.scalar(query) or 0)


def listed(
    backend: Backend,
    db: Connection,
    collection_id: int,
    kinds: Collection[str],
    offset: int = 0,
    limit: int | None = None,
) -> list[Group]:
    """Return some groups of these kinds, without any that have since shrunk to one picture."""
    wanted = duplicates.c.collection_id == collection_id, duplicates.c.kind.in_(kinds)
    numbers = select(duplicates.c.number).distinct().where(*wanted).order_by("number")
    return _where(
        backend, db, collection_id, duplicates.c.number.in_(numbers.offset(offset).limit(limit))
    )


def dismissed(db: Connection, collection_id: int, offset: int, limit: int | None) -> list[Group]:
    found = decisions.dismissed(db, collection_id, offset, limit)
    entries = lookup.by_ids(db, (each for ids in found.values() for each in ids))
    return [
        Group(key, DISMISSED, [entries[each] for each in ids if each in entries])
        for key, ids in found.items()
    ]


def holding(
    backend: Backend,
    db: Connection,
    collection_id: int,
    hash: str,
    companions: Companions | None = None,
) -> Group | None:
    """Return the group of copies that has this content, as its files are now."""
    is_its = _is_group_of(collection_id, Kind.COPIES, hash)
    return next(iter(_where(backend, db, collection_id, is_its, companions)), None)


def get(backend: Backend, db: Connection, collection_id: int, group_id: str) -> Group:
    """Return the group with this id, which starts with the hash of one of its contents."""
    start = group_id.partition("-")[0]
    has_start = duplicates.c.kind.in_(Kind), duplicates.c.hash.between(start, f"{start}g")
    numbers = select(duplicates.c.number).filter_by(collection_id=collection_id).where(*has_start)
    found = (
        _where(backend, db, collection_id, duplicates.c.number.in_(numbers))
        if start.isalnum() and len(start) > 8
        else []
    )
    if group := next((each for each in found if each.id == group_id), None):
        return group
    raise ConflictError(_CHANGED)


def choose_keeper(backend: Backend, db: Connection, group: Group, picture_id: int) -> None:
    if picture_id not in [each.id for each in _of_copies(group).pictures]:
        raise InvalidInputError(f"Picture {picture_id} is not in that group.")
    decisions.choose_keeper(db, group.pictures, picture_id)
    collection_id, hash = group.pictures[0].collection_id, group.pictures[0].hash
    changed = holding(backend, db, collection_id, hash)
    # It keeps its number until the next search, so that it doesn't leave the page.
    first_row = update(duplicates).where(
        duplicates.c.collection_id == collection_id,
        _is_group_of(collection_id, Kind.COPIES, hash),
        duplicates.c.place == 0,
    )
    db.execute(first_row.values(freed=changed.freed if changed else 0))


def accept(db: Connection, group: Group, *, is_accepted: bool) -> None:
    pairs = [(each.picture.id, each.keeper.id) for each in _of_copies(group).spares if is_accepted]
    decisions.accept(db, [each.id for each in group.pictures], pairs)


def dismiss(db: Connection, group: Group) -> None:
    collection_id, hash = group.pictures[0].collection_id, group.pictures[0].hash
    decisions.dismiss(db, group.id, group.pictures)
    if group.kind == Kind.COPIES:
        accept(db, group, is_accepted=False)
    is_its = _is_group_of(collection_id, group.kind, hash)
    db.execute(delete(duplicates).where(duplicates.c.collection_id == collection_id, is_its))


def plan_csv(groups: Iterable[Group]) -> str:
    def cells(entry: Entry) -> tuple[object, ...]:
        return entry.id, entry.full_path, entry.source, entry.width, entry.height, entry.size

    def extent(entry: Entry) -> tuple[object, ...]:
        sound = ("yes" if entry.has_sound else "no") if entry.kind == "video" else ""
        return entry.duration or "", sound, entry.pages or ""

    columns = ["group", "accepted", "action", "id", "path", "source"]
    columns += ["width", "height", "bytes", "reason", "keeper", "freed"]
    columns += ["seconds", "sound", "pages"]
    rows: list[Sequence[object]] = [columns]
    for number, group in enumerate(groups, 1):
        start = number, "yes" if group.is_accepted else "no"
        rows += [
            (*start, "keep", *cells(each.picture), each.reason, "", 0, *extent(each.picture))
            for each in group.kept
        ]
        for spare in group.spares:
            start = number, "yes" if spare.is_accepted else "no"
            plan = "", spare.keeper.id, spare.freed
            rows.append((*start, "spare", *cells(spare.picture), *plan, *extent(spare.picture)))
    return to_csv(rows)


def assemble(
    backend: Backend,
    db: Connection,
    collection_id: int,
    stored: Sequence[tuple[str, Sequence[Member]]],
    companions: Companions,
) -> list[Group | None]:
    """Make a group of each kind and its members, from their files as they are now.

    None stands for a group that has shrunk to one picture.
    """
    hashes = [member.hash for _, members in stored for member in members]
    copies, traits = lookup.copies(db, collection_id, hashes), trait_store.stored(db, hashes)
    choices = Choices.among(db, (each.id for entries in copies.values() for each in entries))
    preferred = preferred_folder.get(db, collection_id)

    def unplanned(kind: str, members: Sequence[Member]) -> Group | None:
        count = 1 if kind == Kind.SIMILAR else None
        named = [sorted(copies.get(each.hash, []), key=_preference)[:count] for each in members]
        entries = files.present(backend, [entry for same in named for entry in same])
        entries.sort(key=attrgetter("path"))
        return Group(_id_of(kind, entries, []), kind, entries) if len(entries) > 1 else None

    def planned(members: Sequence[Member]) -> Group | None:
        entries = [entry for each in members for entry in copies.get(each.hash, [])]
        by_hash = {each.hash: each for each in members}
        found = files.examine(backend, db, entries, by_hash, traits, companions)
        if len(found) < 2:
            return None
        kept, spares = Planner(found, choices, preferred).plan()
        is_whole = any((each.member.view or 1) > SAME_VIEW for each in found)
        if not is_whole and len({each.member.framing for each in found}) == len(found):
            return None  # Crops of a picture that has gone aren't copies of one another.
        pictures = [each.picture for each in kept] + [each.picture for each in spares]
        return Group(_id_of(Kind.COPIES, pictures, spares), Kind.COPIES, pictures, kept, spares)

    return [
        planned(members) if kind == Kind.COPIES else unplanned(kind, members)
        for kind, members in stored
    ]


def _of_copies(group: Group) -> Group:
    if group.kind != Kind.COPIES:
        raise ConflictError("Only a group of confirmed copies has a keeper.")
    return group


def _is_group_of(collection_id: int, kind: str, hash: str) -> Any:
    same = duplicates.alias()
    numbers = select(same.c.number).where(
        same.c.collection_id == collection_id, same.c.kind == kind, same.c.hash == hash
    )
    return duplicates.c.number.in_(numbers)


def _where(
    backend: Backend,
    db: Connection,
    collection_id: int,
    condition: Any,
    companions: Companions | None = None,
) -> list[Group]:
    query = select(*duplicates.c["number", "kind", *Member._fields])
    query = query.where(duplicates.c.collection_id == collection_id, condition)
    rows = db.execute(query.order_by("number", duplicates.c.place, "hash")).all()
    stored = [
        (kind, [Member(*row[2:]) for row in members])
        for (_, kind), members in groupby(rows, attrgetter("number", "kind"))
    ]
    found = assemble(backend, db, collection_id, stored, companions or Companions())
    return [group for group in found if group]


def _preference(entry: Entry) -> tuple[bool, bool, int]:
    """Return a sort key for identical files: online first, then not stored, then short names."""
    return entry.offline, entry.stored, len(entry.name)


def _id_of(kind: str, entries: Sequence[Entry], spares: Sequence[Spare]) -> str:
    pairs = sorted((each.picture.id, each.keeper.id) for each in spares)
    named = [str(kind), sorted((each.id, each.hash) for each in entries), pairs]
    digest = hashlib.sha256(str(named).encode()).hexdigest()
    return f"{min(each.hash for each in entries)[:16]}-{digest[:16]}"
