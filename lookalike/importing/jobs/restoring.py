"""This module brings a removed picture back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from lookalike.derived import indexing
from lookalike.importing.jobs import starting
from lookalike.library import collections, lookup, membership, removals, sources
from lookalike.library.disk import folders
from lookalike.library.membership import Placement
from lookalike.library.sources import Source, SourceKind
from lookalike.library.tables import HAS_FILE, pictures
from lookalike.storage.backend import Backend
from lookalike.storage.names import Numbering


def restore(
    backend: Backend, removal_id: int, then: Callable[[Connection, int], None]
) -> tuple[int | None, list[int]]:
    """Return the picture's id if it is back at once, or else the rescans that look for its file.

    `then` is given the collection's id, in the transaction that takes the removal back.
    """
    with backend.writing() as db:
        removal = removals.get(db, removal_id)
        sources_by_id = {each.id: each for each in sources.of_collection(db, removal.collection_id)}
        rows = removals.pictures_of(db, removal)
        source = sources_by_id.get(removal.source_id or 0)
        if source and source.kind == SourceKind.UPLOADS and removal.retained:
            _give_free_name(db, source, rows[0])
        removals.undo(db, removal)
        indexing.catch_up(db, removal.collection_id, indexing.producers(backend), unless_begun=True)
        then(db, removal.collection_id)
        visible = lookup.by_ids(db, (row.id for row in rows))
        name = collections.by_id(db, removal.collection_id).name
    for row in rows:
        if row.id in visible and (row.stored or _is_unchanged(sources_by_id[row.source_id], row)):
            return row.id, []
    can_rescan = any(each.can_rescan for each in sources_by_id.values())
    return None, starting.rescan(backend, name) if can_rescan else []


def _give_free_name(db: Connection, source: Source, row: Any) -> None:
    """Put a restored upload under a free name, since another may have taken its old one."""
    taken = db.scalars(select(pictures.c.path).where(pictures.c.source_id == source.id, HAS_FILE))
    path = Numbering(taken).claim(row.path)
    membership.move(db, source, {row.id: replace(Placement.of(row), path=path)})


def _is_unchanged(source: Source, row: Any) -> bool:
    return folders.stamp(source.root, row.path) == [row.path, row.size, row.modified]
