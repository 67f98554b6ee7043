"""Bringing a removed picture back."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection, select

from lookalike.catalog import Catalog, collections, lookup, membership, removals, schema, sources
from lookalike.catalog.membership import Placement
from lookalike.catalog.names import Numbering, to_file_name
from lookalike.catalog.removals import Removal
from lookalike.catalog.sources import Source, SourceKind
from lookalike.importing import folders
from lookalike.jobs import indexing, metadata
from lookalike.jobs.imports import starting


def restore(catalog: Catalog, removal_id: int) -> tuple[int | None, list[int]]:
    """The picture's id if it is back at once; otherwise the rescans that look for its file."""
    with catalog.writing() as db:
        removal = removals.get(db, removal_id)
        every = sources.of_collection(db, removal.collection_id)
        source = next((each for each in every if each.id == removal.source_id), None)
        if source and removal.picture_id and (placement := _placement(db, source, removal)):
            membership.bring_back(db, source, removal.picture_id, placement)
            removals.forget(catalog, db, removal)
            indexing.catch_up(catalog, db, source.collection_id, unless_begun=True)
            metadata.start_if_needed(db, source.collection_id)
            return removal.picture_id, []
        removals.forget(catalog, db, removal)
        name = collections.by_id(db, removal.collection_id).name
    return None, starting.rescan(catalog, name) if any(each.can_rescan for each in every) else []


def _placement(db: Connection, source: Source, removal: Removal) -> Placement | None:
    if not (removal.retained and removal.hash and lookup.known_contents(db, [removal.hash])):
        return None
    same = removal.label, removal.hash, removal.size, removal.modified, removal.stored
    placement = Placement(removal.path, *same)
    standing = membership.at_paths(db, source.id, [removal.path]).get(removal.path)
    if standing and not standing.missing:
        if source.kind != SourceKind.UPLOADS:
            return None
        own = select(schema.pictures.c.path).where(schema.pictures.c.source_id == source.id)
        return replace(placement, path=Numbering(db.scalars(own)).claim(removal.path))
    return placement if removal.stored or _is_unchanged(source, removal) else None


def _is_unchanged(source: Source, removal: Removal) -> bool:
    with suppress(OSError):
        status = (source.root / to_file_name(removal.path)).stat()
        return (status.st_size, folders.modified(status)) == (removal.size, removal.modified)
    return False
