"""`Dumps` is the interface through which backup and restore use either database."""

from pathlib import Path
from typing import Protocol

from sqlalchemy import Connection

from lookalike.maintenance.postgresql import PostgresDumps
from lookalike.maintenance.sqlite import SqliteDumps
from lookalike.storage.database import Database


class Dumps(Protocol):
    file_name: str
    """What the database is called in a backup."""

    def write(self, snapshot: Connection, target: Path) -> None:
        """Write out all that the snapshot sees."""

    def prepare(self, dump: Path) -> None:
        """Refuse a dump that is damaged or too new. It is a scratch copy, and may be changed."""

    def set_aside(self, aside: Path) -> list[tuple[Path, Path]]:
        """Keep the present database in that folder, and return the moves that this still takes."""

    def load(self, dump: Path) -> None:
        """Make a prepared dump the database: all of it, or nothing."""


def dumps_of(database: Database) -> Dumps:
    """Return the database's `Dumps`, or fail at once if a program that it needs is missing."""
    return SqliteDumps(Path(database.file)) if database.file else PostgresDumps(database)
