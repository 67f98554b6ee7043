"""These functions keep track of a source's side files: sidecars, and files that were left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select

from lookalike.library import sidecar_names
from lookalike.library.sidecar_names import Sidecar
from lookalike.library.tables import side_files
from lookalike.media.metadata import Stated
from lookalike.storage.database import in_chunks, insert_new, is_in


class SideFile(NamedTuple):
    size: int
    modified: int
    details: Stated | None = None
    still: list[str | int] | None = None
    """Of a Live Photo's clip: the path, size and time of its still."""


def stamps(db: Connection, source_id: int, where: ColumnElement[bool]) -> dict[str, SideFile]:
    """Return the side files' sizes and times, by path, without their metadata."""
    query = select(*side_files.c["path", "size", "modified", "still"])
    rows = db.execute(query.where(side_files.c.source_id == source_id, where))
    return {path: SideFile(size, modified, still=still) for path, size, modified, still in rows}


def save(db: Connection, source_id: int, files: Mapping[str, SideFile | None]) -> set[str]:
    """Store side files, by path, and return the targets that this touches. None deletes one."""
    deletion = delete(side_files).where(side_files.c.source_id == source_id)
    targets: set[str | None] = set()
    for paths in in_chunks(files):
        deleted = deletion.where(side_files.c.path.in_(paths)).returning(side_files.c.target)
        targets.update(db.scalars(deleted))
    rows = []
    for path, file in files.items():
        if file:
            targets.add(target := sidecar_names.target_of(path) if file.details else None)
            rows.append({"source_id": source_id, "path": path, "target": target, **file._asdict()})
    insert_new(db, side_files, rows)
    return set(filter(None, targets))


def sidecars_of(db: Connection, source_id: int, paths: Iterable[str]) -> dict[str, list[Stated]]:
    """Return what each picture's sidecars say, by its path, in the order of `choose`."""
    paths, by_target = list(paths), defaultdict(list)
    targets = {target for path in paths for target in sidecar_names.targets_of(path)}
    query = select(*side_files.c["path", "target", "details"]).where(
        side_files.c.source_id == source_id, is_in(db, side_files.c.target, targets)
    )
    for path, target, details in sorted(db.execute(query), key=lambda row: row.path):
        by_target[target].append(Sidecar(path, details))
    return {
        path: [each.details for each in sidecar_names.choose(path, by_target)] if by_target else []
        for path in paths
    }
