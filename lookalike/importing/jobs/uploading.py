"""These functions make one job of an upload, whose files may arrive in several requests."""

import posixpath
import time
from collections import defaultdict, deque
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, select

from lookalike.derived import indexing
from lookalike.errors import ConflictError, TryLaterError
from lookalike.importing import sidecars
from lookalike.importing.jobs import file_queue, progress
from lookalike.jobs import batches, queue, report
from lookalike.jobs.attempt import Attempt
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, State
from lookalike.jobs.tables import job_files
from lookalike.library import annotations, sidecar_names
from lookalike.library.disk.source_files import MAX_PATH_BYTES, SourceFile
from lookalike.library.side_files import SideFile
from lookalike.library.sidecar_names import Sidecar
from lookalike.library.sources import Source
from lookalike.library.tables import HAS_FILE, holds, pictures
from lookalike.media.metadata import merged
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks
from lookalike.storage.names import Numbering


def add_files(
    backend: Backend,
    db: Connection,
    source: Source,
    files: Sequence[SourceFile],
    *,
    sent: int,
    job: Job | None,
    total: int | None,
) -> int:
    """Queue one request's files in an upload's job, or in a new one, and return its id.

    `sent` counts the files that were passed over too; `total` is what the client will send.
    """
    if job is None:
        params = {"source": source.id}
        job = queue.get(
            db, queue.start(db, source.collection_id, Kind.IMPORT, "Import uploads", params)
        )
    elif job.kind != Kind.IMPORT or job.params["source"] != source.id:
        raise ConflictError("That job is not an upload to this collection.")
    elif job.state == State.CANCELLED:
        raise ConflictError("That upload has been stopped.")
    arrivals = {
        "expected": total or job.params.get("expected", 0),
        "arrived": job.params.get("arrived", 0) + sent,
        "arrived_at": time.time(),
        "remark": "",
    }
    queue.change(db, job.id, params=job.params | arrivals)
    batches.reopen(db, job.id, "close import")
    named = _under_free_names(db, source, job.id, files)
    annotations.save_side_files(db, source.id, _sidecars(files, named))
    file_queue.enqueue(backend, db, job.id, named)
    batches.close_if_idle(db, job.id)
    _end_repeated_uploads(db, source, queue.get(db, job.id), named)
    return job.id


def _end_repeated_uploads(
    db: Connection, source: Source, repeat: Job, files: Sequence[SourceFile]
) -> None:
    """Let the unfinished uploads that this one repeats end with the files that they have.

    A file gets a name of an earlier upload only if it has the same bytes. Should that upload be
    alive after all, its next request takes it up again.
    """
    size = max(repeat.params["expected"], repeat.params["arrived"])
    paths = [file.path for file in files if file.staged]
    for job in progress.of_source(db, source):
        if (
            job.id < repeat.id
            and job.state != State.CANCELLED
            and progress.lacks_files(job)
            and size > job.params["arrived"]
            and any(report.paths_among(db, job.id, chunk) for chunk in in_chunks(paths))
        ):
            remark = f"It was cut off after {_share(job)}, and a later upload took over."
            queue.change(db, job.id, params=job.params | {"expected": 0, "remark": remark})
            batches.reopen(db, job.id, "close import")
            batches.close_if_idle(db, job.id)


def _share(job: Job) -> str:
    return f"{job.params['arrived']:,} of {job.params['expected']:,} files"


def wait_for_the_rest(attempt: Attempt) -> None:
    """Pause the job while more files are expected, and fail it if the upload was cut off.

    Files that come after all take it up again.
    """
    if not progress.lacks_files(attempt.job):
        return
    share = _share(attempt.job)
    if progress.expects_more_files(attempt.job):
        raise TryLaterError(f"Waiting for the rest of the upload: {share} have arrived.")
    with attempt.writing() as db:
        indexing.catch_up(db, attempt.collection_id, indexing.producers(attempt.backend))
    raise ConflictError(
        f"The upload was cut off after {share}. Upload them all again; those that arrived "
        "won't be doubled."
    )


def _sidecars(sent: Sequence[SourceFile], named: Sequence[SourceFile]) -> dict[str, SideFile]:
    """Return the uploaded sidecars by path, each renamed with its picture if that was numbered."""
    found, by_target = sidecars.streamed(sent), defaultdict(list)
    for path, each in found.items():
        by_target[sidecar_names.target_of(path)].append(Sidecar(path, each.details or {}))
    new_paths = {old.path: new.path for old, new in zip(sent, named, strict=True) if old.staged}
    chosen = {path: sidecar_names.choose(path, by_target) for path in new_paths}
    moving = {each.path for old, new in new_paths.items() if old != new for each in chosen[old]}
    kept = {path: each for path, each in found.items() if path not in moving}
    for old, new in new_paths.items():
        if any(each.path in moving for each in chosen[old]):
            kept[f"{new}.xmp"] = SideFile(0, 0, merged(each.details for each in chosen[old]))
    return kept


def _under_free_names(
    db: Connection, source: Source, job_id: int, files: Sequence[SourceFile]
) -> list[SourceFile]:
    """Return the files under names that no other picture has, since each may be an only copy.

    A file that is already there, under its name or a numbered form of it, gets that name again.
    """
    others = [job.id for job in progress.of_source(db, source) if job.state != State.DONE]
    placed = select(pictures.c.path, pictures.c.hash).where(
        pictures.c.source_id == source.id, HAS_FILE
    )
    waiting = select(holds.c.name, holds.c.hash).where(holds.c.holder.in_(others))
    listed = select(job_files.c.path).where(job_files.c.job_id == job_id)
    taken: set[str] = set()
    used: set[str] = set()
    reusable: dict[tuple[str, str], deque[str]] = defaultdict(deque)
    for path in {file.path for file in files if len(file.path.encode()) <= MAX_PATH_BYTES}:
        used.update(db.scalars(listed.where(_is_form_of(job_files.c.path, path))))
        holders = dict(db.execute(placed.where(_is_form_of(pictures.c.path, path))).all())
        holders |= db.execute(waiting.where(_is_form_of(holds.c.name, path))).all()
        taken.update(holders)
        for name in sorted(holders, key=lambda name: (len(name), name)):
            reusable[path, holders[name]].append(name)

    numbering, named = Numbering(taken | used), []
    for file in files:
        again = reusable[file.path, file.staged.hash if file.staged else ""]
        while again and again[0] in used:
            again.popleft()
        used.add(name := again.popleft() if again else numbering.claim(file.path))
        named.append(file._replace(path=name))
    return named


def _is_form_of(column: ColumnElement[str], path: str) -> ColumnElement[bool]:
    """Return a test for the path or a numbered form of it. The outer range serves the index."""
    stem, suffix = posixpath.splitext(path)
    first, last = f"{stem} (0", f"{stem} (:"
    is_numbered = (
        (column > first) & (column < last) & column.endswith(f"){suffix}", autoescape=True)
    )
    is_near = (column >= min(first, path)) & (column <= max(last, path))
    return is_near & ((column == path) | is_numbered)
