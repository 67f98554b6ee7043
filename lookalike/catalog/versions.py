"""The contents that a picture had before its file was edited, and contents with the same pixels."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, and_, delete, select, update

from lookalike.catalog.database import in_chunks, insert_new
from lookalike.catalog.schema import (
    acceptances,
    album_items,
    contents,
    earlier_contents,
    pictures,
    removals,
)

_PIXELS = ("thumbnail_checksum", "perceptual_hash", "width", "height")
_other = contents.alias()
_SAME_PIXELS = select(contents.c.hash, _other.c.hash).join(
    _other,
    and_(
        _other.c.hash != contents.c.hash, *(_other.c[each] == contents.c[each] for each in _PIXELS)
    ),
)


def record_edit(db: Connection, picture_id: int, old_hash: str, new_hash: str) -> None:
    """Remember the content that a picture had, and update what depends on its content."""
    insert_new(db, earlier_contents, [{"picture_id": picture_id, "hash": old_hash}])
    in_albums = update(album_items).where(album_items.c.picture_id == picture_id)
    db.execute(in_albums.values(hash=new_hash))
    if old_hash:  # It is no longer identical to the file that was kept in its place.
        db.execute(
            update(removals).where(removals.c.picture_id == picture_id).values(is_spare=False)
        )
    is_party = (acceptances.c.picture_id == picture_id) | (acceptances.c.keeper_id == picture_id)
    if db.scalar(select(acceptances.c.keeper_id).where(is_party).limit(1)) and (
        new_hash not in with_same_pixels(db, [old_hash]).get(old_hash, ())
    ):
        db.execute(delete(acceptances).where(is_party))


def with_same_pixels(db: Connection, hashes: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each content, the others that differ from it only in their metadata."""
    found = defaultdict(list)
    for chunk in in_chunks(hashes):
        for own, other in db.execute(_SAME_PIXELS.where(contents.c.hash.in_(chunk))):
            found[own].append(other)
    return dict(found)


def pictures_ever_with(db: Connection, hashes: Iterable[str]) -> dict[str, set[int]]:
    """Return, for each content, the ids of the pictures that have it or once had it."""
    found = defaultdict(set)
    for chunk in in_chunks(hashes):
        now = select(pictures.c.hash, pictures.c.id).where(pictures.c.hash.in_(chunk))
        once = select(*earlier_contents.c["hash", "picture_id"])
        for hash, picture_id in db.execute(
            now.union(once.where(earlier_contents.c.hash.in_(chunk)))
        ):
            found[hash].add(picture_id)
    return dict(found)


def successors(db: Connection, hashes: Iterable[str]) -> dict[str, str]:
    """Return, for each content that a visible picture once had, the one that it has now."""
    query = (
        select(earlier_contents.c.hash, pictures.c.hash)
        .join(pictures, pictures.c.id == earlier_contents.c.picture_id)
        .where(~pictures.c.hidden, pictures.c.hash != earlier_contents.c.hash)
    )
    chunks = (query.where(earlier_contents.c.hash.in_(chunk)) for chunk in in_chunks(hashes))
    return {old: new for chunk in chunks for old, new in db.execute(chunk)}
