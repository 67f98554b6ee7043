"""These functions keep track of a source's side files: sidecars, and files that were left out."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select

from lookalike.library.tables import side_files
from lookalike.media.metadata import Metadata
from lookalike.storage.database import in_chunks, insert_new, rows_in

SIDECAR_SUFFIXES = (".xmp", ".XMP")


class SideFile(NamedTuple):
    size: int
    modified: int
    details: Metadata | None = None


def is_sidecar(path: str) -> bool:
    return path.endswith(SIDECAR_SUFFIXES)


def stamps(db: Connection, source_id: int, where: ColumnElement[bool]) -> dict[str, SideFile]:
    """Return the side files' sizes and times, by path, without their metadata."""
    query = select(*side_files.c["path", "size", "modified"])
    rows = db.execute(query.where(side_files.c.source_id == source_id, where))
    return {path: SideFile(size, modified) for path, size, modified in rows}


def save(db: Connection, source_id: int, files: Mapping[str, SideFile | None]) -> None:
    """Store side files, by path. None deletes that path's row."""
    deletion = delete(side_files).where(side_files.c.source_id == source_id)
    for paths in in_chunks(files):
        db.execute(deletion.where(side_files.c.path.in_(paths)))
    rows = [
        {"source_id": source_id, "path": path, **file._asdict()}
        for path, file in files.items()
        if file
    ]
    insert_new(db, side_files, rows)


def sidecars_of(db: Connection, source_id: int, paths: Iterable[str]) -> dict[str, Metadata]:
    """Return each picture's metadata from its sidecars, by the picture's path.

    `a.cr2.xmp` overrides `a.xmp`, which a RAW file and its JPEG share.
    """
    wanted = {
        path: [
            stem + suffix
            for stem in (posixpath.splitext(path)[0], path)
            for suffix in SIDECAR_SUFFIXES
        ]
        for path in paths
    }
    query = select(*side_files.c["path", "details"]).where(side_files.c.source_id == source_id)
    possible = (name for names in wanted.values() for name in names)
    found: dict[str, Metadata] = dict(rows_in(db, query, side_files.c.path, possible))
    merged: dict[str, Metadata] = {path: {} for path in wanted}
    for path, names in wanted.items():
        for name in names:
            merged[path] |= found.get(name) or {}
    return merged
