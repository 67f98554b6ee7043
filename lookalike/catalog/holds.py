"""Stored files that wait to be imported. A hold keeps one from being freed meanwhile."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from lookalike.catalog import locks, membership
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.files import Staged
from lookalike.catalog.locks import Lock
from lookalike.catalog.schema import holds


def adopt(catalog: Catalog, db: Connection, holder: int, files: Mapping[str, Staged]) -> None:
    """Store the files, each under a name of the holder's choosing."""
    if files:
        locks.take(db, Lock.ORIGINALS)
    for file in files.values():
        catalog.originals.adopt(file)
    add(db, holder, files)


def add(db: Connection, holder: int, files: Mapping[str, Staged]) -> None:
    """For files that have been stored in this transaction."""
    if files:
        rows = [{"holder": holder, "name": name, "hash": file.hash} for name, file in files.items()]
        db.execute(insert(holds), rows)


def names(db: Connection, holder: int, limit: int) -> list[str]:
    return list(db.scalars(select(holds.c.name).where(holds.c.holder == holder).limit(limit)))


def release(catalog: Catalog, db: Connection, holder: int, names: Collection[str]) -> None:
    """Files that no picture has come to refer to are deleted."""
    own = delete(holds).where(holds.c.holder == holder, holds.c.name.in_(names))
    membership.free_originals(catalog, db, set(db.scalars(own.returning(holds.c.hash))))
