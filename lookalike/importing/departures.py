"""These functions find files that have left their places, and pass on their pictures' work."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from lookalike.derived import thumbnails
from lookalike.importing.reading import DecodedFile
from lookalike.library import inheritance, lookup, membership, removals, sources, tables, versions
from lookalike.library.disk.drives import Drives
from lookalike.library.membership import Placement
from lookalike.library.sources import Source, SourceKind
from lookalike.library.tables import HAS_FILE, IS_GONE, collections, pictures
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, rows_in, unindexed
from lookalike.storage.names import to_file_name

_AT_ONCE = 1000
_WITH_FILE = select(*pictures.c["id", "source_id", "path"]).where(HAS_FILE)

Vacated = dict[int, tuple[int, str]]
"""By a picture's id, the source and the path that its file has left."""


def moved_from_other_folders(
    backend: Backend, source: Source, files: Sequence[DecodedFile]
) -> Vacated:
    """Return the pictures with these bytes or pixels whose files have left the other folders.

    Those folders may not be scanned until later.
    """
    with backend.reading() as db:
        if not (others := _other_folders(db, source)):
            return {}
        checksums = {
            thumbnails.checksum_of(each.decoded.thumbnail) for each in files if each.decoded
        }
        alike = select(tables.items.c.hash).where(tables.items.c.thumbnail_checksum.in_(checksums))
        hashes = {each.placement.hash for each in files}
        hashes = hashes.union(db.scalars(alike), *versions.with_same_pixels(db, hashes).values())
        elsewhere = _WITH_FILE.where(unindexed(pictures.c.source_id).in_(others))
        rows = rows_in(db, elsewhere, pictures.c.hash, hashes)
    return _vacated(backend, others, rows)


def removed_from_other_folders(backend: Backend, source: Source) -> Vacated:
    """Return the removed pictures whose files have left the other watched folders.

    If one was edited and moved here before its own folder is looked at, it would be published.
    """
    with backend.reading() as db:
        folders = _other_folders(db, source).values()
        if not (others := {each.id: each for each in folders if each.watched and not each.offline}):
            return {}
        ids = select(tables.removals.c.id).where(
            tables.removals.c.collection_id == source.collection_id, ~tables.removals.c.is_spare
        )
        is_elsewhere = unindexed(pictures.c.source_id).in_(others)
        rows = db.execute(_WITH_FILE.where(pictures.c.removal_id.in_(ids), is_elsewhere)).all()
    return _vacated(backend, others, rows)


def pass_on_some_work(db: Connection, collection_id: int) -> bool:
    """Pass the work of the next pictures that have gone to their copies; False if none is left."""
    is_collection = collections.c.id == collection_id
    since = db.scalar(select(collections.c.settled_until).where(is_collection))
    in_collection = unindexed(pictures.c.collection_id) == collection_id
    gone = select(pictures.c.id, pictures.c.gone_at)
    gone = gone.where(IS_GONE, pictures.c.gone_at > since, in_collection)
    some = gone.order_by(pictures.c.gone_at).limit(_AT_ONCE).subquery()
    if (until := db.scalar(select(func.max(some.c.gone_at)))) is None:
        return False
    is_deleted = pictures.c.removal_id.is_(None) & pictures.c.source_id.is_not(None)
    for ids in in_chunks(db.scalars(gone.where(pictures.c.gone_at <= until, is_deleted)).all()):
        inheritance.pass_to_identical_files(db, collection_id, ids)
    db.execute(update(collections).where(is_collection).values(settled_until=until))
    return True


def recall_spares(db: Connection, collection_id: int) -> dict[tuple[int, str], str | None]:
    """Give each picture that has lost its last file the file of a removed spare.

    Returns, by each such file's source and path, the path that its picture had.
    """
    recalled: dict[tuple[int, str], str | None] = {}
    live = {each.id: each for each in sources.of_collection(db, collection_id)}
    for spare in removals.needed_spares(db, collection_id):
        if not (source := live.get(spare.source_id or 0)):
            continue
        is_deleted = ~HAS_FILE, pictures.c.removal_id.is_(None)
        gone = versions.equivalents(db, collection_id, [spare.hash], *is_deleted).get(
            spare.hash, []
        )
        kept = max(gone, key=lambda each: (each.gone_at, each.hash == spare.hash), default=None)
        row = removals.pictures_of(db, spare)[0]
        removals.undo(db, spare)
        if kept and lookup.by_ids(db, [row.id]):
            inheritance.pass_on(db, {row.id: kept.id})
            with membership.changing(db, collection_id, [row.id]):
                db.execute(delete(pictures).where(pictures.c.id == row.id))
            membership.move(db, source, {kept.id: Placement.of(row)})
        recalled[source.id, spare.path] = kept.path if kept else None
    return recalled


def _other_folders(db: Connection, source: Source) -> dict[int, Source]:
    """Return, by id, the collection's other folders; none unless the source is a folder too."""
    all_sources = sources.of_collection(db, source.collection_id)
    folders = {each.id: each for each in all_sources if each.kind == SourceKind.FOLDER}
    return folders if folders.pop(source.id, None) else {}


def _vacated(backend: Backend, folders: Mapping[int, Source], rows: Iterable[Any]) -> Vacated:
    """Return those of the pictures whose files are missing from a drive that is there."""
    drives = cache(lambda source_id: Drives(backend, folders[source_id]))
    return {
        number: (source_id, path)
        for number, source_id, path in rows
        if _is_not_there(folders[source_id].root / to_file_name(path))
        and drives(source_id).offline_folder(path) is None
    }


def _is_not_there(path: Path) -> bool:
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
