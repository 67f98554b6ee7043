"""These functions pass the owner's work from a picture that leaves to a copy that stays.

The picture that leaves keeps its own work too, and so has all of it if it comes back.
"""

import posixpath
from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, Connection, or_, select, update

from lookalike.library import annotations, lookup, tags, versions
from lookalike.library.tables import (
    acceptances,
    album_items,
    dismissals,
    keepers,
    pictures,
    records,
    sources,
    tag_marks,
)
from lookalike.storage.database import in_chunks, insert_new, insert_or_update

_DECISIONS = (
    keepers.c.picture_id,
    dismissals.c.picture_id,
    acceptances.c.picture_id,
    acceptances.c.keeper_id,
    tag_marks.c.picture_id,
)
_IN_ALBUMS = album_items.c["picture_id", "stand_in_id"]
_REFERENCES = (records.c.picture_id, *_IN_ALBUMS, *_DECISIONS)
HAS_WORK: ColumnElement[bool] = or_(
    *(select(column).where(column == pictures.c.id).exists() for column in _REFERENCES)
)
"""The picture has a record, a place in an album, a tag's mark, or a decision about duplicates."""
_LEAVING = select(sources.c.id).where(sources.c.leaving)


def pass_to_identical_files(db: Connection, collection_id: int, ids: Collection[int]) -> None:
    """Pass the work of hidden pictures on, if the collection has the same file elsewhere.

    A move between drives is a copy and then a deletion, so the latest copy is the heir. If a file
    was deleted, a copy that has been edited since will do too.
    """
    leaving = select(*pictures.c["id", "hash", "path", "removal_id"]).where(
        pictures.c.id.in_(ids), HAS_WORK
    )
    rows = db.execute(leaving.where(pictures.c.hidden)).all()
    copies = lookup.copies(db, collection_id, (row.hash for row in rows))
    lacking = {row.hash for row in rows} - copies.keys()
    is_shown = ~pictures.c.hidden & pictures.c.source_id.not_in(_LEAVING)
    edited = versions.equivalents(db, collection_id, lacking, is_shown)
    heirs = {}
    for picture_id, hash, path, removal_id in rows:
        if options := copies.get(hash) or (None if removal_id else edited.get(hash)):
            later = [each for each in options if each.id > picture_id] or options
            name = posixpath.basename(path)
            named = [each for each in later if posixpath.basename(each.path) == name] or later
            heirs[picture_id] = max(each.id for each in named)
    pass_on(db, heirs)


def pass_on(db: Connection, heirs: Mapping[int, int]) -> None:
    """Give each picture's work to its heir, by id. The heir's own fields stay as they are."""
    with_new_records = {heir for old, heir in heirs.items() if _pass_record(db, old, heir)}
    for ids in in_chunks(with_new_records):
        annotations.refresh(db, pictures.c.id.in_(ids))
    for picture_id, heir in heirs.items():
        is_shown_by = or_(*(column == picture_id for column in _IN_ALBUMS))
        db.execute(update(album_items).where(is_shown_by).values(stand_in_id=heir))
        for column in _DECISIONS:
            decisions = db.execute(select(column.table).where(column == picture_id)).mappings()
            changes = {column.name: heir} | ({"inherited": True} if column.table is keepers else {})
            insert_new(db, column.table, [{**row, **changes} for row in decisions])
    tags.apply_marks_of(db, list(heirs.values()))


def _pass_record(db: Connection, picture_id: int, heir: int) -> bool:
    """Add the picture's fields to its heir's, and return whether it has any."""
    query = select(records).where(records.c.picture_id.in_([picture_id, heir]))
    found = {row.picture_id: row for row in db.execute(query)}
    if record := found.get(picture_id):
        fields = record.fields | (found[heir].fields if heir in found else {})
        row = {"picture_id": heir, "collection_id": record.collection_id, "fields": fields}
        insert_or_update(db, records, [row])
    return picture_id in found
