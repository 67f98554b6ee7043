"""This module moves a collection's accepted spares into a folder, and puts them back."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from lookalike.duplicates import grouping, groups, journal, transfer
from lookalike.duplicates.companions import Companions
from lookalike.duplicates.comparison import Kind
from lookalike.duplicates.groups import Group
from lookalike.duplicates.journal import Move
from lookalike.duplicates.keepers import Spare
from lookalike.duplicates.tables import compared
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.library import inheritance, lookup, membership, picture_files, sources
from lookalike.library.lookup import Entry
from lookalike.library.sources import SourceKind
from lookalike.library.tables import acceptances, duplicates, pictures
from lookalike.library.tables import sources as sources_table
from lookalike.storage.backend import Backend
from lookalike.storage.columns import is_id
from lookalike.storage.database import in_chunks
from lookalike.storage.directory_lock import DirectoryLock
from lookalike.storage.names import to_file_name, to_text

_MOVES_PER_LISTING = 50
"""Listing a large folder for each of its spares would take longer than moving them."""


class Left(NamedTuple):
    path: str
    reason: str


@dataclass
class Moved:
    """This is the result of moving spares, or of putting them back."""

    paths: list[str] = field(default_factory=list)
    """The paths that the files have, or had, in their sources."""
    size: int = 0
    """Of those files, in bytes."""
    left: list[Left] = field(default_factory=list)
    uploads: int = 0
    """How many accepted spares are Lookalike's own copies, which are never moved."""


@contextmanager
def sole_mover(backend: Backend) -> Iterator[None]:
    """Keep other moves out, since each might otherwise take the other's keeper."""
    (folder := backend.settings.data_dir / "moving").mkdir(exist_ok=True)
    try:
        lock = DirectoryLock(folder, sole=True)
    except ConflictError:
        raise ConflictError("Spares are being moved already. Wait until that has ended.") from None
    try:
        yield
    finally:
        lock.close()


