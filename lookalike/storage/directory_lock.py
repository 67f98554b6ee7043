"""This lock keeps a restore from running while other processes use the data directory.

The lock is an empty SQLite file: readers share it on every system, and it ends with its process.
"""

import sqlite3
import weakref
from pathlib import Path

from lookalike.errors import ConflictError, StorageError

UNFINISHED_RESTORE = "restore-unfinished"
"""A file that is in the data directory while that holds parts of two states."""


class DirectoryLock:
    """A lock on a folder is shared unless it is `sole`, and lasts until closed or collected."""

    def __init__(self, data_dir: Path, *, sole: bool = False) -> None:
        path = data_dir / "in-use.lock"
        try:
            self._lock(path, sole=sole)
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise StorageError(
                    f"{path} can't be locked ({error}). Check that its folder may be written."
                ) from error
            self.close()
            raise ConflictError(
                f"{data_dir} is in use. Stop the server, the workers and any command first."
                if sole
                else f"A backup is being restored into {data_dir}. Wait until that has ended."
            ) from error
        if not sole and (data_dir / UNFINISHED_RESTORE).exists():
            self.close()
            raise ConflictError(
                f"A restore into {data_dir} was interrupted. Run `lookalike restore` again."
            )

    def close(self) -> None:
        self._release()

    def _lock(self, path: Path, *, sole: bool) -> None:
        lock = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
        self._release = weakref.finalize(self, lock.close)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE" if sole else "BEGIN")
        lock.execute("SELECT count(*) FROM sqlite_master").fetchall()
