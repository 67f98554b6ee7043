"""A picture's own bytes: in the user's folder, or in Lookalike's copy."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from lookalike.library import lookup
from lookalike.library.lookup import Entry
from lookalike.library.tables import pictures, sources
from lookalike.storage.backend import Backend
from lookalike.storage.files import content_hash
from lookalike.storage.names import to_file_name


def read(backend: Backend, collection_id: int | None, hash: str) -> bytes | None:
    """The bytes with that hash, from whichever copy still has them; without a collection, any."""
    with backend.reading() as db:
        entries = lookup.copies(db, collection_id, [hash], to_open=True).get(hash, [])
    for entry in entries:
        path = path_of(backend, entry)
        with suppress(OSError):
            if (
                path.stat().st_size == entry.size
                and content_hash(data := path.read_bytes()) == hash
            ):
                return data
    return None


def path_of(backend: Backend, entry: Entry) -> Path:
    if entry.stored:
        return backend.stored_files.path(entry.hash)
    return Path(to_file_name(entry.full_path))


def read_removed(backend: Backend, hash: str) -> bytes | None:
    """Return the bytes of a picture that the owner has removed, whose file may well be there."""
    query = select(pictures.c.stored, pictures.c.path, sources.c.location).join_from(
        pictures, sources
    )
    with backend.reading() as db:
        rows = db.execute(query.where(pictures.c.hash == hash, pictures.c.removal_id > 0)).all()
    for is_stored, path, location in rows:
        place = (
            backend.stored_files.path(hash)
            if is_stored
            else Path(to_file_name(f"{location}/{path}"))
        )
        with suppress(OSError):
            if content_hash(data := place.read_bytes()) == hash:
                return data
    return None
