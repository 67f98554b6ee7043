"""These are an import's later steps, which read batches of files and then start the producers."""

from sqlalchemy import Connection

from lookalike.derived import index_files, indexing
from lookalike.derived.describing import SLOWEST_SECONDS, FeatureProducer
from lookalike.importing import departures, saving
from lookalike.importing.jobs import clips, file_queue, history, placing, uploading
from lookalike.importing.reading import DecodedFile, read_batch
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Priority
from lookalike.library import index_log, membership, side_files, sources
from lookalike.library.disk.source_files import Queued
from lookalike.library.side_files import SideFile
from lookalike.library.sources import Source, SourceKind


def read(attempt: Attempt) -> None:
    placing.wait_for_other_scans(attempt)
    backend, files = attempt.backend, [Queued(*queued) for queued in attempt.inputs]
    with backend.reading() as db:
        source = sources.get(db, attempt.job.params["source"])
        logs = index_log.of_collection(db, source.collection_id).values()
    methods = [backend.methods[log.method] for log in logs if log.method in backend.methods]
    quick = [method for method in methods if method.cost is None]
    slow = [
        each for each in methods if each.cost and each.cost.seconds_per_picture < SLOWEST_SECONDS
    ]
    ready = [method for method in slow if method.is_prepared]
    if attempt.is_last_try:
        decoded, skipped = _decode_only(attempt, source, files)
    else:
        decoded, skipped = read_batch(backend, source, quick, files, slow_methods=ready)
    placements = [each.placement for each in decoded]
    moved = departures.moved_from_other_folders(backend, source, decoded)
    with attempt.finishing(LockScope.JOB) as db:
        source = sources.get(db, source.id)
        saving.save_contents(backend, db, decoded)
        attempt.lock_collection(db)
        membership.mark_gone_from(db, source.collection_id, moved)
        outcomes = placing.place_or_defer(attempt, db, source, placements) + skipped
        file_queue.record(backend, db, attempt.job.id, outcomes)
        _remember_left_out(db, source, files, outcomes)
        awaited = [FeatureProducer(each) for each in slow if each.by_default and each not in ready]
        if awaited and any(each.is_large for each in decoded):
            for producer in awaited:  # Its job fetches the model, which later batches can use.
                producer.priority = Priority.NORMAL
            indexing.catch_up(
                db, source.collection_id, awaited, parent=attempt.job, unless_begun=True
            )


def _remember_left_out(
    db: Connection, source: Source, files: list[Queued], outcomes: list[FileOutcome]
) -> None:
    """Record a folder's left-out files, so that the watcher doesn't take them for changes again."""
    kinds = {Outcome.SKIPPED, Outcome.VIDEO, Outcome.DOCUMENT, Outcome.OTHER}
    skipped = {each.path for each in outcomes if each.outcome in kinds}
    stamps = {
        each.path: SideFile(each.size, each.modified) for each in files if each.path in skipped
    }
    if source.kind == SourceKind.FOLDER:
        side_files.save(db, source.id, stamps)


def _decode_only(
    attempt: Attempt, source: Source, files: list[Queued]
) -> tuple[list[DecodedFile], list[FileOutcome]]:
    """Read files without methods or metadata, in case one of those caused the crashes."""
    attempt.set_crash_reason("It crashed the decoder.")
    try:
        decoded = read_batch(attempt.backend, source, [], files, with_metadata=False)
    except MemoryError:
        attempt.set_crash_reason("There is not enough memory to decode it.")
        raise
    attempt.set_crash_reason(None)
    return decoded


def give_up(attempt: Attempt) -> None:
    if not (reason := attempt.batch.crash_reason):
        attempt.fail_for_crashing()
    outcomes = [FileOutcome(path, Outcome.SKIPPED, reason) for path, *_ in attempt.inputs]
    with attempt.finishing() as db:
        file_queue.record(attempt.backend, db, attempt.job.id, outcomes)
        source = sources.get(db, attempt.job.params["source"])
        _remember_left_out(db, source, [Queued(*queued) for queued in attempt.inputs], outcomes)


def close(attempt: Attempt) -> None:
    uploading.wait_for_the_rest(attempt)
    placing.place_deferred(attempt)
    clips.take_out_earlier(attempt)
    placing.finish_departures(attempt)
    index_files.write_missing(attempt.backend, attempt.collection_id)
    with attempt.finishing() as db:
        producers = indexing.producers(attempt.backend)
        indexing.catch_up(db, attempt.collection_id, producers, parent=attempt.job)
        history.prune(db, attempt.collection_id)


STEPS = {"read": Step(read, give_up), "close import": Step(close)}
