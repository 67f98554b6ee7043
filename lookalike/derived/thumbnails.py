"""Each item has a thumbnail. It is verified when it is read, and made again if it is damaged."""

import logging
from collections.abc import Mapping
from contextlib import suppress

import xxhash
from sqlalchemy import Connection, bindparam, select, update

from lookalike.derived.content import Content, StoredContent
from lookalike.errors import NotFoundError, OfflineError
from lookalike.library import lookup, picture_files
from lookalike.library.items import Item, by_ids, id_of, known, shown_at
from lookalike.library.tables import items
from lookalike.media import decode, thumbnail
from lookalike.media.decoding import WORKING_SIDE, Encoded
from lookalike.pictures import Bitmap, Position
from lookalike.storage.backend import Backend

_CHECKSUM = select(items.c.thumbnail_checksum).where(items.c.hash == bindparam("hash"))
_SET_CHECKSUM = update(items).where(items.c.hash == bindparam("content"))
_ZEROED_SECTOR = bytes(512)

log = logging.getLogger(__name__)


def checksum_of(data: bytes) -> int:
    return xxhash.xxh32_intdigest(data)


def save(backend: Backend, db: Connection, made: Mapping[str, bytes]) -> None:
    """Store thumbnails, by the hashes of their items."""
    for hash, data in made.items():
        backend.thumbnails.put(hash, data)
    if made:
        rows = [
            {"content": hash, "thumbnail_checksum": checksum_of(data)}
            for hash, data in sorted(made.items())
        ]
        db.execute(_SET_CHECKSUM, rows)


def stored(backend: Backend, hash: str) -> bytes | None:
    """Return an item's thumbnail, if its file is there and sound."""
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


def pixels(backend: Backend, content: Content, item: Item, side: int = WORKING_SIDE) -> Bitmap:
    """Return the pixels of an item's thumbnail. They are the same if that isn't stored."""
    return decode(stored(backend, item.hash) or thumbnail(content.pixels(item=item)), side=side)


def read(backend: Backend, hash: str) -> bytes:
    """Return the thumbnail of an item whose picture the caller has looked up."""
    if data := stored(backend, hash):
        return data
    data = _from_file(backend, hash)
    try:
        _save_one(backend, hash, data)
    except OSError as error:
        log.warning("A thumbnail was made again, but can't be saved: %s", error)
    return data


def remake(backend: Backend, hash: str) -> None:
    """Make and store an item's thumbnail again."""
    _save_one(backend, hash, _from_file(backend, hash))


def original_or_thumbnail(
    backend: Backend, collection_id: int | None, hash: str, position: Position | None = None
) -> Encoded:
    """Return what to decode for a picture, a frame or a page; while offline, its thumbnail."""
    if original := picture_files.encoded(backend, collection_id, hash, position):
        return original
    with backend.reading() as db:
        if not lookup.copies(db, collection_id, [hash]):
            raise NotFoundError("That picture is no longer in the collection.")
    return read_at(backend, hash, position)


def read_at(backend: Backend, hash: str, position: Position | None) -> bytes:
    """Return a content's thumbnail, or that of its frame or page that is nearest to a position."""
    position = picture_files.permitted(backend, hash, position)
    with backend.reading() as db:
        item = shown_at(db, hash, position)
    return read(backend, item.hash)


def _from_file(backend: Backend, hash: str) -> bytes:
    with backend.reading() as db:
        item = by_ids(db, [id_of(hash)]).get(id_of(hash)) if hash else None
    with suppress(NotFoundError, OfflineError):
        if item:
            return thumbnail(StoredContent(backend, item.content).pixels(item=item))
    raise NotFoundError("The thumbnail is lost. It is made again once the original is back.")


def _save_one(backend: Backend, hash: str, data: bytes) -> None:
    with backend.writing(shared=True) as db:
        save(backend, db, dict.fromkeys(known(db, [hash]), data))
