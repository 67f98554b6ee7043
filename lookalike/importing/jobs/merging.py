"""These functions merge a source into another of the collection's folders that contains it."""

import posixpath
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, select, update

from lookalike.importing.jobs import progress
from lookalike.jobs import queue
from lookalike.jobs.attempt import Attempt
from lookalike.jobs.queue import State
from lookalike.library import inheritance, membership, sources, tables
from lookalike.library.disk import drives, folders
from lookalike.library.membership import Placement
from lookalike.library.sources import Source, SourceKind

_AT_ONCE = 1000


def folder_sources(db: Connection, collection_id: int) -> list[Source]:
    all_sources = sources.of_collection(db, collection_id)
    return [each for each in all_sources if each.kind == SourceKind.FOLDER]


def absorb_inner_sources(attempt: Attempt, outer: Source) -> None:
    """Merge the sources inside `outer` into it. Their pictures keep their ids and removals."""
    with attempt.backend.reading() as db:
        others = [each for each in folder_sources(db, outer.collection_id) if each.id != outer.id]
    for inner in others:
        if (prefix := folders.prefix_within(outer.root, inner.root)) is not None:
            is_done = False
            while not is_done:
                with attempt.writing() as db:
                    is_done = _absorb_some(db, outer, inner, prefix)


def _absorb_some(db: Connection, outer: Source, inner: Source, prefix: str) -> bool:
    for job in progress.of_source(db, inner):
        if job.is_running:
            queue.stop(db, job.id, State.DONE, f"{outer.title} has taken its place.")
    is_inner = tables.pictures.c.source_id == inner.id
    query = select(tables.pictures).where(is_inner, tables.HAS_FILE)
    if rows := db.execute(query.limit(_AT_ONCE)).all():
        standing = membership.at_paths(db, outer.id, (prefix + row.path for row in rows))
        # Of two pictures for one file, the visible one stays, or else the older.
        pairs = (
            sorted([row, standing[prefix + row.path]], key=lambda each: (each.hidden, each.id))
            for row in rows
            if prefix + row.path in standing
        )
        heirs = {loser.id: winner.id for winner, loser in pairs}
        membership.mark_gone(db, outer.collection_id, heirs)
        inheritance.pass_on(db, heirs)
        staying = {row.id: _beneath(prefix, row) for row in rows if row.id not in heirs}
        membership.move(db, outer, staying)
        return False
    gone = update(tables.pictures).where(is_inner)
    db.execute(gone.values(source_id=outer.id, path=prefix + tables.pictures.c.path))
    places = {prefix + folder: place for folder, place in drives.recorded(db, inner.id).items()}
    drives.record(db, outer.id, places | drives.recorded(db, outer.id))
    db.execute(delete(tables.sources).where(tables.sources.c.id == inner.id))
    return True


def _beneath(prefix: str, row: Any) -> Placement:
    has_custom_label = row.label != posixpath.dirname(row.path)  # As Wang's classes are.
    path = prefix + row.path
    label = row.label if has_custom_label else posixpath.dirname(path)
    return replace(Placement.of(row), path=path, label=label)
