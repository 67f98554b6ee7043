"""Moving from a method's predecessor to the method. The old features serve meanwhile.

Each collection has a job that makes its new features. The last to end switches all at once.
"""

from sqlalchemy import Connection

from lookalike.derived import features, index_files, indexing
from lookalike.errors import TryLaterError
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, Priority, State
from lookalike.library import collections, index_log
from lookalike.library.index_log import Log
from lookalike.methods import Method
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_HELD_BACK = (
    "The old vectors serve until the other collections are upgraded too. "
    "Retry any upgrade that failed or was cancelled."
)


def start_wherever_needed(backend: Backend) -> None:
    """A job that has failed, or that the owner has stopped, waits for a retry."""
    with backend.reading() as db:
        outdated = [method for method in backend.methods if _old_logs(db, method)]
    for method in outdated:
        with backend.writing() as db:
            for log in _old_logs(db, method):
                if (job := _latest(db, log)) is None or job.state == State.DONE:
                    _start(db, log)


def plan(attempt: Attempt) -> None:
    method, collection_id = _method(attempt), attempt.job.collection_id
    method.prepare(attempt.progress)
    with attempt.backend.reading() as db:
        log = index_log.of_collection(db, collection_id)[method.name]
        waiting = index_log.undescribed_by(db, log, method.key)
    with attempt.finishing(LockScope.JOB) as db:
        batches.add(db, attempt.job.id, "describe", in_chunks(waiting, indexing.BATCH))
        queue.change(db, attempt.job.id, started_at=None)  # The download is no part of the rate.


def close(attempt: Attempt) -> None:
    method = _method(attempt)
    with attempt.finishing() as db:
        logs = _old_logs(db, method)
        others = [log for log in logs if log.collection_id != attempt.job.collection_id]
        for log in others:
            if _latest(db, log) is None:
                _start(db, log)
        jobs = [job for log in others if (job := _latest(db, log))]
        if any(job.state != State.DONE for job in jobs):
            queue.change(db, attempt.job.id, params=attempt.job.params | {"remark": _HELD_BACK})
            return
        _switch(attempt, db, method, logs)
        for job in jobs:
            queue.change(db, job.id, note="")
        batches.reopen(db, attempt.job.id, "clear old features")


def clear(attempt: Attempt) -> None:
    backend, method = attempt.backend, _method(attempt)
    after: str | None = ""
    while method.predecessor and after is not None:
        with attempt.writing() as db:
            after = features.delete_some(db, method.predecessor, after)
    with backend.reading() as db:
        logs = index_log.with_key(db, method.key)
    for log in logs:
        index_files.replace(backend, log)
    with attempt.finishing():
        pass


def _switch(attempt: Attempt, db: Connection, method: Method, logs: list[Log]) -> None:
    ids = {log.collection_id for log in logs}
    if any(job.kind == Kind.EVALUATION and job.collection_id in ids for job in queue.running(db)):
        raise TryLaterError("Waiting until the evaluations have ended.")
    for log in logs:
        # Files that couldn't be read, or that came back just now. They are tried again below.
        index_log.retire(db, log, index_log.undescribed_by(db, log, method.key))
    index_log.switch(db, attempt.job.params["from"], method.key)
    for log in logs:
        indexing.catch_up(attempt.backend, db, log.collection_id, [method])


def _old_logs(db: Connection, method: Method) -> list[Log]:
    """Not those of collections that are being deleted."""
    logs = index_log.with_key(db, method.predecessor.key) if method.predecessor else []
    present = {each.id for each in collections.every(db)} if logs else set()
    return [log for log in logs if log.collection_id in present]


def _latest(db: Connection, log: Log) -> Job | None:
    every = queue.of_kind(db, Kind.UPGRADE, log.collection_id)
    return next((job for job in every if job.params["from"] == log.method_key), None)


def _start(db: Connection, log: Log) -> None:
    queue.start(
        db,
        log.collection_id,
        Kind.UPGRADE,
        f"Upgrade {log.method}",
        {"method": log.method, "from": log.method_key},
        first_step="plan upgrade",
        closing_step="close upgrade",
        priority=Priority.IDLE,
        requires=log.method,
    )


def _method(attempt: Attempt) -> Method:
    method = attempt.backend.methods.to_index(attempt.job.params["method"])
    if method.version_with(attempt.job.params["from"]) is method:
        raise TryLaterError(f"A worker has another version of {method.name} than the server.")
    return method


STEPS = {
    "plan upgrade": Step(plan),
    "close upgrade": Step(close),
    "clear old features": Step(clear),
}
