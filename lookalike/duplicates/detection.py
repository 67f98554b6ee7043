"""This job compares a collection's new pictures with the rest, and then groups them all.

Videos and documents take long to compare, so they follow once the groups of stills are stored.
"""

import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection

from lookalike.duplicates import candidates, grouping
from lookalike.duplicates.candidates import Comparer
from lookalike.duplicates.comparison import Kind as Related
from lookalike.duplicates.comparison import Relation
from lookalike.duplicates.sequences import pending
from lookalike.duplicates.sequences.pending import Pair
from lookalike.errors import ConflictError, TryLaterError
from lookalike.importing.jobs import progress
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import LEFT_OUT, Outcome
from lookalike.jobs.queue import Job, Priority, State
from lookalike.library import collections, index_log
from lookalike.library.copy_groups import COPIES
from lookalike.library.index_log import Log
from lookalike.methods.keypoints import Keypoints
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_BATCH, _PENDING_BATCH = 64, 16
_CARRY_ON = "compare sequences"
SECONDS_A_BATCH, _SECONDS_A_ROUND = 3, 300
"""Pending pairs are compared for so long at once, and for so long before all are grouped again."""


def start(db: Connection, collection_id: int) -> int:
    """Start the job, and return its id. One that is still running takes in the new pictures."""
    if (job := latest(db, collection_id)) and job.is_running:
        batches.drop(db, job.id, _CARRY_ON)  # Their progress is stored, and stills go first.
        queue.change(db, job.id, priority=Priority.SLOW, params=job.params | {"unread": []})
        batches.reopen(db, job.id, "find duplicates")
        batches.close_if_idle(db, job.id)
        return job.id
    return queue.start(
        db,
        collection_id,
        Kind.DUPLICATES,
        "Find duplicates",
        {},
        first_step="find duplicates",
        priority=Priority.SLOW,
    )


def keep_up(db: Connection, collection_id: int, parent: Job | None = None) -> None:
    """Start the job if `keypoints` has seen every picture. Otherwise the end of indexing does.

    That end may be far off if there are videos, so the job then starts, and waits for the stills.
    """
    log = index_log.of_collection(db, collection_id).get(Keypoints.name)
    count = collections.by_id(db, collection_id).content_count
    if log and (log.covered >= count or candidates.lacks(db, log, stills=False)):
        queue.add_children(db, parent, [start(db, collection_id)])


def after_import(db: Connection, job: Job) -> None:
    """Start the job if an import has changed something, or may have brought a drive back."""
    changes = queue.get(db, job.id).tally.keys() - {Outcome.UNCHANGED, *LEFT_OUT}
    if job.collection_id and (changes or candidates.has_undecided(db, job.collection_id)):
        keep_up(db, job.collection_id, job)


def after_indexing(db: Connection, job: Job) -> None:
    """Start the job once `keypoints` has described the new pictures."""
    if job.collection_id and job.requires == Keypoints.name:
        queue.add_children(db, job, [start(db, job.collection_id)])


def start_wherever_needed(backend: Backend) -> None:
    """Compare what an upgrade has left uncompared. A job that failed or was stopped waits."""
    with backend.reading() as db:
        by_collection = (index_log.of_collection(db, each.id) for each in collections.every(db))
        logs = [each[Keypoints.name] for each in by_collection if Keypoints.name in each]
        behind = [
            log.collection_id
            for log in logs
            if (job := latest(db, log.collection_id)) is None or job.state == State.DONE
            if candidates.uncompared(db, log, limit=1)
        ]
    for collection_id in behind:
        with backend.writing() as db:
            keep_up(db, collection_id)


def latest(db: Connection, collection_id: int) -> Job | None:
    return queue.latest(db, Kind.DUPLICATES, collection_id)


def find(attempt: Attempt) -> None:
    """Queue the uncompared contents, or group all if none is left. It runs after each round."""
    backend, job = attempt.backend, attempt.job
    with backend.reading() as db:
        if _awaits_stills(db, attempt.collection_id):
            raise TryLaterError("Waiting until the pictures are indexed with keypoints.")
    log = _log(attempt)
    with backend.reading() as db:
        waiting = candidates.uncompared(db, log)
    if not waiting:
        _decide_again(attempt, log)
    groups = (
        []
        if waiting
        else grouping.Grouper(backend, attempt.collection_id, _comparer(attempt, log)).groups()
    )
    with attempt.finishing() as db:
        if waiting:
            batches.add(db, job.id, "compare", in_chunks(sorted(waiting), _BATCH))
            queue.change(db, job.id, closing_step="find duplicates")
        else:
            grouping.save(db, attempt.collection_id, groups)
            kinds = Counter("groups" if each.kind == COPIES else "similar" for each in groups)
            queue.change(db, job.id, tally={"groups": 0} | kinds)
            _queue_pending(db, job, pending.listed(db, attempt.collection_id))


