"""These functions remove and restore pictures. A removed one stays hidden whatever its file does.

Removing a collection's last copy of a picture also hides any copy of it that comes later.
Removing a *spare*, one of several identical files, hides only that file, and only while another
copy stays.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    delete,
    false,
    func,
    insert,
    select,
    true,
    update,
)

from lookalike.errors import NotFoundError
from lookalike.library import inheritance, lookup, membership, versions
from lookalike.library.sources import SourceKind
from lookalike.library.tables import (
    HAS_FILE,
    collections,
    features,
    pictures,
    records,
    removals,
    sources,
)
from lookalike.storage.backend import Backend
from lookalike.storage.columns import is_id
from lookalike.storage.database import rows_in, unindexed

REMOVED = "You removed it earlier. Restore it from the collection's removed pictures."
RETAINED_DAYS = 30
_RETAINED_SECONDS = RETAINED_DAYS * 24 * 3600
_AT_ONCE = 500


@dataclass(frozen=True)
class Removal:
    id: int
    collection_id: int
    picture_id: int
    is_spare: bool
    removed_at: float | None
    retained: bool
    """Whether its thumbnail, its features and any stored copy are still there."""
    source_id: int | None
    path: str
    label: str
    hash: str
    size: int
    source: str | None
    stored: bool
    """Whether it came from an upload or an archive, so that Lookalike made its own copy."""
    title: str | None
    is_gone: bool
    """Whether its file has gone, so that restoring it can't bring it back at once."""

    @property
    def retained_until(self) -> float | None:
        """Return when the stored copy is deleted. A folder's picture has no such time."""
        is_expiring = self.retained and self.stored
        return self.removed_at + _RETAINED_SECONDS if is_expiring and self.removed_at else None


_REMOVALS: Select[*tuple[Any, ...]] = (
    select(
        *removals.c["id", "collection_id", "picture_id", "is_spare", "removed_at", "retained"],
        *pictures.c["source_id", "path", "label", "hash", "size"],
        sources.c.title,
        func.coalesce(sources.c.kind, SourceKind.FOLDER.value) != SourceKind.FOLDER.value,
        func.coalesce(
            func.nullif(records.c.fields["title"].as_string(), ""),
            pictures.c.details["title"].as_string(),
        ),
        # A removed upload gives up its name, but not its stored copy.
        ~HAS_FILE & ~(pictures.c.stored & (sources.c.kind == SourceKind.UPLOADS.value)),
    )
    .select_from(removals.join(collections).join(pictures, pictures.c.id == removals.c.picture_id))
    .outerjoin(sources, sources.c.id == pictures.c.source_id)
    .outerjoin(records, records.c.picture_id == pictures.c.id)
    .where(collections.c.name.is_not(None))
)


def remove(db: Connection, picture_id: int) -> None:
    """Hide a picture until it is restored."""
    entry = lookup.get(db, picture_id)
    is_spare = membership.held(db, entry.collection_id, [entry.hash])[entry.hash] > 1
    new = insert(removals).values(collection_id=entry.collection_id, picture_id=entry.id)
    new = new.values(is_spare=is_spare, removed_at=time.time(), retained=True)
    removal_id = db.scalar(new.returning(removals.c.id))
    absent_copies = select(pictures.c.id).where(
        pictures.c.hash == entry.hash,
        pictures.c.collection_id == entry.collection_id,
        pictures.c.gone_at != 0,
        pictures.c.removal_id.is_(None),
    )
    ids = [entry.id, *(() if is_spare else db.scalars(absent_copies))]
    _set_removal(db, entry.collection_id, ids, removal_id)
    if (
        db.scalar(select(sources.c.kind).where(sources.c.id == entry.source_id))
        == SourceKind.UPLOADS
    ):
        membership.mark_gone(db, entry.collection_id, [entry.id])  # Its name is free again.
    inheritance.pass_to_identical_files(db, entry.collection_id, [entry.id])


