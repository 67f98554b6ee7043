"""One job brings any producer up to date in a collection.

It lists the contents that lack the producer's output, and makes that in batches. A content whose
drive is away goes to the back of the queue, and the job waits for it there.
"""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection

from lookalike.derived import index_files
from lookalike.derived.content import StoredContent
from lookalike.derived.decoding import DECODING
from lookalike.derived.describing import FeatureProducer
from lookalike.derived.metadata import METADATA
from lookalike.derived.producer import Producer
from lookalike.derived.sampling import SamplingProducer
from lookalike.errors import (
    InvalidInputError,
    MethodError,
    NotFoundError,
    OfflineError,
    TooLargeError,
)
from lookalike.jobs import batches, queue, report
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Job, State
from lookalike.jobs.tables import jobs
from lookalike.library import collections, lookup
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_SECONDS_BETWEEN_RELEASES, _CONTENTS_PLANNED_A_SECOND = 10, 5000


def facts() -> list[Producer[Any]]:
    """Return the producers that every collection has. A new one goes here."""
    return [DECODING, METADATA, SamplingProducer()]


def producers(backend: Backend) -> list[Producer[Any]]:
    """Return every producer that this process can run."""
    return [*facts(), *map(FeatureProducer, backend.methods)]


def catch_up(
    db: Connection,
    collection_id: int,
    among: Iterable[Producer[Any]],
    *,
    parent: Job | None = None,
    unless_begun: bool = False,
) -> list[int]:
    """Start a job for each of the producers that is behind, and return the jobs' ids.

    An unfinished job is replaced, so that it takes in the new contents; `unless_begun` leaves it.
    A running job that reads facts always stays. Most new contents come with theirs; for others, it
    plans again.
    """
    begun, started, running = unfinished(db, collection_id), [], []
    for producer in (each for each in among if each.is_behind(db, collection_id)):
        job = begun.get(producer.name)
        if not job or not (unless_begun or (job.is_running and reads_facts(job))):
            started.append(start(db, collection_id, producer))
        elif job.is_running:
            running.append(job.id)
            if not (unless_begun or producer.runs_on_import):
                batches.reopen(db, job.id, "close index")
                batches.add(db, job.id, "plan index", [[]])
            if job.awaits_drive:  # It may be back.
                queue.change(db, job.id, awaits_drive=False, not_before=0)
    queue.add_children(db, parent, started + running)
    return started


def reads_facts(job: Job) -> bool:
    """Tell whether a job is that of one of the `facts`."""
    return job.kind == Kind.INDEX and not job.requires


def catch_up_everywhere(backend: Backend, among: Iterable[Producer[Any]]) -> None:
    """Start these producers in every collection where they are behind and have no job."""
    with backend.reading() as db:
        ids = [each.id for each in collections.every(db)]
        behind = [(id, each) for each in among for id in ids if each.is_behind(db, id)]
    for collection_id, producer in behind:
        with backend.writing() as db:
            catch_up(db, collection_id, [producer], unless_begun=True)


def start(db: Connection, collection_id: int, producer: Producer[Any]) -> int:
    """Start a producer's job, and return its id. An unfinished one starts over, under its id."""
    if old := unfinished(db, collection_id).get(producer.name):
        batches.start_over(db, old.id, "plan index", "close index")
        queue.change(db, old.id, title=producer.title, priority=producer.priority)
        return old.id
    return queue.start(
        db,
        collection_id,
        Kind.INDEX,
        producer.title,
        {"producer": producer.name},
        first_step="plan index",
        closing_step="close index",
        priority=producer.priority,
        requires=producer.requires,
    )


def unfinished(db: Connection, collection_id: int) -> dict[str, Job]:
    """Return, by producer, the job that is running, has failed or was cancelled."""
    return {job.params["producer"]: job for job in _unfinished(db, collection_id)}


def plan(attempt: Attempt) -> None:
    """Queue the contents that lack the producer's output."""
    producer = _producer(attempt)
    with attempt.writing() as db:
        batches.restart(db, attempt.batch)
    for page in producer.pending(attempt):
        with attempt.writing(LockScope.JOB) as db:
            batches.add(db, attempt.job.id, "produce", in_chunks(page, producer.batch_size))
    with attempt.finishing() as db:
        queue.change(db, attempt.job.id, started_at=None)  # A download is no part of the rate.


