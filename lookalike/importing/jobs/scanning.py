"""This is an import's first step, which lists the source and queues what is new or changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from sqlalchemy import Connection, func, select

from lookalike.importing import archives, departures, identity
from lookalike.importing.absence import Absence
from lookalike.importing.changes import Comparison
from lookalike.importing.download import download
from lookalike.importing.jobs import file_queue, merging
from lookalike.importing.sidecars import SideFiles
from lookalike.jobs import batches, queue, report
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.library import annotations, membership, sources
from lookalike.library.disk import drives, folders
from lookalike.library.disk.drives import Drives, Place, Places
from lookalike.library.disk.other_files import is_passed_over
from lookalike.library.disk.parts import Part
from lookalike.library.disk.source_files import SourceFile, discard_staged
from lookalike.library.sources import Source, SourceKind
from lookalike.media.decoders import EDITION
from lookalike.storage.database import in_chunks

_FILES_AT_ONCE = 2000
_MEMBERS_AT_ONCE = 64


def scan(attempt: Attempt) -> None:
    backend = attempt.backend
    with backend.reading() as db:
        source = sources.get(db, attempt.job.params["source"])
    attempt.progress("Looking for files")
    if source.kind == SourceKind.FOLDER:
        merging.absorb_inner_sources(attempt, source)
        if vacated := departures.removed_from_other_folders(backend, source):
            with attempt.writing(LockScope.COLLECTION) as db:
                membership.mark_gone_from(db, source.collection_id, vacated)
        _FolderScan(attempt, source).run()
    elif source.kind == SourceKind.ARCHIVE:
        _scan_archive(attempt, source, source.root)
    elif source.kind == SourceKind.UPLOADED_ARCHIVE:
        _scan_archive(attempt, source, path := backend.incoming / attempt.job.params["archive"])
        path.unlink(missing_ok=True)
    else:
        limit = backend.settings.max_upload_bytes
        path = download(source.location, backend.incoming, limit, attempt.progress).path
        try:
            _scan_archive(attempt, source, path)
        finally:
            path.unlink(missing_ok=True)


class _FolderScan:
    def __init__(self, attempt: Attempt, source: Source) -> None:
        self._attempt, self._source = attempt, source
        self._last_time = Drives(attempt.backend, source)
        self._seen = Places(source.root)
        self._recorded = dict(self._last_time.places)
        self._part = Part.of_job(attempt.job.params)

    def run(self) -> None:
        attempt, source, root = self._attempt, self._source, self._source.root
        if (awaited := attempt.job.params.get("awaited_folder")) is not None:
            self._last_time.wait_if_offline(awaited)
        files = folders.walk(root, attempt.backend.settings.data_dir, self._seen.note, self._part)
        chunks = map(self._checked, in_chunks(files if root.is_dir() else (), _FILES_AT_ONCE))
        comparison, others, offered = _compare(attempt, source, chunks, self._record_new_folders)
        self._wait_for_any_that_went(self._seen)
        absence = self._hide_gone(comparison, others)
        offline = absence.offline
        with attempt.finishing(LockScope.COLLECTION) as db:
            self._record_folders(db, spared=tuple(offline))
            counts = (
                select(func.count()).where(drives.pictures_under(source.id, f)) for f in offline
            )
            report.add_to_tally(
                db, attempt.job.id, Counter(offline=sum(db.scalar(each) or 0 for each in counts))
            )
            offline.update(each for each in source.offline_parts if not self._part.covers(each))
            parts = sorted(offline - {""}) or None
            sources.change(db, source.id, offline="" in offline, offline_folders=parts)
            elsewhere = (f for f in source.withheld_folders or () if not self._part.covers(f))
            sources.withhold(db, source, {*absence.doubtful, *elsewhere})
            if not offline and self._part.is_whole:
                sources.change(db, source.id, edition=EDITION)
            _finish_scan(db, attempt, comparison, offered)

    def _checked(self, files: list[SourceFile]) -> list[SourceFile]:
        """Return the files, or pause the job if their problems come from a drive that has gone."""
        troubled = (file.path for file in files if file.problem)
        above = {folder for path in troubled for folder in drives.folders_above(path)}
        self._wait_for_any_that_went(above & self._seen.keys())
        return files

    def _wait_for_any_that_went(self, among: Iterable[str]) -> None:
        now = Drives(self._attempt.backend, self._source, self._seen)
        for folder in among:
            if not now.is_as_noted(folder) and (away := now.offline_folder(folder)) is not None:
                with self._attempt.writing(LockScope.COLLECTION) as db:
                    drives.record(db, self._source.id, {away: self._seen.get(away)})
                    params = self._attempt.job.params | {"awaited_folder": away}
                    queue.change(db, self._attempt.job.id, params=params)
                raise drives.offline_error(self._source, away)

    def _hide_gone(self, comparison: Comparison, others: SideFiles) -> Absence:
        params = self._attempt.job.params
        absence = Absence(
            Drives(self._attempt.backend, self._source, self._last_time.places),
            self._source,
            comparison,
            self._part,
            heeds_drives=not params.get("forget_offline"),
            unasked=bool(params.get("unasked")),
        )
        _hide(self._attempt, self._source, comparison, others, absence.is_gone)
        return absence

    def _record_new_folders(self, db: Connection) -> None:
        """Record the folders seen so far, which a first import needs since it reads as it walks."""
        new = {folder: self._seen[folder] for folder in self._seen.keys() - self._recorded.keys()}
        drives.record(db, self._source.id, new)
        self._recorded |= new

    def _record_folders(self, db: Connection, spared: tuple[str, ...]) -> None:
        changes: Mapping[str, Place | None] = {
            folder: self._seen.get(folder)
            for folder, _ in self._seen.items() ^ self._recorded.items()
            if not folder.startswith(spared) and (self._part.covers(folder) or self._is_new(folder))
        }
        drives.record(db, self._source.id, changes)

    def _is_new(self, folder: str) -> bool:
        """Tell whether a folder that the walk passed through is new, or on the same mount."""
        seen, before = self._seen.get(folder), self._recorded.get(folder)
        return seen is not None and (before is None or before.mount == seen.mount)


def _scan_archive(attempt: Attempt, source: Source, path: Path) -> None:
    files = archives.unpack(
        path, attempt.backend.incoming, attempt.backend.settings, attempt.remark
    )
    comparison, others, offered = _compare(attempt, source, _staged_chunks(files))
    _hide(attempt, source, comparison, others, lambda _: True)
    with attempt.finishing(LockScope.COLLECTION) as db:
        sources.change(db, source.id, edition=EDITION)
        _finish_scan(db, attempt, comparison, offered)


def _staged_chunks(files: Iterable[SourceFile]) -> Iterator[list[SourceFile]]:
    """Yield files in chunks, and delete those not adopted, even if unpacking breaks off."""
    chunk: list[SourceFile] = []
    try:
        for file in files:
            chunk.append(file)
            if len(chunk) == _MEMBERS_AT_ONCE:
                yield chunk
                discard_staged(chunk)
                chunk = []
        yield chunk
    finally:
        discard_staged(chunk)


def _compare(
    attempt: Attempt,
    source: Source,
    chunks: Iterable[list[SourceFile]],
    before_reading: Callable[[Connection], None] = lambda _: None,
) -> tuple[Comparison, SideFiles, int]:
    """Queue the new and changed files, and return both comparisons and the count of files.

    A rescan reads nothing until it knows what has gone, so that it can tell a move.
    """
    offered, part = 0, Part.of_job(attempt.job.params)
    with attempt.backend.reading() as reader:
        comparison, others = Comparison(reader, source, part), SideFiles(reader, source, part)
        for files in chunks:
            offered += len(files)
            changed, sidecars = comparison.changed(reader, files), others.changed_sidecars(files)
            if "paths" in attempt.job.params:  # The watcher will come back for these.
                changed = [
                    each for each in changed if not (each.is_settling or each.path in part.busy)
                ]
            if changed or sidecars:
                with attempt.writing(LockScope.COLLECTION) as db:
                    annotations.save_side_files(db, source.id, sidecars)
                    if comparison.is_first:
                        before_reading(db)
                    file_queue.enqueue(
                        attempt.backend,
                        db,
                        attempt.job.id,
                        others.with_clips_marked(changed),
                        deferred=not comparison.is_first,
                    )
            if source.kind != SourceKind.FOLDER:
                paths = {each.path for each in changed}
                _renew_stored_copies(attempt, (each for each in files if each.path not in paths))
            attempt.progress(f"Looking for files: {offered:,} so far", offered)
    return comparison, others, offered


def _renew_stored_copies(attempt: Attempt, unchanged: Iterable[SourceFile]) -> None:
    """Replace unchanged files' stored copies, which may be damaged, with the archive's bytes."""
    if staged := [file.staged for file in unchanged if file.staged]:
        with attempt.writing() as db:
            for each in staged:
                attempt.backend.stored_files.adopt(each)
            membership.free_stored_files(attempt.backend, db, {each.hash for each in staged})


def _hide(
    attempt: Attempt,
    source: Source,
    comparison: Comparison,
    others: SideFiles,
    is_gone: Callable[[str], bool],
) -> None:
    with attempt.backend.reading() as reader:
        gone = (each for each in comparison.not_offered(reader) if is_gone(each[1]))
        for paths in map(dict, in_chunks(gone)):
            with attempt.writing(LockScope.COLLECTION) as db:
                places = {number: (source.id, path) for number, path in paths.items()}
                outcomes = [
                    FileOutcome(paths[each], Outcome.GONE, _why_gone(source, paths[each]))
                    for each in membership.mark_gone_from(db, source.collection_id, places)
                ]
                file_queue.record(attempt.backend, db, attempt.job.id, outcomes)
    for chunk in in_chunks(others.not_offered(is_gone).items()):
        with attempt.writing(LockScope.COLLECTION) as db:
            annotations.save_side_files(db, source.id, dict(chunk))


def _why_gone(source: Source, path: str) -> str:
    is_preview = is_passed_over(path, source.root.name)
    return "Another program's preview. The file wasn't touched." if is_preview else ""


def _finish_scan(db: Connection, attempt: Attempt, comparison: Comparison, offered: int) -> None:
    """Note the overwritten pictures, count the unchanged files, and let the reading begin."""
    if overwritten := comparison.overwritten[: identity.MAX_DEPARTURES + 1]:
        params = queue.get(db, attempt.job.id).params | {"overwritten": overwritten}
        queue.change(db, attempt.job.id, params=params)
    report.count_rest_as_unchanged(db, attempt.job.id, offered)
    batches.release(db, attempt.job.id)


STEPS = {"scan": Step(scan)}