def get(db: Connection, removal_id: int) -> Removal:
    if is_id(removal_id) and (found := _where(db, removals.c.id == removal_id)):
        return found[0]
    raise NotFoundError("That picture has been restored or deleted already.")


def newest(
    db: Connection, collection_id: int, limit: int | None, before: int | None = None
) -> list[Removal]:
    """Return the latest removals. One whose own file has gone names a hidden copy, if it can."""
    query = _REMOVALS.where(removals.c.collection_id == collection_id)
    if before is not None and is_id(before):
        query = query.where(removals.c.id < before)
    found = [Removal(*row) for row in db.execute(query.order_by(removals.c.id.desc()).limit(limit))]
    with_file = select(*pictures.c["removal_id", "source_id", "path"], sources.c.title)
    with_file = with_file.join(sources).where(HAS_FILE).order_by(pictures.c.id)
    gone = (each.id for each in found if each.is_gone)
    copies = {row.removal_id: row for row in rows_in(db, with_file, pictures.c.removal_id, gone)}
    return [
        replace(each, source_id=copy.source_id, path=copy.path, source=copy.title, is_gone=False)
        if (copy := copies.get(each.id))
        else each
        for each in found
    ]


def pictures_of(db: Connection, removal: Removal) -> list[Any]:
    """Return the rows of the removed picture and of the copies that are hidden with it."""
    query = select(pictures).where(pictures.c.removal_id == removal.id)
    return sorted(db.execute(query), key=lambda row: row.id != removal.picture_id)


def applying_to(db: Connection, collection_id: int, hashes: Collection[str]) -> dict[str, int]:
    """Return, by content, the id of the removal that a new picture with that content falls under.

    That is so if a removed picture has or had these bytes or pixels, and no visible one has them.
    """
    if not db.scalar(
        select(removals.c.id).where(removals.c.collection_id == collection_id).limit(1)
    ):
        return {}
    alike = versions.with_same_pixels(db, hashes)
    related = {*hashes, *(other for others in alike.values() for other in others)}
    visible, removed = (
        membership.held(db, collection_id, related),
        _last_copies(db, collection_id, related),
    )
    found = {}
    for hash in set(hashes) - visible.keys():
        others = alike.get(hash, [])
        causes = [hash] if visible.keys() & others else [hash, *others]
        if removal_id := next(filter(None, map(removed.get, causes)), None):
            found[hash] = removal_id
    return found


def retain(db: Connection, removal_ids: Collection[int]) -> None:
    """Note that these removals' files have been read again, which brings their thumbnails back."""
    if removal_ids:
        db.execute(update(removals).where(removals.c.id.in_(removal_ids)).values(retained=True))


def undo(db: Connection, removal: Removal) -> None:
    """Show the picture and its hidden copies again. Those that have no file wait for one."""
    rows = pictures_of(db, removal)
    membership.mark_gone(db, removal.collection_id, _to_read_again(db, removal))
    _set_removal(db, removal.collection_id, [row.id for row in rows], None)
    if rows[0].gone_at and (copies := [row for row in rows if not row.gone_at]):
        heir = max(copies, key=lambda row: (row.hash == removal.hash, row.id))
        inheritance.pass_on(db, {row.id: heir.id for row in rows if row.gone_at})
    db.execute(delete(removals).where(removals.c.id == removal.id))
    make_spares(db, removal.collection_id, [removal.hash])


def make_spares(db: Connection, collection_id: int, hashes: Collection[str]) -> None:
    """Stop excluding contents that the owner wants again. Their removed files become spares."""
    same = select(pictures.c.removal_id).where(
        pictures.c.collection_id == collection_id, pictures.c.hash.in_(hashes)
    )
    db.execute(update(removals).where(removals.c.id.in_(same)).values(is_spare=True))


