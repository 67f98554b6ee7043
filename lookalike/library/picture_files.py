"""These functions find a content's bytes, in the owner's folder or in Lookalike's stored copy."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from sqlalchemy import select

from lookalike.library import lookup
from lookalike.library.disk import folders
from lookalike.library.lookup import Entry
from lookalike.library.membership import Placement
from lookalike.library.sources import Source
from lookalike.library.tables import pictures, sources
from lookalike.media.decoders import HEADER_BYTES, is_streamed
from lookalike.media.decoding import Encoded
from lookalike.media.sequences import FrameRef
from lookalike.pictures import Position
from lookalike.storage.backend import Backend
from lookalike.storage.files import content_hash
from lookalike.storage.names import to_file_name


def path_of(backend: Backend, entry: Entry) -> Path:
    """Return where a picture's file should be."""
    if entry.stored:
        return backend.stored_files.path(entry.hash)
    return Path(to_file_name(entry.full_path))


def path_in(backend: Backend, source: Source, file: Placement) -> Path:
    """Return where a source's file is."""
    if file.stored:
        return backend.stored_files.path(file.hash)
    return source.root / to_file_name(file.path)


def paths_of(backend: Backend, collection_id: int | None, hash: str) -> Iterator[Path]:
    """Yield a content's files that still have its size, in one collection or in any."""
    return (path for _, path in _files_of(backend, collection_id, hash))


def _files_of(
    backend: Backend, collection_id: int | None, hash: str
) -> Iterator[tuple[Entry, Path]]:
    with backend.reading() as db:
        entries = lookup.copies(db, collection_id, [hash], to_open=True).get(hash, [])
    for entry in entries:
        with suppress(OSError):
            if (path := path_of(backend, entry)).stat().st_size == entry.size:
                yield entry, path


def unchanged_path(backend: Backend, collection_id: int | None, hash: str) -> Path | None:
    """Return a file that still has its size and time, which does for one too large to hash."""
    for entry, path in _files_of(backend, collection_id, hash):
        with suppress(OSError), path.open("rb") as file:
            if entry.stored or folders.modified(os.fstat(file.fileno())) == entry.modified:
                return path
    return None


def permitted(backend: Backend, hash: str, position: Position | None) -> Position | None:
    """Return the position, or None if this user gets only the picture that stands for the file."""
    if position is None:
        return None
    with backend.reading() as db:
        return None if lookup.withholds_positions(db, hash) else position


def encoded_at(path: Path) -> Encoded:
    """Return what to decode for any file. A video or a PDF isn't loaded."""
    return FrameRef(path) if _is_streamed(path) else path.read_bytes()


def encoded(
    backend: Backend, collection_id: int | None, hash: str, position: Position | None = None
) -> Encoded | None:
    """Return what to decode for a content, or for one of its frames or pages."""
    position = permitted(backend, hash, position)
    if data := read(backend, collection_id, hash):
        return FrameRef(data, position) if position else data
    with backend.reading() as db:
        entries = lookup.copies(db, collection_id, [hash]).get(hash, [])
    path = any(e.is_streamed for e in entries) and unchanged_path(backend, collection_id, hash)
    return FrameRef(path, position) if path else None


def open_verified(backend: Backend, collection_id: int | None, hash: str) -> IO[bytes] | None:
    """Open a file that still has this hash, without holding it in memory. The caller closes it."""
    for path in paths_of(backend, collection_id, hash):
        with suppress(OSError), ExitStack() as closing:
            file = closing.enter_context(path.open("rb"))
            if hashlib.file_digest(file, "sha256").hexdigest() == hash:
                file.seek(0)
                closing.pop_all()
                return file
    return None


def read(backend: Backend, collection_id: int | None, hash: str) -> bytes | None:
    """Return the bytes with this hash, from whichever file still has them.

    A video or a PDF is never loaded, and so gives None.
    """
    files = _files_of(backend, collection_id, hash)
    return _first_with(hash, (path for entry, path in files if not entry.is_streamed))


def encoded_removed(backend: Backend, hash: str) -> Encoded | None:
    """Return what to decode for a picture that the owner has removed, whose file may be there."""
    query = select(pictures.c.stored, pictures.c.path, sources.c.location).join_from(
        pictures, sources
    )
    with backend.reading() as db:
        rows = db.execute(query.where(pictures.c.hash == hash, pictures.c.removal_id > 0)).all()
    paths = (
        backend.stored_files.path(hash) if is_stored else Path(to_file_name(f"{location}/{path}"))
        for is_stored, path, location in rows
    )
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == hash:
                return encoded_at(path)
    return None


def _is_streamed(path: Path) -> bool:
    with path.open("rb") as file:
        return is_streamed(file.read(HEADER_BYTES))


def _first_with(hash: str, paths: Iterator[Path]) -> bytes | None:
    for path in paths:
        with suppress(OSError):
            if content_hash(data := path.read_bytes()) == hash:
                return data
    return None