class Mover:
    """A Mover moves the accepted spares of one collection into one folder."""

    def __init__(self, backend: Backend, collection_id: int, folder: Path) -> None:
        self._backend, self._collection_id, self._folder = backend, collection_id, folder
        with backend.reading() as db:
            is_folder = sources_table.c.kind == SourceKind.FOLDER.value
            locations = db.scalars(select(sources_table.c.location).where(is_folder)).all()
            self._subfolders = _subfolders(sources.of_collection(db, collection_id))
        self._forbidden = [
            Path(os.path.realpath(each))
            for each in (str(backend.settings.data_dir), *map(to_file_name, locations))
        ]
        self._refuse_if_forbidden(folder)
        if folder.exists() and not folder.is_dir():
            raise InvalidInputError(f"{to_text(folder)} is not a folder.")
        self._journalled = set(journal.read(folder))

    def run(self) -> Moved:
        self._record_interrupted_moves()
        with self._backend.reading() as db:
            if not grouping.is_current(db, self._collection_id):
                raise ConflictError(
                    "The groups are out of date, so nothing was moved. "
                    "Look for duplicates again, and check the plan."
                )
            accepted = _accepted_spares(db, self._collection_id)
        moved = Moved(uploads=sum(each.stored for each in accepted))
        for chunk in in_chunks((each for each in accepted if not each.stored), _MOVES_PER_LISTING):
            companions, plans = Companions(thorough=True), dict[str, Group]()
            for entry in chunk:
                try:
                    self._move(self._as_planned(entry, companions, plans))
                except (OSError, ConflictError, InvalidInputError) as error:
                    moved.left.append(Left(entry.full_path, _reason(error)))
                else:
                    moved.paths.append(entry.full_path)
                    moved.size += entry.size
        return moved

    def _record_interrupted_moves(self) -> None:
        """Hide the pictures whose files an earlier run moved just before it was killed."""
        with self._backend.reading() as db:
            entries = lookup.by_ids(db, (each.picture_id for each in self._journalled))
        for move in self._journalled:
            entry, destination = entries.get(move.picture_id), self._folder / move.destination
            if entry and entry.collection_id == self._collection_id and entry.hash == move.hash:
                transfer.discard_draft(destination, move.hash)
                has_left = not (entry.offline or os.path.lexists(self._path(entry)))
                if has_left and transfer.has_content(destination, move.hash):
                    self._mark_gone(entry)

    def _as_planned(self, entry: Entry, companions: Companions, plans: dict[str, Group]) -> Spare:
        """Return the spare as a fresh plan has it, or raise why it must stay.

        `plans` holds, by content, the groups that were planned for the last few moves.
        """
        with self._backend.reading() as db:
            group = plans.get(entry.hash) or groups.holding(
                self._backend, db, self._collection_id, entry.hash, companions
            )
            if group and len(group.spares) > _MOVES_PER_LISTING:
                plans |= {each.hash: group for each in group.pictures}
            for kept in group.kept if group else ():
                if kept.picture.id == entry.id:
                    raise ConflictError(f"It is no longer a spare. {kept.reason}")
            spares = group.spares if group else ()
            spare = next((each for each in spares if each.picture == entry), None)
            if not spare:
                raise ConflictError("It or its keeper has changed, or has gone.")
            if not spare.is_accepted:
                raise ConflictError("Its keeper is no longer the one that was accepted.")
            hashes = {entry.hash, spare.keeper.hash}
            query = select(compared.c.hash).where(
                compared.c.collection_id == self._collection_id, compared.c.hash.in_(hashes)
            )
            if len(hashes) > 1 and set(db.scalars(query)) != hashes:
                raise ConflictError("It needs to be compared with its keeper again.")
        return spare

    def _move(self, spare: Spare) -> None:
        entry, origin, keeper = spare.picture, self._path(spare.picture), self._path(spare.keeper)
        if not transfer.has_content(keeper.resolve(), spare.keeper.hash):
            raise ConflictError("Its keeper has changed.")
        if not transfer.has_content(origin, entry.hash):
            raise ConflictError("It has changed.")
        if transfer.is_same_name(origin, keeper):
            raise ConflictError("It is the very same file as its keeper.")
        path, root = to_file_name(entry.path), to_file_name(entry.location or "")
        within = self._subfolders[entry.source_id] + path
        move = Move(entry.id, entry.hash, root, path, str(_mount_of(origin)), within)
        self._refuse_if_forbidden((destination := self._folder / within).parent)
        if move not in self._journalled:
            if os.path.lexists(destination):
                raise ConflictError("Another file is in its way.")
            journal.append(self._folder, move)
            self._journalled.add(move)
        with self._backend.writing() as db:
            inheritance.pass_on(db, {entry.id: spare.keeper.id})
        transfer.move(origin, destination, entry.hash)
        if not keeper.exists():  # One share that is mounted twice looks like two drives.
            transfer.move(destination, origin, entry.hash)
            raise ConflictError("Its keeper went with it, so it was put back.")
        self._mark_gone(entry)

    def _mark_gone(self, entry: Entry) -> None:
        with self._backend.writing() as db:
            membership.mark_gone(db, self._collection_id, [entry.id])

    def _path(self, entry: Entry) -> Path:
        return picture_files.path_of(self._backend, entry)

    def _refuse_if_forbidden(self, folder: Path) -> None:
        real = Path(os.path.realpath(folder))
        existing = [each for each in (real, *real.parents) if each.exists()]
        for other in self._forbidden:
            is_alias = os.path.isdir(other) and any(map(other.samefile, existing))  # noqa: PTH112  (never raises)
            if is_alias or real.is_relative_to(other):
                raise InvalidInputError(
                    f"{to_text(folder)} lies in {to_text(other)}, which Lookalike uses. "
                    "Choose a folder outside every source and the data directory."
                )