def needed_spares(db: Connection, collection_id: int) -> list[Removal]:
    """Return the spares whose kept copies have all gone, one for each content."""
    copy = pictures.alias()
    is_shown = select(copy.c.id).where(
        copy.c.hash == pictures.c.hash, copy.c.collection_id == collection_id, ~copy.c.hidden
    )
    is_spare = removals.c.collection_id == collection_id, removals.c.is_spare == true()
    is_readable = HAS_FILE & (pictures.c.hash != "")
    spares = {each.hash: each for each in _where(db, *is_spare, is_readable, ~is_shown.exists())}
    edited = versions.equivalents(db, collection_id, spares, ~pictures.c.hidden)
    covered = {*edited, *_last_copies(db, collection_id, spares)}
    return [spare for hash, spare in spares.items() if hash not in covered]


def purge(backend: Backend, db: Connection, removal: Removal) -> None:
    """Delete what was retained. A file that a rescan could find still stays out."""
    rows = pictures_of(db, removal)
    db.execute(update(removals).where(removals.c.id == removal.id).values(retained=False))
    db.execute(update(pictures).where(pictures.c.removal_id == removal.id).values(stored=False))
    kind = db.scalar(select(sources.c.kind).where(sources.c.id == removal.source_id))
    if kind == SourceKind.UPLOADS and len(rows) == 1:
        others = removals.c.id != removal.id, removals.c.collection_id == removal.collection_id
        # While it is what keeps other copies out, it stays on the list.
        if removal.is_spare or not _where(db, *others, pictures.c.hash == removal.hash):
            _set_removal(db, removal.collection_id, [removal.picture_id], None)
            db.execute(delete(removals).where(removals.c.id == removal.id))
            db.execute(
                update(pictures).where(pictures.c.id == removal.picture_id).values(source_id=None)
            )
    membership.release_contents(backend, db, removal.collection_id, {row.hash for row in rows})


def purge_expired(backend: Backend, db: Connection) -> None:
    """Delete the stored copies of pictures that were removed long enough ago."""
    copy = pictures.alias()
    has_stored_copy = select(copy.c.id).where(copy.c.removal_id == removals.c.id, copy.c.stored)
    is_old = removals.c.removed_at < time.time() - _RETAINED_SECONDS
    expired = _REMOVALS.where(removals.c.retained == true(), is_old, has_stored_copy.exists())
    for row in db.execute(expired.limit(_AT_ONCE)).all():
        purge(backend, db, Removal(*row))


def _last_copies(db: Connection, collection_id: int, hashes: Collection[str]) -> dict[str, int]:
    """Return, by content, a removal that is no spare's, and whose picture has or had it."""
    holders = versions.pictures_ever_with(db, hashes)
    query = select(pictures.c.id, removals.c.id).join(
        removals, removals.c.id == pictures.c.removal_id
    )
    query = query.where(
        unindexed(removals.c.collection_id) == collection_id, removals.c.is_spare == false()
    )
    removal_of = dict(rows_in(db, query, pictures.c.id, set[int]().union(*holders.values())))
    return {
        hash: removal_of[each]
        for hash, ids in holders.items()
        for each in ids
        if each in removal_of
    }


def _to_read_again(db: Connection, removal: Removal) -> list[int]:
    """Return the ids of the removal's pictures that have lost their stored copies or features."""
    has_features = select(features.c.hash).where(features.c.hash == pictures.c.hash).exists()
    is_lacking = (sources.c.kind != SourceKind.FOLDER.value) | ~has_features
    query = select(pictures.c.id).join(sources).where(pictures.c.removal_id == removal.id)
    return list(db.scalars(query.where(~pictures.c.stored, is_lacking)))


def _set_removal(
    db: Connection, collection_id: int, ids: Collection[int], removal_id: int | None
) -> None:
    with membership.changing(db, collection_id, ids):
        db.execute(update(pictures).where(pictures.c.id.in_(ids)).values(removal_id=removal_id))


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[Removal]:
    return [Removal(*row) for row in db.execute(_REMOVALS.where(*conditions))]
