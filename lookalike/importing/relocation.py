"""These functions recognise a source in its new place."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lookalike.errors import ConflictError, InvalidInputError
from lookalike.library.disk import drives, folders
from lookalike.library.sources import Source, SourceKind
from lookalike.storage.backend import Backend
from lookalike.storage.names import to_file_name, to_text


def renamed_to(backend: Backend, path: Path, known: Iterable[Source]) -> Source | None:
    """Return the source whose folder has vanished from a mounted drive, if its files are here."""
    for source in known:
        if not os.path.lexists(source.root):
            is_unmounted = drives.Drives(backend, source).is_unmounted
            sample = [
                row
                for row in _sample(backend, source)
                if not any(map(is_unmounted, drives.folders_above(row.path)))
            ]
            same = sum(
                (status.st_size, folders.modified(status)) == (row.size, row.modified)
                for row, status in _found_at(path, sample)
            )
            if same > len(sample) / 2:
                return source
    return None


def check_new_place(backend: Backend, source: Source, path: Path) -> None:
    """Refuse a place that lacks the source's files, so that a typo can't empty the collection."""
    if not source.can_rescan:
        raise ConflictError("Only a folder or an archive on the server can be moved.")
    is_folder = source.kind == SourceKind.FOLDER
    if not (path.is_dir() if is_folder else path.is_file()):
        raise InvalidInputError(f"There is no {source.kind} at {to_text(path)}.")
    if is_folder and (sample := _sample(backend, source)) and not any(_found_at(path, sample)):
        raise InvalidInputError(
            f"{to_text(path)} doesn't hold this source's pictures, such as {sample[0].path}."
        )


def _sample(backend: Backend, source: Source) -> list[Any]:
    with backend.reading() as db:
        return drives.sample(db, source.id)


def _found_at(root: Path, sample: Iterable[Any]) -> Iterator[tuple[Any, os.stat_result]]:
    for row in sample:
        with suppress(OSError):
            yield row, (root / to_file_name(row.path)).stat()