class Restorer:
    """A Restorer puts the spares in a folder back where they came from."""

    def __init__(self, backend: Backend, folder: Path) -> None:
        if not (folder / journal.NAME).is_file():
            raise NotFoundError(f"{to_text(folder)} holds no spares that Lookalike has moved.")
        self._backend, self._folder = backend, folder
        self._moves, self._unfinished = journal.read(folder), list[Move]()
        self.source_ids: set[int] = set()
        """The sources that need a rescan after `run`."""

    def run(self) -> Moved:
        moved = Moved()
        for move in reversed(self._moves):
            source = self._source_of(move)
            root = source.root if source else Path(move.root)
            try:
                if self._put_back(move, root):
                    moved.paths.append(to_text(root / move.path))
                    moved.size += (root / move.path).stat().st_size
            except (OSError, ConflictError) as error:
                moved.left.append(Left(to_text(self._folder / move.destination), _reason(error)))
                self._unfinished.insert(0, move)
            else:
                self.source_ids |= {source.id} if source else set()
        return moved

    def close_journal(self) -> None:
        """Forget the moves that were undone, and remove the folders that they leave empty."""
        for move in self._moves:
            for parent in Path(move.destination).parents[:-1]:
                with suppress(OSError):
                    (self._folder / parent).rmdir()
        journal.replace(self._folder, self._unfinished)

    def _put_back(self, move: Move, root: Path) -> bool:
        """Return whether the file was moved now, and not back already."""
        spare, origin = self._folder / move.destination, root / move.path
        if not root.is_dir() or (root == Path(move.root) and not os.path.ismount(move.mount)):
            raise ConflictError(f"{to_text(root)} is offline.")
        transfer.discard_draft(spare, move.hash)
        transfer.discard_draft(origin, move.hash)
        if not os.path.lexists(spare):
            if transfer.has_content(origin, move.hash):
                return False
            raise ConflictError("It is no longer in this folder.")
        transfer.move(spare, origin, move.hash)
        return True

    def _source_of(self, move: Move) -> sources.Source | None:
        """Return the picture's source, which may have been pointed at a new place since."""
        query = select(pictures.c.source_id).where(
            pictures.c.id == (move.picture_id if is_id(move.picture_id) else 0),
            pictures.c.hash == move.hash,
            pictures.c.path == to_text(move.path),
        )
        with self._backend.reading() as db, suppress(NotFoundError):
            if source_id := db.scalar(query):
                source = sources.get(db, source_id)
                return source if source.kind == SourceKind.FOLDER else None
            return next(iter(sources.at_location(db, to_text(move.root))), None)
        return None


def _accepted_spares(db: Connection, collection_id: int) -> list[Entry]:
    """Return the pictures that were accepted as spares, and still share a group with the keeper."""
    query = select(*duplicates.c["hash", "number"]).where(
        duplicates.c.collection_id == collection_id, duplicates.c.kind == Kind.COPIES
    )
    numbers: dict[str, int] = dict(db.execute(query).all())
    agreed = select(acceptances).join(pictures, pictures.c.id == acceptances.c.picture_id)
    # A keeper inherits the acceptance of an identical spare that has gone.
    agreed = agreed.where(acceptances.c.picture_id != acceptances.c.keeper_id)
    pairs = db.execute(agreed.where(lookup.present_in(collection_id))).all()
    entries = lookup.by_ids(db, {each for pair in pairs for each in pair})
    groups_of = {id: numbers[each.hash] for id, each in entries.items() if each.hash in numbers}
    ids = {spare for spare, keeper in pairs if groups_of.get(spare, -1) == groups_of.get(keeper)}
    return [entries[each] for each in sorted(ids, key=lambda each: (groups_of[each], each))]


def _subfolders(all_sources: Sequence[sources.Source]) -> dict[int, str]:
    """Name a folder for each source, by its id, if there are several."""
    if len(all_sources) == 1:
        return {all_sources[0].id: ""}
    names = {each.id: each.root.name for each in all_sources if each.kind == SourceKind.FOLDER}
    counts = Counter(name.casefold() for name in names.values())
    return {
        id: f"{name}/" if name and counts[name.casefold()] == 1 else f"{name} ({id})/".lstrip()
        for id, name in names.items()
    }


def _mount_of(path: Path) -> Path:
    return next(each for each in path.resolve().parents if os.path.ismount(each))


def _reason(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
