"""These functions queue a job's files for reading, and hold their stored bytes meanwhile."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from lookalike.jobs import batches, report
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.tables import job_files
from lookalike.library import holds
from lookalike.library.disk.other_files import left_out
from lookalike.library.disk.source_files import MAX_PATH_BYTES, Queued, SourceFile
from lookalike.storage.backend import Backend

_BATCH_FILES = 32
_BATCH_BYTES = 24 * 2**20


def enqueue(
    backend: Backend,
    db: Connection,
    job_id: int,
    files: Sequence[SourceFile],
    *,
    deferred: bool = False,
    step: str = "read",
) -> None:
    """Queue the files for reading, unless an interrupted scan has already done so."""
    files = [_within_limits(file) for file in files]
    listed = report.paths_among(db, job_id, [file.path for file in files])
    new = [file for path, file in {file.path: file for file in files}.items() if path not in listed]
    sound = [file for file in new if not file.problem]
    holds.adopt(backend, db, job_id, {file.path: file.staged for file in sound if file.staged})
    if sound:
        rows = [{"job_id": job_id, "path": each.path} for each in sound]
        db.execute(job_files.insert(), rows)
    batches.add(db, job_id, step, _in_batches(sound), deferred=deferred)
    skipped = [left_out(file.path, file.problem) for file in new if file.problem]
    record(backend, db, job_id, skipped)
    report.count_as_done(db, job_id, len(skipped))


def record(backend: Backend, db: Connection, job_id: int, outcomes: Sequence[FileOutcome]) -> None:
    """Report what became of queued files, and release their stored bytes."""
    if outcomes:
        report.record(db, job_id, outcomes)
        holds.release(backend, db, job_id, [each.path for each in outcomes])
        moved = [each.detail for each in outcomes if each.outcome == Outcome.MOVED]
        report.withdraw(db, job_id, Outcome.GONE, moved)


def _hash(file: SourceFile) -> str | None:
    return file.staged.hash if file.staged else None


def _within_limits(file: SourceFile) -> SourceFile:
    if len(file.path.encode()) <= MAX_PATH_BYTES:
        return file
    shortened = f"{file.path[:100]}…{file.path[-140:]}"
    return SourceFile(shortened, problem=f"Its path is longer than {MAX_PATH_BYTES} bytes.")


def _in_batches(files: Sequence[SourceFile]) -> Iterator[list[Queued]]:
    batch, size = [], 0
    for file in sorted(files, key=lambda file: file.path):
        batch.append(Queued(file.path, _hash(file), file.target, file.size, file.modified))
        size += file.size
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
