"""This module copies an SQLite database out, and puts a copy in its place."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import cast

from sqlalchemy import Connection

from lookalike.errors import InvalidInputError, StorageError
from lookalike.maintenance.copying import flush
from lookalike.storage.database import SQLITE_FILE, refuse_newer
from lookalike.storage.faults import DAMAGED, DISK_FULL, diagnose

JOURNALS = ("-wal", "-journal")
"""Suffixes of the files that SQLite replays into whatever database it finds beside them."""
_UNSOUND = "The backup's database is damaged, or is not Lookalike's. Nothing was changed."


class SqliteDumps:
    file_name = SQLITE_FILE

    def __init__(self, file: Path) -> None:
        self._file = file

    def write(self, snapshot: Connection, target: Path) -> None:
        source = cast("sqlite3.Connection", snapshot.connection.driver_connection)
        try:
            with _open_alone(target) as copy:
                source.backup(copy)
                if not _is_sound(copy):
                    raise StorageError(DAMAGED)
        except sqlite3.Error as error:
            reason = DAMAGED if diagnose(error) == DAMAGED else f"SQLite says: {error}."
            raise StorageError(f"The database could not be copied. {reason}") from error

    def prepare(self, dump: Path) -> None:
        try:
            # Closing folds in the journal that a copy made by hand may have come with.
            with _open_alone(dump) as db:
                found = db.execute("SELECT version_num FROM alembic_version").fetchone()
                # SQLite reads a last page that is cut short as if it ended in zeros.
                is_whole = dump.stat().st_size % db.execute("PRAGMA page_size").fetchone()[0] == 0
                if not (found and is_whole and _is_sound(db)):
                    raise InvalidInputError(_UNSOUND)
                refuse_newer(found[0])
                db.execute("PRAGMA journal_mode = WAL")
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            if diagnose(error) == DISK_FULL:
                raise StorageError("The disk is full. Nothing was changed.") from error
            raise InvalidInputError(_UNSOUND) from error

    def set_aside(self, aside: Path) -> list[tuple[Path, Path]]:
        """Return the moves that set the files aside unopened, since opening replays the journal."""
        return [
            (Path(f"{self._file}{suffix}"), aside / f"{SQLITE_FILE}{suffix}")
            for suffix in ("", *JOURNALS, "-shm")
        ]

    def load(self, dump: Path) -> None:
        shutil.move(dump, self._file)  # The URL may name a file on another disk.
        flush(self._file)


def _open_alone(path: Path) -> closing[sqlite3.Connection]:
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")  # Needs no shared memory, which a share lacks.
    return closing(db)


def _is_sound(db: sqlite3.Connection) -> bool:
    return db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
