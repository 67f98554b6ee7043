"""A hold keeps a stored file from being deleted while it waits to be imported."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from lookalike.library import membership
from lookalike.library.tables import holds
from lookalike.storage import locks
from lookalike.storage.backend import Backend
from lookalike.storage.files import Staged
from lookalike.storage.locks import Lock


def adopt(backend: Backend, db: Connection, holder: int, files: Mapping[str, Staged]) -> None:
    """Store the files, each under a name of the holder's choosing."""
    if files:
        locks.take(db, Lock.STORED_FILES)
    for file in files.values():
        backend.stored_files.adopt(file)
    add(db, holder, files)


def add(db: Connection, holder: int, files: Mapping[str, Staged]) -> None:
    """Hold files that have been stored in this transaction."""
    if files:
        rows = [{"holder": holder, "name": name, "hash": file.hash} for name, file in files.items()]
        db.execute(insert(holds), rows)


def names(db: Connection, holder: int, limit: int) -> list[str]:
    return list(db.scalars(select(holds.c.name).where(holds.c.holder == holder).limit(limit)))


def release(backend: Backend, db: Connection, holder: int, names: Collection[str]) -> None:
    """End these holds, and delete the files that no picture has come to refer to."""
    deletion = delete(holds).where(holds.c.holder == holder, holds.c.name.in_(names))
    membership.free_stored_files(backend, db, set(db.scalars(deletion.returning(holds.c.hash))))
