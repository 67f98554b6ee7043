"""These locks make PostgreSQL's writers take turns. SQLite has only one writer at a time anyway.

A lock lasts until its transaction ends. Those that are needed are taken in the order below.
"""

from enum import IntEnum

from sqlalchemy import ColumnElement, Connection, Table, select


class Lock(IntEnum):
    GLOBAL = 1
    """Held alone by default. Work on one collection may share it, if it frees no content."""
    COLLECTION = 2
    """One collection's pictures, counters, index logs and jobs' reports."""
    STORED_FILES = 3
    """Adding and freeing stored files."""
    SEARCHES = 4
    """Stored searches, their quota and their uploads. It needs no other lock."""
    WORKERS = 5
    """The list of live workers, and what they have published."""

    @property
    def key(self) -> int:
        """Return the advisory lock's number, which is unlikely to be another program's."""
        return 0x100CA100 + self


def take(db: Connection, lock: Lock, number: int = 0, *, shared: bool = False) -> None:
    if db.dialect.name == "postgresql":
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        db.exec_driver_sql(f"SELECT {function}({lock.key}, {number:d})")


def unless_locked(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Return a condition by which an update skips locked rows, and so never waits."""
    rows = select(table.c.id).where(*conditions).correlate(None)
    return table.c.id.in_(rows.with_for_update(skip_locked=True, key_share=True))
