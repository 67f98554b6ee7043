"""Reading again what an earlier version of a decoder read, and redoing what comes out otherwise.

A picture's old features serve until all its new ones are ready.
"""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, Select, select, update

from lookalike.derived import features, index_files, indexing, thumbnails
from lookalike.duplicates import candidates
from lookalike.errors import InvalidInputError, TooLargeError, UnavailableError
from lookalike.importing.reading import content_row
from lookalike.jobs import batches, queue, report
from lookalike.jobs.attempt import Attempt, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Priority
from lookalike.library import index_log, lookup, membership, picture_files, sources
from lookalike.library.tables import contents, members
from lookalike.media import decode, thumbnail
from lookalike.media.decoders import OUTDATED_KEYS
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods.own import ImportedVectors
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_BATCH = 16

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Reading:
    content: dict[str, Any]
    thumbnail: bytes
    vectors: dict[str, bytes] | None
    """By method key; None if the pixels are as they were."""


def start_if_needed(db: Connection, collection_id: int) -> None:
    is_begun = any(job.is_running for job in queue.of_kind(db, Kind.MENDING, collection_id))
    if not is_begun and db.scalar(_outdated(collection_id).limit(1)):
        queue.start(
            db,
            collection_id,
            Kind.MENDING,
            "Read again with newer decoders",
            {},
            first_step="plan mending",
            closing_step="close mending",
            priority=Priority.SLOW,
        )


def plan(attempt: Attempt) -> None:
    with attempt.backend.reading() as db:
        hashes = db.scalars(_outdated(attempt.job.collection_id)).all()
    with attempt.finishing() as db:
        batches.add(db, attempt.job.id, "mend", in_chunks(hashes, _BATCH))


def mend(attempt: Attempt) -> None:
    backend, readings, faults, tally = attempt.backend, {}, {}, Counter[str]()
    for hash in attempt.items:
        try:
            if (data := picture_files.read(backend, None, hash)) is None:
                tally["offline"] += 1
            else:
                readings[hash] = _read(attempt, hash, data)
        except (InvalidInputError, TooLargeError) as error:
            faults[hash] = str(error)
    with attempt.finishing() as db:
        for hash in lookup.outdated_contents(db, readings):
            _save(attempt, db, hash, readings[hash])
            tally["unchanged" if readings[hash].vectors is None else "mended"] += 1
        report.add_to_tally(db, attempt.job.id, tally)
        _hide_unreadable(attempt, db, faults)


def give_up(attempt: Attempt) -> None:
    with attempt.finishing() as db:
        copies = lookup.copies(db, attempt.job.collection_id, attempt.items).values()
        reason = "Reading it again crashed. It stays as it was."
        outcomes = [FileOutcome(entries[0].path, Outcome.SKIPPED, reason) for entries in copies]
        report.record(attempt.backend, db, attempt.job.id, outcomes)


def close(attempt: Attempt) -> None:
    index_files.write_missing(attempt.backend, attempt.job.collection_id)
    with attempt.finishing() as db:
        indexing.catch_up(attempt.backend, db, attempt.job.collection_id, unless_begun=True)


def _outdated(collection_id: int) -> Select[str]:
    is_held = select(members.c.hash).where(
        members.c.collection_id == collection_id,
        members.c.hash == contents.c.hash,
        members.c.pictures > 0,
    )
    return select(contents.c.hash).where(contents.c.decoder.in_(OUTDATED_KEYS), is_held.exists())


def _read(attempt: Attempt, hash: str, data: bytes) -> _Reading:
    backend, picture = attempt.backend, cache(lambda side: decode(data, side=side))
    content = content_row(hash, picture(WORKING_SIDE))
    if (small := thumbnail(picture(WORKING_SIDE))) == thumbnails.stored(backend, hash):
        return _Reading(content, small, None)
    with backend.reading() as db:
        keys = features.keys_of(db, hash) - _imported_keys(backend)
    vectors = {}
    versions = (version for each in backend.methods for version in (each, each.predecessor))
    for method in (each for each in versions if each and each.key in keys):
        try:
            method.prepare(attempt.progress)
            vectors[method.key] = features.compute(method, picture(method.side))
        except UnavailableError as error:  # That method's own job will try again, and report it.
            log.warning("%s", error)
    return _Reading(content, small, vectors)


def _save(attempt: Attempt, db: Connection, hash: str, reading: _Reading) -> None:
    db.execute(update(contents).where(contents.c.hash == hash).values(reading.content))
    if reading.vectors is None:
        return
    candidates.forget(db, hash)
    thumbnails.save(attempt.backend, db, {hash: reading.thumbnail})
    for key in features.keys_of(db, hash) - _imported_keys(attempt.backend):
        index_log.discard_vectors(db, key, [hash])
    features.save(db, {hash: reading.vectors})
    for key in reading.vectors:
        index_log.relist(db, key, [hash])


def _imported_keys(backend: Backend) -> set[str]:
    """Those vectors can't be made again."""
    return {each.key for each in backend.methods.own if isinstance(each, ImportedVectors)}


def _hide_unreadable(attempt: Attempt, db: Connection, reasons: Mapping[str, str]) -> None:
    """An upload stays, since it may be somebody's only copy."""
    collection_id = attempt.job.collection_id
    entries = [each for own in lookup.copies(db, collection_id, reasons).values() for each in own]
    elsewhere = {each.id for each in sources.of_collection(db, collection_id) if each.can_rescan}
    ids = [each.id for each in entries if each.source_id in elsewhere]
    membership.mark_gone(db, collection_id, ids)
    outcomes = {
        each.path: FileOutcome(each.path, Outcome.SKIPPED, reasons[each.hash]) for each in entries
    }
    report.record(attempt.backend, db, attempt.job.id, list(outcomes.values()))


STEPS = {"plan mending": Step(plan), "mend": Step(mend, give_up), "close mending": Step(close)}