def _awaits_stills(db: Connection, collection_id: int) -> bool:
    """Return whether stills are on their way. Any other indexing starts this job when it ends."""
    indexing = progress.indexing_jobs(db, [collection_id], Keypoints.name)
    if not (kinds := {each.kind for each in indexing if not each.awaits_drive}):
        return False
    log = index_log.of_collection(db, collection_id).get(Keypoints.name)
    if Kind.IMPORT in kinds or not log or not candidates.lacks(db, log, stills=False):
        return True
    return candidates.lacks(db, log, stills=True)


def _queue_pending(db: Connection, job: Job, pairs: list[Pair]) -> None:
    if pairs:
        batches.add(db, job.id, _CARRY_ON, in_chunks(pairs, _PENDING_BATCH))
        params = queue.get(db, job.id).params | {"regroup_at": time.time() + _SECONDS_A_ROUND}
        queue.change(
            db, job.id, closing_step="find duplicates", priority=Priority.LAST, params=params
        )


def compare(attempt: Attempt) -> None:
    comparer = _comparer(attempt, log := _log(attempt))
    with attempt.backend.reading() as db:
        known = candidates.known_pairs(db, log.collection_id, attempt.inputs)
        # An animation or a TIFF may have been compared while only its first picture was known.
        sequences = [hash for hash in attempt.inputs if hash in comparer.summaries]
        stale = candidates.known_pairs(
            db, log.collection_id, sequences, [Related.SIMILAR, Related.UNDECIDED]
        )
    known -= stale
    found: dict[Pair, Relation | None] = dict.fromkeys(stale)
    found.update(each for hash in attempt.inputs for each in comparer.relations_of(hash, known))
    with attempt.finishing(LockScope.COLLECTION) as db:
        candidates.save(db, log, attempt.inputs, found)


def carry_on(attempt: Attempt) -> None:
    """Compare pending pairs for a few seconds, and put the unfinished ones back in the queue."""
    backend, log = attempt.backend, _log(attempt)
    pairs = [(one, other) for one, other in attempt.inputs]
    with backend.reading() as db:
        begun = pending.progress_of(db, log.collection_id, pairs)
    summaries, found = _comparer(attempt, log).summaries, dict[Pair, Relation | None]()
    deadline = time.monotonic() + SECONDS_A_BATCH
    for pair, reached in begun.items():
        one, other = map(summaries.get, pair)
        found[pair] = (
            pending.carry_on(backend, one, other, reached, deadline) if one and other else None
        )
        if time.monotonic() >= deadline:
            break
    unfinished = [pair for pair, each in found.items() if each and each.kind == Related.PENDING]
    with attempt.finishing(LockScope.COLLECTION) as db:
        candidates.save(db, log, [], found)
        for pair in unfinished:
            pending.save_progress(db, log.collection_id, pair, begun[pair])
        _note_unread(db, attempt.job.id, found)
        left = [*(pair for pair in begun if pair not in found), *unfinished]
        if time.time() < attempt.job.params["regroup_at"]:
            batches.requeue(db, attempt.job.id, _CARRY_ON, [left])


def _note_unread(db: Connection, job_id: int, found: Mapping[Pair, Relation | None]) -> None:
    """Leave the pairs that couldn't be read to the next run, since a bad sector fails each time."""
    if unread := [pair for pair, each in found.items() if each and each.kind == Related.UNDECIDED]:
        params = queue.get(db, job_id).params
        queue.change(db, job_id, params=params | {"unread": [*params.get("unread", ()), *unread]})


def give_up(attempt: Attempt) -> None:
    """Take a pair that keeps crashing its process for two different files."""
    found = dict.fromkeys((one, other) for one, other in attempt.inputs)
    log = _log(attempt)
    with attempt.finishing(LockScope.COLLECTION) as db:
        candidates.save(db, log, [], found)


def _decide_again(attempt: Attempt, log: Log) -> None:
    """Make the comparisons that had to wait for a file, if it is back."""
    unread = set(map(tuple, attempt.job.params.get("unread", ())))
    decidable = candidates.decidable(attempt.backend, log.collection_id)
    for pairs in in_chunks((pair for pair in decidable if pair not in unread), _BATCH):
        found = {pair: _comparer(attempt, log).relation(*pair) for pair in pairs}
        with attempt.writing(LockScope.COLLECTION) as db:
            candidates.save(db, log, [], found)


def _log(attempt: Attempt) -> Log:
    with attempt.backend.reading() as db:
        log = index_log.of_collection(db, attempt.collection_id).get(Keypoints.name)
    if log is None:
        raise ConflictError("This needs the method keypoints. Choose “Look again” to turn it on.")
    return log


def _comparer(attempt: Attempt, log: Log) -> Comparer:
    return attempt.cached(lambda: Comparer(attempt.backend, log), version=log)


STEPS = {
    "find duplicates": Step(find),
    "compare": Step(compare),
    _CARRY_ON: Step(carry_on, give_up),
}
