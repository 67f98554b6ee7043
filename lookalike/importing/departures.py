"""Settling what follows when files leave their places."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection, delete, select

from lookalike.catalog import Catalog, inheritance, membership, removals, sources
from lookalike.catalog.database import in_chunks
from lookalike.catalog.filters import unindexed
from lookalike.catalog.membership import Placement
from lookalike.catalog.names import to_file_name
from lookalike.catalog.schema import HAS_FILE, IS_GONE, pictures
from lookalike.catalog.sources import Source, SourceKind
from lookalike.importing.drives import Drives


def moved_from_other_folders(
    catalog: Catalog, source: Source, files: Sequence[Placement]
) -> list[int]:
    """Return the pictures with these bytes whose files have left the collection's other folders.

    Those folders may not be scanned until later.
    """
    with catalog.reading() as db:
        every = sources.of_collection(db, source.collection_id)
        others = {each.id: each for each in every if each.kind == SourceKind.FOLDER}
        if not others.pop(source.id, None) or not others:
            return []
        query = select(*pictures.c["id", "source_id", "path"]).where(
            pictures.c.hash.in_({each.hash for each in files}),
            unindexed(pictures.c.source_id).in_(others),
            HAS_FILE,
        )
        rows = [(number, others[own], path) for number, own, path in db.execute(query)]
    return [
        number
        for number, other, path in rows
        if _is_not_there(other.root / to_file_name(path))
        and Drives(catalog, other).offline_folder(path) is None
    ]


def pass_on_work(db: Connection, collection_id: int, since: float) -> None:
    """Pass the work of pictures that have gone since then to their identical files."""
    is_own = unindexed(pictures.c.collection_id) == collection_id
    query = select(pictures.c.id).where(IS_GONE, pictures.c.gone_at >= since, is_own)
    for ids in in_chunks(db.scalars(query.where(pictures.c.removal_id.is_(None))).all()):
        inheritance.pass_to_identical_files(db, collection_id, ids)


def recall_spares(db: Connection, collection_id: int) -> dict[tuple[int, str], str | None]:
    """Give each picture that has lost its last file the file of a removed spare.

    Returns, by each such file's source and path, the path that its picture had.
    """
    recalled: dict[tuple[int, str], str | None] = {}
    live = {each.id: each for each in sources.of_collection(db, collection_id)}
    for spare in removals.needed_spares(db, collection_id):
        if not (source := live.get(spare.source_id or 0)):
            continue
        kept = db.execute(
            select(pictures)
            .where(pictures.c.hash == spare.hash, pictures.c.collection_id == collection_id)
            .where(pictures.c.gone_at != 0, pictures.c.removal_id.is_(None))
            .order_by(pictures.c.gone_at.desc())
        ).first()
        if kept and spare.retained:
            row = removals.pictures_of(db, spare)[0]
            removals.undo(db, spare)
            inheritance.pass_on(db, {row.id: kept.id})
            with membership.changing(db, collection_id, [row.id]):
                db.execute(delete(pictures).where(pictures.c.id == row.id))
            membership.move(db, source, {kept.id: Placement.of(row)})
        else:
            removals.undo(db, spare)
        recalled[source.id, spare.path] = kept.path if kept else None
    return recalled


def _is_not_there(path: Path) -> bool:
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
