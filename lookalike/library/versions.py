"""These functions track a picture's earlier contents, and find contents with the same pixels."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, cast, delete, select, update

from lookalike.library import lookup
from lookalike.library.tables import (
    acceptances,
    album_items,
    contents,
    earlier_contents,
    items,
    keepers,
    pictures,
    removals,
)
from lookalike.storage.database import insert_new, rows_in, unindexed

_item, _other_item, _other = items.alias(), items.alias(), contents.alias()
_SAME_PIXELS = (
    select(contents.c.hash, _other.c.hash)
    .join_from(contents, _item, _item.c.hash == contents.c.hash)
    .join(_other_item, _other_item.c.thumbnail_checksum == _item.c.thumbnail_checksum)
    .join(_other, _other.c.hash == _other_item.c.hash)
    .where(_other.c.hash != contents.c.hash)
    # Videos and documents that begin alike may go on differently.
    .where(contents.c.kind == "picture", _other.c.kind == "picture")
    .where(*(_other.c[name] == contents.c[name] for name in ("perceptual_hash", "width", "height")))
)


def record_edit(db: Connection, picture_id: int, old_hash: str, new_hash: str) -> None:
    """Remember the content that a picture had, and update what depends on its content."""
    is_spare = (removals.c.picture_id == picture_id) & removals.c.is_spare
    if not db.scalar(select(removals.c.id).where(is_spare)):
        insert_new(db, earlier_contents, [{"picture_id": picture_id, "hash": old_hash}])
    elif old_hash:  # It is no longer a spare, and its old bytes are the kept file's alone.
        db.execute(update(removals).where(is_spare).values(is_spare=False))
    _update_albums(db, picture_id, old_hash, new_hash)
    is_party = (acceptances.c.picture_id == picture_id) | (acceptances.c.keeper_id == picture_id)
    if new_hash not in with_same_pixels(db, [old_hash]).get(old_hash, ()):
        db.execute(delete(acceptances).where(is_party))
        # A keeper that was chosen over the old pixels hasn't been chosen over these.
        was_seen = cast(keepers.c.seen, Text).contains(f'"{picture_id}"')
        db.execute(update(keepers).where(was_seen).values(seen=None))


def with_same_pixels(db: Connection, hashes: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each content, the others that differ from it only in their metadata."""
    found = defaultdict(list)
    for hash, other in rows_in(db, _SAME_PIXELS, contents.c.hash, hashes):
        found[hash].append(other)
    return dict(found)


def pictures_ever_with(db: Connection, hashes: Collection[str]) -> dict[str, set[int]]:
    """Return, for each content, the ids of the pictures that have it or once had it."""
    found = defaultdict(set)
    for column, id_column in (pictures.c["hash", "id"], earlier_contents.c["hash", "picture_id"]):
        for hash, picture_id in rows_in(db, select(column, id_column), column, hashes):
            found[hash].add(picture_id)
    return dict(found)


def equivalents(
    db: Connection, collection_id: int, hashes: Collection[str], *conditions: ColumnElement[bool]
) -> dict[str, list[Any]]:
    """Return, by content, the rows of a collection's pictures that have or had it or its pixels."""
    alike = with_same_pixels(db, hashes)
    holders = pictures_ever_with(db, {*hashes}.union(*alike.values()))
    in_collection = unindexed(pictures.c.collection_id) == collection_id
    query = select(pictures).where(in_collection, *conditions)
    picture_ids = set[int]().union(*holders.values())
    rows = {row.id: row for row in rows_in(db, query, pictures.c.id, picture_ids)}
    found = {}
    for hash in hashes:
        ids = {each for same in (hash, *alike.get(hash, ())) for each in holders.get(same, ())}
        if matches := [rows[each] for each in sorted(ids) if each in rows]:
            found[hash] = matches
    return found


def successors(db: Connection, hashes: Iterable[str]) -> dict[str, str]:
    """Return, for each content that a visible picture once had, the one that it has now.

    Of several such pictures, the oldest counts.
    """
    query = (
        select(earlier_contents.c.hash, pictures.c.hash)
        .join(pictures, pictures.c.id == earlier_contents.c.picture_id)
        .where(~pictures.c.hidden, pictures.c.hash != earlier_contents.c.hash)
        .order_by(pictures.c.id.desc())
    )
    return dict(rows_in(db, query, earlier_contents.c.hash, hashes))


def _update_albums(db: Connection, picture_id: int, old_hash: str, new_hash: str) -> None:
    """Let an edited picture keep its own places, and those that it filled as an identical file."""
    db.execute(
        update(album_items).where(album_items.c.picture_id == picture_id).values(hash=new_hash)
    )
    is_filled = (
        album_items.c.hash == old_hash,
        *(
            ~lookup.is_any_visible(pictures.c.id == each)
            for each in album_items.c["picture_id", "stand_in_id"]
        ),
    )
    is_kept = select(pictures.c.id).where(
        pictures.c.id == picture_id, pictures.c.removal_id.is_(None)
    )
    db.execute(
        update(album_items).where(*is_filled, is_kept.exists()).values(stand_in_id=picture_id)
    )
