"""This module puts a backup in place of the present data, which is kept aside.

The backup is copied into a scratch folder and verified there. Only then does anything move.
"""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.maintenance.copying import copy_private, flush, flush_tree
from lookalike.maintenance.dumps import Dumps, dumps_of
from lookalike.maintenance.layout import (
    DISPOSABLE,
    DUMP_FILE,
    MANIFEST,
    SECRETS,
    STORES,
    kept_files,
    read_manifest,
    refuse_own_folder,
)
from lookalike.maintenance.sqlite import JOURNALS
from lookalike.settings import Settings
from lookalike.storage.database import SQLITE_FILE, Database
from lookalike.storage.directory_lock import UNFINISHED_RESTORE, DirectoryLock

_KINDS = {SQLITE_FILE: "SQLite", DUMP_FILE: "PostgreSQL"}


def restore(settings: Settings, folder: str | Path) -> Path | None:
    """Restore a backup, and return the folder that now holds what was replaced, if any."""
    folder, root = Path(folder).expanduser().resolve(), settings.data_dir
    refuse_own_folder(folder, root)
    files = _contents(folder)
    with closing(Database.of(settings)) as database:
        dumps = dumps_of(database)
        if dumps.file_name not in files:
            (other,) = (kind for name, kind in _KINDS.items() if name != dumps.file_name)
            raise ConflictError(
                f"This is a backup of {other}, but LOOKALIKE_DATABASE_URL selects "
                f"{_KINDS[dumps.file_name]}. Nothing was changed."
            )
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(DirectoryLock(root, sole=True)):
            scratch = root / ".restoring"
            shutil.rmtree(scratch, ignore_errors=True)  # Left by a restore that died.
            try:
                _copy_verified(files, folder, scratch)
                dumps.prepare(scratch / dumps.file_name)
                flush_tree(scratch)
                return _replace(root, scratch, dumps)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)


def _contents(folder: Path) -> dict[str, str | None]:
    """Return a backup's paths with their checksums. One that was copied by hand has none."""
    files: dict[str, str | None]
    if (folder / MANIFEST).exists():
        files = dict(read_manifest(folder / MANIFEST).files)
    else:
        databases = [*_KINDS, *(SQLITE_FILE + suffix for suffix in JOURNALS)]
        found = [name for name in databases if (folder / name).is_file()]
        files = dict.fromkeys([*found, *kept_files(folder)])
    if not files.keys() & _KINDS:
        raise NotFoundError(
            f"There is no backup in {folder}: it has neither {SQLITE_FILE} nor {DUMP_FILE}."
        )
    return files


def _copy_verified(files: dict[str, str | None], folder: Path, scratch: Path) -> None:
    for name, expected in files.items():
        if not (folder / name).is_file():
            raise InvalidInputError(f"The backup lacks {name}. Nothing was changed.")
        if expected not in {None, copy_private(folder / name, scratch / name)}:
            raise InvalidInputError(f"The backup's {name} is damaged. Nothing was changed.")


def _replace(root: Path, scratch: Path, dumps: Dumps) -> Path | None:
    stamp = datetime.now(UTC).astimezone().strftime("%Y-%m-%d-%H%M%S")
    aside = Path(tempfile.mkdtemp(prefix=f"replaced-{stamp}-", dir=root))
    try:
        moves = dumps.set_aside(aside)
    except BaseException:
        shutil.rmtree(aside)  # Nothing has moved yet.
        raise
    names = (*STORES, *SECRETS)
    moves += [(root / name, aside / name) for name in names]
    moves += [(scratch / name, root / name) for name in names]
    try:
        _switch(root, moves, dumps, scratch / dumps.file_name)
    finally:
        with suppress(OSError):
            aside.rmdir()
    return aside if aside.exists() else None


def _switch(root: Path, moves: Sequence[tuple[Path, Path]], dumps: Dumps, dump: Path) -> None:
    """Make the moves and load the dump.

    A failure is undone. After a kill or Ctrl-C, the marker keeps the mixture from being used.
    """
    marker = root / UNFINISHED_RESTORE
    was_whole = not marker.exists()
    marker.touch()
    flush(root)
    done = []
    try:
        for name in DISPOSABLE:
            _empty(root / name)
        for source, target in moves:
            if os.path.lexists(source):
                _move(source, target)
                done.append((source, target))
        dumps.load(dump)
    except Exception:
        for source, target in reversed(done):
            _move(target, source)
        if was_whole:
            marker.unlink()
        raise
    flush(root)
    marker.unlink()


def _move(source: Path, target: Path) -> None:
    if source.is_dir():
        source.rename(target)
    else:
        shutil.move(source, target)  # An SQLite file may be on another disk.


def _empty(folder: Path) -> None:
    """Delete what a folder holds. The folder itself stays, since it may be a link or a mount."""
    for path in folder.glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
