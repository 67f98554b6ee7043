"""These functions count the clips of Live Photos as sidecars, when an import closes."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import Connection, select

from lookalike.importing import live_photos
from lookalike.importing.jobs import file_queue
from lookalike.jobs import report
from lookalike.jobs.attempt import Attempt
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.tables import job_files
from lookalike.library import membership, side_files, sources
from lookalike.library.disk import folders
from lookalike.library.disk.parts import Part
from lookalike.library.membership import Placement
from lookalike.library.side_files import SideFile
from lookalike.library.sources import Source, SourceKind
from lookalike.storage.database import in_chunks

_PLACED = (Outcome.IMPORTED, Outcome.COPY, Outcome.MOVED, Outcome.UNCHANGED)


def leave_out_new(attempt: Attempt, source: Source, videos: Sequence[Placement]) -> set[str]:
    """Leave out the clips among some videos that have no outcome yet, and return their paths."""
    left_out = set[str]()
    for chunk in in_chunks(videos):
        attempt.progress("Looking for Live Photos")
        with attempt.backend.reading() as db:
            stills = live_photos.stills_of(attempt.backend, db, source, chunk)
        with attempt.writing() as db:
            _leave_out(attempt, db, source, chunk, stills)
        left_out |= stills.keys()
    return left_out


def take_out_earlier(attempt: Attempt) -> None:
    """Take out the clips that came in before this import brought their stills.

    An uploaded one stays, since there may be no other copy of it.
    """
    job = attempt.job
    is_placed = job_files.c.job_id == job.id, job_files.c.outcome.in_(_PLACED)
    with attempt.backend.reading() as db:
        if (source := sources.get(db, job.params["source"])).kind == SourceKind.UPLOADS:
            return
        with closing(db.scalars(select(job_files.c.path).where(*is_placed))) as placed:
            videos = list(map(Placement.of, live_photos.imported_beside(db, source, placed)))
        stills = live_photos.stills_of(attempt.backend, db, source, videos)
    for chunk in in_chunks(each for each in videos if each.path in stills):
        with attempt.writing() as db:
            unlisted = {each.path for each in chunk}
            for outcome in _PLACED:
                unlisted -= {*report.withdraw(db, job.id, outcome, unlisted)}
            _leave_out(attempt, db, source, chunk, stills)
            # The scan has counted them as unchanged.
            counted = sum(map(Part.of_job(job.params).covers, unlisted))
            report.add_to_tally(db, job.id, Counter({Outcome.UNCHANGED.value: -counted}))


def _leave_out(
    attempt: Attempt,
    db: Connection,
    source: Source,
    videos: Sequence[Placement],
    stills: dict[str, str],
) -> None:
    clips = [each for each in videos if each.path in stills]
    if source.kind != SourceKind.UPLOADS:
        earlier = membership.at_paths(db, source.id, (each.path for each in clips))
        membership.mark_gone(db, source.collection_id, [row.id for row in earlier.values()])
    outcomes = [FileOutcome(each.path, Outcome.SIDECAR) for each in clips]
    file_queue.record(attempt.backend, db, attempt.job.id, outcomes)
    if source.kind == SourceKind.FOLDER:
        stamps = {
            each.path: SideFile(
                each.size, each.modified, still=folders.stamp(source.root, stills[each.path])
            )
            for each in clips
        }
        side_files.save(db, source.id, stamps)
