"""Thumbnails. Each is verified whenever it is read, and made again if it is damaged or gone."""

import logging
from collections.abc import Mapping

import xxhash
from sqlalchemy import Connection, bindparam, select, update

from lookalike.errors import NotFoundError
from lookalike.library import lookup, picture_files
from lookalike.library.tables import contents
from lookalike.media import thumbnail
from lookalike.storage.backend import Backend

_CHECKSUM = select(contents.c.thumbnail_checksum).where(contents.c.hash == bindparam("hash"))
_SET_CHECKSUM = update(contents).where(contents.c.hash == bindparam("content"))
_ZEROED_SECTOR = bytes(512)

log = logging.getLogger(__name__)


def checksum_of(data: bytes) -> int:
    return xxhash.xxh32_intdigest(data)


def save(backend: Backend, db: Connection, made: Mapping[str, bytes]) -> None:
    """`made` is by content hash."""
    for hash, data in made.items():
        backend.thumbnails.put(hash, data)
    if made:
        rows = [
            {"content": hash, "thumbnail_checksum": checksum_of(data)}
            for hash, data in sorted(made.items())
        ]
        db.execute(_SET_CHECKSUM, rows)


def stored(backend: Backend, hash: str) -> bytes | None:
    """None unless the file is there and sound."""
    try:
        data = backend.thumbnails.path(hash).read_bytes()
    except OSError:
        return None
    with backend.reading() as db:
        checksum = db.scalar(_CHECKSUM, {"hash": hash})
    if checksum is None:
        is_sound = data[:2] + data[-2:] == b"\xff\xd8\xff\xd9" and _ZEROED_SECTOR not in data
    else:
        is_sound = checksum == checksum_of(data)
    return data if is_sound else None


def remake(backend: Backend, collection_id: int | None, hash: str) -> None:
    _save_one(backend, hash, _from_original(backend, collection_id, hash))


def read(backend: Backend, collection_id: int | None, hash: str) -> bytes:
    """For a picture that the caller has looked up."""
    if data := stored(backend, hash):
        return data
    data = _from_original(backend, collection_id, hash)
    try:
        _save_one(backend, hash, data)
    except OSError as error:
        log.warning("A thumbnail was made again, but can't be saved: %s", error)
    return data


def original_or_thumbnail(backend: Backend, collection_id: int | None, hash: str) -> bytes:
    """The thumbnail stands in while the original is offline."""
    if original := picture_files.read(backend, collection_id, hash):
        return original
    with backend.reading() as db:
        if not lookup.copies(db, collection_id, [hash]):
            raise NotFoundError("That picture is no longer in the collection.")
    return read(backend, collection_id, hash)


def _from_original(backend: Backend, collection_id: int | None, hash: str) -> bytes:
    if (original := picture_files.read(backend, collection_id, hash)) is None:
        raise NotFoundError("The thumbnail is lost. It is made again once the original is back.")
    return thumbnail(backend.decode(original))


def _save_one(backend: Backend, hash: str, data: bytes) -> None:
    with backend.writing(shared=True) as db:
        save(backend, db, dict.fromkeys(lookup.known_contents(db, [hash]), data))
