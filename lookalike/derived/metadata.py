"""Reading the metadata of pictures that came in without it."""

import mmap
from collections import Counter
from contextlib import suppress

from sqlalchemy import Connection, Select, select

from lookalike.jobs import batches, queue, report
from lookalike.jobs.attempt import Attempt, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job
from lookalike.library import annotations, collections, lookup, picture_files
from lookalike.library.lookup import Entry
from lookalike.library.tables import contents, members
from lookalike.media.metadata import Metadata, read_metadata
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_BATCH = 200


def start_if_needed(db: Connection, collection_id: int) -> None:
    if not running(db, collection_id) and db.scalar(_unread(collection_id).limit(1)):
        title = "Read dates, cameras and keywords"
        queue.start(db, collection_id, Kind.METADATA, title, {}, first_step="plan metadata")


def start_wherever_needed(backend: Backend) -> None:
    with backend.reading() as db:
        ids = [each.id for each in collections.every(db) if db.scalar(_unread(each.id).limit(1))]
    for collection_id in ids:
        with backend.writing() as db:
            start_if_needed(db, collection_id)


def running(db: Connection, collection_id: int | None = None) -> list[Job]:
    return [job for job in queue.running(db, collection_id) if job.kind == Kind.METADATA]


def plan(attempt: Attempt) -> None:
    with attempt.backend.reading() as db:
        hashes = db.scalars(_unread(attempt.job.collection_id)).all()
    with attempt.finishing() as db:
        batches.add(db, attempt.job.id, "read metadata", in_chunks(hashes, _BATCH))


def read(attempt: Attempt) -> None:
    with attempt.backend.reading() as db:
        copies = lookup.copies(db, None, attempt.items)
    every = {hash: _of_any(attempt.backend, entries) for hash, entries in copies.items()}
    found = {hash: metadata for hash, metadata in every.items() if metadata is not None}
    with attempt.finishing() as db:
        annotations.save_embedded(db, found)
        tally = Counter(read=len(found), offline=len(every) - len(found))
        report.add_to_tally(db, attempt.job.id, tally)


def give_up(attempt: Attempt) -> None:
    """Metadata that crashes the library is as good as none."""
    with attempt.finishing() as db:
        annotations.save_embedded(db, {hash: {} for hash in attempt.items})


def _of_any(backend: Backend, copies: list[Entry]) -> Metadata | None:
    """Mapping a file reads only its header from the disk, so its size must vouch for it."""
    for entry in copies:
        with (
            suppress(OSError, ValueError),
            picture_files.path_of(backend, entry).open("rb") as file,
        ):
            if len(data := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) == entry.size:
                return read_metadata(data)
    return None


def _unread(collection_id: int) -> Select[str]:
    is_held = select(members.c.hash).where(
        members.c.collection_id == collection_id,
        members.c.hash == contents.c.hash,
        members.c.pictures > 0,
    )
    return select(contents.c.hash).where(contents.c.details.is_(None), is_held.exists())


STEPS = {"plan metadata": Step(plan), "read metadata": Step(read, give_up)}
