"""This module tells a drive that is away from files that were deleted.

Each scan notes every folder's inode and mount point. Files that can't be found are offline if a
folder above them has lost its mount, or has given way to another folder with no pictures in it,
as a mount point does. They are gone if their folder was deleted, or is the same one but emptied.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, delete, select

from lookalike.errors import OfflineError
from lookalike.library import tables
from lookalike.library.disk import folders
from lookalike.library.disk.source_files import MAX_PATH_BYTES
from lookalike.library.lookup import in_folder
from lookalike.library.sources import Source
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, insert_or_update
from lookalike.storage.names import to_file_name, to_text

_SAMPLE = 200


class Place(NamedTuple):
    inode: str
    mount: str


class Places(dict[str, Place]):
    """This dictionary has each folder's place, by its path with a final slash; "" is the root."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._mounts: dict[int, str] = {}

    def note(self, folder: str, status: os.stat_result) -> None:
        if status.st_dev not in self._mounts:
            real = Path(os.path.realpath(self._root / to_file_name(folder)))
            mount = next(filter(os.path.ismount, [real, *real.parents]), real.anchor)
            self._mounts[status.st_dev] = to_text(mount)
        if len(folder.encode()) <= MAX_PATH_BYTES:
            self[folder] = Place(str(status.st_ino), self._mounts[status.st_dev])


def recorded(db: Connection, source_id: int) -> dict[str, Place]:
    rows = db.execute(select(tables.folders).where(tables.folders.c.source_id == source_id))
    return {row.path: Place(row.inode, row.mount) for row in rows}


def record(db: Connection, source_id: int, places: Mapping[str, Place | None]) -> None:
    """Store folders' places, by path. None deletes that folder's row."""
    table = tables.folders
    for paths in in_chunks(path for path in places if places[path] is None):
        db.execute(delete(table).where(table.c.source_id == source_id, table.c.path.in_(paths)))
    rows = [
        {"source_id": source_id, "path": path, **place._asdict()}
        for path, place in places.items()
        if place
    ]
    insert_or_update(db, table, rows)


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders above a path, from the root down."""
    yield ""
    yield from (path[: at + 1] for at, char in enumerate(path) if char == "/" and at)


def pictures_under(source_id: int, folder: str) -> ColumnElement[bool]:
    table = tables.pictures
    return and_(table.c.source_id == source_id, ~table.c.hidden, in_folder(folder))


def sample(db: Connection, source_id: int, folder: str = "") -> list[Any]:
    """Return the path, size and time of some pictures from all over a folder."""
    query = select(*tables.pictures.c["path", "size", "modified"])
    query = query.where(pictures_under(source_id, folder)).order_by(tables.pictures.c.hash)
    return list(db.execute(query.limit(_SAMPLE)))


def offline_error(source: Source, folder: str) -> OfflineError:
    name = f"{source.title}/{folder}".rstrip("/")
    return OfflineError(f"{name} is offline. The job carries on when it is back.")


class Drives:
    """This class tells which folders are offline. It caches, so make a new one to look again."""

    def __init__(
        self, backend: Backend, source: Source, places: Mapping[str, Place] | None = None
    ) -> None:
        self._backend, self._source = backend, source
        if places is None:
            with backend.reading() as db:
                places = recorded(db, source.id)
        self.places = places
        self._judged: dict[str, bool] = {}

    def offline_folder(self, path: str) -> str | None:
        """Return the outermost folder above the path that is away."""
        for folder in folders_above(path):
            if folder not in self._judged:
                self._judged[folder] = self._is_away(folder)
            if self._judged[folder]:
                return folder
        return None

    def wait_if_offline(self, path: str) -> None:
        if (folder := self.offline_folder(path)) is not None:
            raise offline_error(self._source, folder)

    def is_as_noted(self, folder: str) -> bool:
        try:
            return self.places[folder].inode == str(self._path(folder).stat().st_ino)
        except (KeyError, OSError):
            return False

    def is_unmounted(self, folder: str) -> bool:
        place = self.places.get(folder)
        return place is not None and not os.path.ismount(to_file_name(place.mount))

    def _is_away(self, folder: str) -> bool:
        path = self._path(folder)
        try:
            path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return not folder or path.is_symlink() or self.is_unmounted(folder)
        except PermissionError:
            return not folder
        except OSError:  # A share that doesn't answer, or a disk that was pulled out.
            return True
        was_away = folder in self._source.offline_parts
        if self.is_unmounted(folder):  # Its files may have been copied to the same place, though.
            return was_away or not self._share_found(folder)
        # Another drive may be mounted there, and its own pictures be known by now.
        if (
            was_away
            and os.path.ismount(os.path.realpath(path))
            and self._share_found(folder) <= 0.5
        ):
            return True
        if self.is_as_noted(folder):
            return False
        return not folders.holds_picture(path, self._backend.settings.data_dir)

    def _share_found(self, folder: str) -> float:
        with self._backend.reading() as db:
            known = sample(db, self._source.id, folder)
        found = sum(os.access(self._path(row.path), os.F_OK) for row in known)
        return found / len(known) if known else float(not self.is_unmounted(folder))

    def _path(self, path: str) -> Path:
        return self._source.root / to_file_name(path)
