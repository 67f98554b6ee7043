"""These functions examine the files of a group of copies, as they are on disk now."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from lookalike.duplicates.companions import Companion, Companions
from lookalike.library import picture_files
from lookalike.library.disk import folders
from lookalike.library.lookup import Entry
from lookalike.library.tables import IS_SEQUENCE, contents, pictures
from lookalike.media.traits import Traits
from lookalike.storage.backend import Backend
from lookalike.storage.names import to_file_name, to_text

SAME_VIEW = 0.985


class Member(NamedTuple):
    """A Member is a content of a group, measured against the group's centre."""

    hash: str
    view: float | None = None
    """How much of the scene it shows, if the centre shows 1. None if it wasn't measured."""
    density: float = 1
    """How many pixels it has for a part of the scene, if the centre has 1."""
    framing: int = 0
    """Members with the same number show the same part of the scene. The centre has 0."""
    look: int = 0
    """Members with the same number have the same brightness, contrast and colours."""


@dataclass(frozen=True, eq=False)
class File:
    entry: Entry
    member: Member
    traits: Traits | None
    companions: Sequence[Companion] = ()
    is_readable: bool = True
    is_link: bool = False
    """It is a symbolic link, or lies in a linked folder."""
    is_link_target: bool = False
    freed: int = 0
    """The bytes that its removal would free."""


def is_same_view(view: float) -> bool:
    """Return whether a content shows about as much of the scene as the one it is measured by."""
    return SAME_VIEW < view < 1 / SAME_VIEW


def present(backend: Backend, entries: Sequence[Entry]) -> list[Entry]:
    """Leave out files that have gone or changed since the last scan, and second names of a file."""
    files: dict[object, Entry] = {}
    for entry in entries:
        path = picture_files.path_of(backend, entry)
        if entry.stored or entry.offline:
            files[entry.id] = entry
        elif _is_as_imported(entry, path) and (
            (real := path.resolve()) not in files or real == path
        ):
            files[real] = entry
    return list(files.values())


def examine(
    backend: Backend,
    db: Connection,
    entries: Sequence[Entry],
    members: Mapping[str, Member],
    traits: Mapping[str, Traits],
    companions: Companions,
) -> list[File]:
    """Look at each of the entries' files that is present."""
    paths = {entry.id: picture_files.path_of(backend, entry) for entry in entries}
    targets = {os.path.realpath(path) for path in paths.values() if os.path.islink(path)}  # noqa: PTH114  (never raises)
    files = []
    for entry in present(backend, entries):
        known, path = (entry, members[entry.hash], traits.get(entry.hash)), paths[entry.id]
        if entry.stored or entry.offline:
            files.append(File(*known, is_readable=path.is_file() if entry.stored else False))
            continue
        try:
            real, root = path.resolve(), Path(to_file_name(entry.location or ""))
            file = File(
                *known,
                _without_sequences(db, entry, companions.of(path)),
                is_readable=os.access(path, os.R_OK),
                is_link=real != root.resolve() / to_file_name(entry.path),
                is_link_target=str(real) in targets,
                freed=entry.size if path.stat().st_nlink <= 1 else 0,
            )
        except OSError:
            file = File(*known, is_readable=False)
        files.append(file)
    return files


def _without_sequences(db: Connection, entry: Entry, found: list[Companion]) -> list[Companion]:
    """Leave out the videos and documents that are pictures of the collection in their own right."""
    if not found:
        return found
    folder = entry.path.removesuffix(entry.name)
    by_path = {folder + to_text(each.path.name): each for each in found}
    query = select(pictures.c.path).join(contents, contents.c.hash == pictures.c.hash)
    query = query.where(pictures.c.source_id == entry.source_id, pictures.c.path.in_(by_path))
    separate = set(db.scalars(query.where(~pictures.c.hidden, IS_SEQUENCE)))
    return [each for path, each in by_path.items() if path not in separate]


def _is_as_imported(entry: Entry, path: Path) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False
    return (status.st_size, folders.modified(status)) == (entry.size, entry.modified)
