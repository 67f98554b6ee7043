"""This module lets videos and documents into a collection that was public before they were read."""

from sqlalchemy import Connection, select

from lookalike.derived import indexing
from lookalike.importing.jobs import starting
from lookalike.library import collections, index_log
from lookalike.library.collections import Collection
from lookalike.library.sources import SourceKind
from lookalike.library.tables import IS_SEQUENCE, contents, members
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks


def end_wait(backend: Backend, db: Connection, collection: Collection) -> list[int]:
    """Stop leaving them out, and return the ids of the jobs that take them in."""
    if not collection.awaits_consent:
        return []
    collections.record_consent(db, collection)
    _list_frames_and_pages(db, collection.id)
    rescans = [
        starting.start_scan(db, source, "Rescan", unasked=True)
        for source in starting.rescannable(db, collection.id)
        if source.kind == SourceKind.FOLDER or source.root.is_file()
    ]
    return rescans + indexing.catch_up(db, collection.id, indexing.producers(backend))


def _list_frames_and_pages(db: Connection, collection_id: int) -> None:
    """Index the frames and pages that other collections with the same files have had read."""
    query = (
        select(contents.c.hash)
        .join(members, members.c.hash == contents.c.hash)
        .where(members.c.collection_id == collection_id, IS_SEQUENCE)
    )
    for hashes in in_chunks(db.scalars(query).all()):
        for change in (index_log.retire, index_log.extend):
            for log in index_log.of_collection(db, collection_id).values():
                change(db, log, hashes)
