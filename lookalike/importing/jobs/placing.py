"""These functions give each file that an import has read to its picture, or to a new one.

Most are placed batch by batch. One that may be an edited or moved picture waits until all have been
read, since another file may have the better claim. So does a short video, which may be a Live
Photo's clip.
"""

from collections.abc import Sequence
from dataclasses import astuple

from sqlalchemy import Connection, delete, insert, select

from lookalike.errors import TryLaterError
from lookalike.importing import departures, links, live_photos, saving
from lookalike.importing.identity import FileMatcher
from lookalike.importing.jobs import clips, file_queue
from lookalike.jobs import queue, report
from lookalike.jobs.attempt import Attempt, LockScope
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Job
from lookalike.jobs.tables import batches, job_outputs
from lookalike.library import lookup, membership, sources
from lookalike.library.membership import Placement
from lookalike.library.sources import Source
from lookalike.storage.database import in_chunks

_DELETED = "Its stored data was deleted during the import. Rescan to import it."
_AWAITING_SCANS = "Waiting to see which files have left the collection's other folders."
_TOGETHER_SECONDS = 60
"""Imports that begin this close to each other may be the two ends of one move."""


def wait_for_other_scans(attempt: Attempt) -> None:
    """Postpone the job while another source's scan may find that one of its files moved here."""
    job = attempt.job
    with attempt.backend.reading() as db:
        ids = [
            each.id
            for each in _other_imports(db, job)
            if each.params["source"] != job.params["source"]
            and abs(each.created_at - job.created_at) < _TOGETHER_SECONDS
        ]
        scans = select(batches.c.id).where(batches.c.job_id.in_(ids), batches.c.step == "scan")
        if ids and db.scalar(scans.limit(1)) and sources.get(db, job.params["source"]).can_rescan:
            raise TryLaterError(_AWAITING_SCANS)


def place_or_defer(
    attempt: Attempt, db: Connection, source: Source, files: Sequence[Placement]
) -> list[FileOutcome]:
    """Place the files that are unambiguous, and return their outcomes."""
    membership.retain_contents(db, source.collection_id, sorted({each.hash for each in files}))
    aliases = links.resolve_aliases(db, source, files)
    files = [each for each in files if each.path not in aliases]
    overwritten = attempt.job.params.get("overwritten", ())
    identified = _matcher(attempt, db, source, files, overwritten).match_unambiguous()
    for path in live_photos.short_videos(db, files):
        identified.pop(path, None)
    if deferred := [astuple(each) for each in files if each.path not in identified]:
        row = {"job_id": attempt.job.id, "number": attempt.batch.id, "data": deferred}
        db.execute(insert(job_outputs), row)
    plain = [each for each in files if each.path in identified]
    return saving.place(db, source, plain, identified) + [
        FileOutcome(
            path,
            Outcome.SKIPPED,
            f"The collection already has this same file, as {other}.",
        )
        for path, other in aliases.items()
    ]


def place_deferred(attempt: Attempt) -> None:
    """Identify the deferred files together, and place them. Clips must wait for their stills."""
    backend, job = attempt.backend, attempt.job
    of_job = job_outputs.c.job_id == job.id
    with backend.reading() as db:
        source = sources.get(db, job.params["source"])
        outputs = db.scalars(select(job_outputs.c.data).where(of_job))
        if not (deferred := sorted(values for batch in outputs for values in batch)):
            return
        pending = report.pending_paths(db, job.id)
        files = [Placement(*values) for values in deferred if values[0] in pending]
        clip_paths = live_photos.possible_clips(db, source, files)
    videos = [each for each in files if each.path in clip_paths]
    _place_together(attempt, source, [each for each in files if each.path not in clip_paths])
    left_out = clips.leave_out_new(attempt, source, videos)
    _place_together(attempt, source, [each for each in videos if each.path not in left_out])
    with attempt.writing(LockScope.JOB) as db:
        db.execute(delete(job_outputs).where(of_job))


def _place_together(attempt: Attempt, source: Source, files: Sequence[Placement]) -> None:
    if not files:
        return
    backend, job = attempt.backend, attempt.job
    attempt.progress("Matching changed files with their pictures")
    with backend.reading() as db:
        identified = _matcher(attempt, db, source, files).match_all()
    # Known pictures go first, so that a copy of one is seen to be that.
    for chunk in in_chunks(sorted(files, key=lambda each: not identified[each.path])):
        with attempt.writing() as db:
            known = lookup.known_contents(db, {each.hash for each in chunk})
            outcomes = [
                FileOutcome(each.path, Outcome.SKIPPED, _DELETED)
                for each in chunk
                if each.hash not in known
            ]
            outcomes += saving.place(db, source, [f for f in chunk if f.hash in known], identified)
            file_queue.record(backend, db, job.id, outcomes)


def finish_departures(attempt: Attempt) -> None:
    """Pass on the work of pictures that are still gone, and bring back their removed spares.

    By now they can't have merely moved. Of several imports, the last to place its files does this
    for all.
    """
    job = attempt.job
    while True:
        with attempt.writing() as db:
            if _has_unplaced_files(db, [each.id for each in _other_imports(db, job)]):
                return
            if not departures.pass_on_some_work(db, attempt.collection_id):
                _recall_spares(attempt, db)
                return


def _recall_spares(attempt: Attempt, db: Connection) -> None:
    job = attempt.job
    for (source_id, path), former in departures.recall_spares(db, attempt.collection_id).items():
        if source_id == job.params["source"] and report.withdraw(
            db, job.id, Outcome.SKIPPED, [path]
        ):
            outcome = FileOutcome(path, Outcome.MOVED if former else Outcome.IMPORTED, former or "")
            file_queue.record(attempt.backend, db, job.id, [outcome])


def _other_imports(db: Connection, job: Job) -> list[Job]:
    """Return the collection's other running imports, except those that wait for a drive."""
    others = (each for each in queue.running(db, job.collection_id) if each.id != job.id)
    return [each for each in others if each.kind == Kind.IMPORT and not each.awaits_drive]


def _has_unplaced_files(db: Connection, job_ids: Sequence[int]) -> bool:
    unread = select(batches.c.id).where(
        batches.c.job_id.in_(job_ids), batches.c.step != "close import"
    )
    deferred = select(job_outputs.c.job_id).where(job_outputs.c.job_id.in_(job_ids))
    return any(db.scalar(each.limit(1)) for each in (unread, deferred))


def _matcher(
    attempt: Attempt,
    db: Connection,
    source: Source,
    files: Sequence[Placement],
    overwritten: Sequence[int] = (),
) -> FileMatcher:
    job = attempt.job
    return FileMatcher(
        attempt.backend,
        db,
        source,
        files,
        started_at=job.created_at,
        expected=job.total - job.tally.get(Outcome.UNCHANGED, 0),
        overwritten=overwritten,
    )
