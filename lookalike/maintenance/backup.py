"""This module copies an installation as it is at one moment, while others go on using it.

Stored files come and go only under locks. So most are copied beforehand, and the locks are
held just to open a snapshot of the database, list the files, and pin those that have come since.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from sqlalchemy import text

from lookalike.errors import ConflictError, NotFoundError
from lookalike.maintenance.copying import checksum, copy_private, create_private, flush, flush_tree
from lookalike.maintenance.dumps import dumps_of
from lookalike.maintenance.layout import MANIFEST, Manifest, kept_files, refuse_own_folder
from lookalike.settings import Settings
from lookalike.storage import locks
from lookalike.storage.database import Database, refuse_newer, revision_of
from lookalike.storage.directory_lock import DirectoryLock
from lookalike.storage.locks import Lock

# As text, since it must suit every format of the tables.
_STORED_PICTURES = text("SELECT hash, path FROM pictures WHERE stored")


def back_up(settings: Settings, folder: str | Path) -> Manifest:
    """Fill a new or empty folder. The data is not migrated, so this is safe before an upgrade."""
    folder, root = Path(folder).expanduser().resolve(), settings.data_dir
    refuse_own_folder(folder, root)
    if folder.exists() and (
        not folder.is_dir() or os.path.ismount(folder) or any(folder.iterdir())
    ):
        raise ConflictError(f"{folder} is there already. Name a new folder for the backup.")
    nothing = NotFoundError(f"There is no data to back up in {root}.")
    if not root.is_dir():
        raise nothing
    with closing(DirectoryLock(root)), closing(Database.of(settings)) as database:
        if database.file and not Path(database.file).exists():
            raise nothing
        with database.reading() as db:
            if not (revision := revision_of(db)):
                raise nothing
        refuse_newer(revision)
        with _pinning(root) as pins, _appearing_whole(folder) as draft:
            return _fill(draft, database, root, pins)


def _fill(draft: Path, database: Database, root: Path, pins: Path) -> Manifest:
    dumps = dumps_of(database)
    dump = draft / dumps.file_name
    create_private(draft / MANIFEST)  # While empty, it tells a restore that this is unfinished.
    create_private(dump)
    files = _copy(kept_files(root), root, draft)
    with ExitStack() as stack:
        with database.writing() as db:
            locks.take(db, Lock.SEARCHES)
            snapshot = stack.enter_context(database.snapshot())
            present, made_at = kept_files(root), datetime.now(UTC)
            newcomers = present - files.keys()
            _pin(newcomers, root, pins)
        revision = revision_of(snapshot)
        dumps.write(snapshot, dump)
        stored = snapshot.execute(_STORED_PICTURES).all()
    for name in files.keys() - present:
        (draft / name).unlink()
        del files[name]
    files |= _copy(newcomers, pins, draft) | {dump.name: checksum(dump)}
    damaged = sorted(
        path for hash, path in stored if files.get(f"originals/{hash[:2]}/{hash}") != hash
    )
    files = dict(sorted(files.items()))
    manifest = Manifest(format=str(revision), made_at=made_at, files=files, damaged=damaged)
    (draft / MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
    return manifest


def _copy(names: Iterable[str], source: Path, target: Path) -> dict[str, str]:
    checksums = {}
    for name in names:
        try:
            checksums[name] = copy_private(source / name, target / name)
        except FileNotFoundError as error:
            if error.filename != str(source / name):  # Else it was deleted since the listing.
                raise
    return checksums


def _pin(names: Iterable[str], root: Path, pins: Path) -> None:
    """Hard-link files into `pins`, which is quick at any size and outlasts their deletion."""
    for name in names:
        (pins / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (pins / name).hardlink_to(root / name)
        except OSError:  # The file system has no hard links, or an unused upload just went.
            _copy([name], root, pins)


@contextmanager
def _pinning(root: Path) -> Iterator[Path]:
    """Yield an empty folder for hard links, and keep other backups waiting meanwhile."""
    pins = root / ".backup-pins"
    with FileLock(root / "backup.lock"):
        shutil.rmtree(pins, ignore_errors=True)
        try:
            yield pins
        finally:
            shutil.rmtree(pins, ignore_errors=True)


@contextmanager
def _appearing_whole(folder: Path) -> Iterator[Path]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(".partial", f".{folder.name}.", folder.parent))
    try:
        yield draft
        flush_tree(draft)
        with suppress(FileNotFoundError):
            folder.rmdir()  # Fails if something has been put there meanwhile.
        draft.rename(folder)
        flush(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