def produce(attempt: Attempt) -> None:
    """Make and save the output for one batch. Nothing is stored for a content that fails."""
    producer, made, untouched = _producer(attempt), {}, []
    refused, failed, offline = {}, {}, dict[str, OfflineError]()
    with producer.batch(attempt):
        for hash in attempt.inputs:
            if not producer.has_time():
                untouched.append(hash)
                continue
            try:
                with (content := StoredContent(attempt.backend, hash)).verifying():
                    output = producer.produce(content)
                made[hash] = output
            except (InvalidInputError, TooLargeError) as error:
                refused[hash] = str(error)
            except (NotFoundError, MethodError) as error:
                failed[hash] = str(error)
            except OfflineError as error:
                offline[hash] = error
    if attempt.batch.step == "await drive" and len(offline) == len(attempt.inputs):
        raise offline.popitem()[1]
    with attempt.finishing(producer.lock_scope) as db:
        report.add_to_tally(db, attempt.job.id, producer.save(attempt, db, made))
        _skip(attempt, db, refused | failed)
        producer.reject(attempt, db, refused)
        unfinished = [hash for hash in made if not producer.is_finished(hash, made[hash])]
        batches.requeue(db, attempt.job.id, "produce", [untouched, *([e] for e in unfinished)])
        batches.requeue(db, attempt.job.id, "await drive", [list(offline)])
        _release_early(attempt, db, len(made) - len(unfinished))


def _release_early(attempt: Attempt, db: Connection, finished: int) -> None:
    """Now and then, let the dependent producers have what is finished, so no long file holds it.

    Planning their jobs takes longer in a large collection, so it is done less often there.
    """
    if not (dependents := _dependents(attempt)):
        return
    params, now = queue.get(db, attempt.job.id).params, time.time()
    count = collections.by_id(db, attempt.collection_id).content_count
    interval = _SECONDS_BETWEEN_RELEASES + count / _CONTENTS_PLANNED_A_SECOND
    due = params.get("release_at") or (finished and now + interval)
    if due and now >= due:
        catch_up(db, attempt.collection_id, dependents, parent=attempt.job, unless_begun=True)
        due = None
    queue.change(db, attempt.job.id, params=params | {"release_at": due})


def give_up(attempt: Attempt) -> None:
    """Skip a content that has crashed its process too often."""
    method = attempt.job.requires
    reason = f"It crashed the method {method}." if method else "Reading it again crashed."
    with attempt.finishing() as db:
        _skip(attempt, db, dict.fromkeys(attempt.inputs, reason))
        _producer(attempt).give_up(attempt, db, attempt.inputs)


def close(attempt: Attempt) -> None:
    """Write the index files, and start the producers that need this one's output."""
    index_files.write_missing(attempt.backend, attempt.collection_id)
    with attempt.finishing() as db:
        catch_up(db, attempt.collection_id, _dependents(attempt), parent=attempt.job)


def _dependents(attempt: Attempt) -> list[Producer[Any]]:
    name = attempt.job.params["producer"]
    return [each for each in producers(attempt.backend) if name in each.inputs]


def _producer(attempt: Attempt) -> Producer[Any]:
    name = attempt.job.params["producer"]
    return next(each for each in producers(attempt.backend) if each.name == name)


def _unfinished(db: Connection, collection_id: int) -> list[Job]:
    is_indexing = jobs.c.collection_id == collection_id, jobs.c.kind == Kind.INDEX
    return queue.newest(db, *is_indexing, jobs.c.state != State.DONE)


def _skip(attempt: Attempt, db: Connection, reasons: Mapping[str, str]) -> None:
    copies = lookup.copies(db, attempt.collection_id, reasons)
    paths = {entries[0].path: reasons[hash] for hash, entries in copies.items()}
    outcomes = [FileOutcome(path, Outcome.SKIPPED, reason) for path, reason in paths.items()]
    report.record(db, attempt.job.id, outcomes)


STEPS = {
    "plan index": Step(plan),
    "produce": Step(produce, give_up),
    "await drive": Step(produce, give_up),
    "close index": Step(close),
}
