"""An import's first step: list the source, and queue what is new or changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from sqlalchemy import Connection, func, select

from lookalike.catalog import membership, sources
from lookalike.catalog.database import in_chunks
from lookalike.catalog.sources import Source, SourceKind
from lookalike.importing import archives, drives, folders
from lookalike.importing.changes import Comparison
from lookalike.importing.download import download
from lookalike.importing.drives import Drives, Place, Places
from lookalike.importing.found import Found, Outcome, Verdict, discard_staged
from lookalike.jobs import merging, queue, records, report
from lookalike.jobs.run import Run

_FILES_AT_ONCE = 2000
_MEMBERS_AT_ONCE = 64


def scan(run: Run) -> None:
    catalog = run.catalog
    with catalog.reading() as db:
        source = sources.get(db, run.job.params["source"])
    run.progress("Looking for files")
    if source.kind == SourceKind.FOLDER:
        merging.absorb_inner_sources(run, source)
        _FolderScan(run, source).run()
    elif source.kind == SourceKind.ARCHIVE:
        _scan_archive(run, source, source.root)
    elif source.kind == SourceKind.UPLOADED_ARCHIVE:
        _scan_archive(run, source, path := catalog.incoming / run.job.params["archive"])
        path.unlink(missing_ok=True)
    else:
        limit = catalog.settings.max_upload_bytes
        path = download(source.location, catalog.incoming, limit, run.progress).path
        try:
            _scan_archive(run, source, path)
        finally:
            path.unlink(missing_ok=True)


class _FolderScan:
    def __init__(self, run: Run, source: Source) -> None:
        self._run, self._source = run, source
        self._last_time = Drives(run.catalog, source)
        self._seen = Places(source.root)
        self._recorded = dict(self._last_time.places)

    def run(self) -> None:
        run, source, root = self._run, self._source, self._source.root
        if (awaited := run.job.params.get("awaited_folder")) is not None:
            self._last_time.wait_if_offline(awaited)
        files = folders.walk(root, run.catalog.settings.data_dir, self._seen.note)
        chunks = map(self._checked, in_chunks(files if root.is_dir() else (), _FILES_AT_ONCE))
        comparison, offered = _compare(run, source, chunks, self._record_new_folders)
        self._wait_for_any_that_went(self._seen)
        offline = self._hide_gone(comparison)
        with run.finishing() as db:
            self._record_folders(db, spared=tuple(offline))
            counts = (
                select(func.count()).where(drives.pictures_under(source.id, f)) for f in offline
            )
            report.add_to_tally(
                db, run.job.id, Counter(offline=sum(db.scalar(each) or 0 for each in counts))
            )
            parts = sorted(offline - {""}) or None
            sources.change(db, source.id, offline="" in offline, offline_folders=parts)
            _conclude(db, run, offered)

    def _checked(self, files: list[Found]) -> list[Found]:
        """A drive that goes during the walk must not get its files skipped as unreadable."""
        troubled = (file.path for file in files if file.problem)
        above = {folder for path in troubled for folder in drives.folders_above(path)}
        self._wait_for_any_that_went(above & self._seen.keys())
        return files

    def _wait_for_any_that_went(self, among: Iterable[str]) -> None:
        now = Drives(self._run.catalog, self._source, self._seen)
        for folder in among:
            if not now.is_as_noted(folder) and (away := now.offline_folder(folder)) is not None:
                with self._run.writing() as db:
                    drives.record(db, self._source.id, {away: self._seen.get(away)})
                    params = self._run.job.params | {"awaited_folder": away}
                    records.change(db, self._run.job.id, params=params)
                raise drives.offline_error(self._source, away)

    def _hide_gone(self, comparison: Comparison) -> set[str]:
        """Returns the folders whose pictures are offline instead."""
        offline, now = set(), Drives(self._run.catalog, self._source, self._last_time.places)
        heeds_drives = not self._run.job.params.get("forget_offline")

        def is_gone(path: str) -> bool:
            if heeds_drives and (folder := now.offline_folder(path)) is not None:
                offline.add(folder)
                return False
            return not comparison.is_in_unreadable_folder(path)

        _hide(self._run, self._source, comparison, is_gone)
        return offline

    def _record_new_folders(self, db: Connection) -> None:
        """A first import reads while it walks, and so must know at once where its files were."""
        new = {folder: self._seen[folder] for folder in self._seen.keys() - self._recorded.keys()}
        drives.record(db, self._source.id, new)
        self._recorded |= new

    def _record_folders(self, db: Connection, spared: tuple[str, ...]) -> None:
        changes: Mapping[str, Place | None] = {
            folder: self._seen.get(folder)
            for folder, _ in self._seen.items() ^ self._recorded.items()
            if not folder.startswith(spared)
        }
        drives.record(db, self._source.id, changes)


def _scan_archive(run: Run, source: Source, path: Path) -> None:
    files = archives.unpack(path, run.catalog.incoming, run.catalog.settings)
    comparison, offered = _compare(run, source, _staged_chunks(files))
    _hide(run, source, comparison, lambda _: True)
    with run.finishing() as db:
        _conclude(db, run, offered)


def _staged_chunks(files: Iterable[Found]) -> Iterator[list[Found]]:
    """Whatever a chunk's user hasn't adopted is deleted, even if unpacking breaks off."""
    chunk: list[Found] = []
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
    run: Run,
    source: Source,
    chunks: Iterable[list[Found]],
    before_reading: Callable[[Connection], None] = lambda _: None,
) -> tuple[Comparison, int]:
    """A rescan reads nothing until it knows what has gone, so that it can tell a move."""
    offered = 0
    with run.catalog.reading() as reader:
        comparison = Comparison(reader, source)
        for files in chunks:
            offered += len(files)
            if changed := comparison.changed(reader, files):
                with run.writing() as db:
                    if comparison.is_first:
                        before_reading(db)
                    report.enlist(
                        run.catalog, db, run.job.id, changed, deferred=not comparison.is_first
                    )
            run.progress(f"Looking for files: {offered:,} so far", offered)
    return comparison, offered


def _hide(run: Run, source: Source, comparison: Comparison, is_gone: Callable[[str], bool]) -> None:
    with run.catalog.reading() as reader:
        gone = (each for each in comparison.not_offered(reader) if is_gone(each[1]))
        for paths in map(dict, in_chunks(gone)):
            with run.writing() as db:
                membership.mark_missing(db, source.collection_id, list(paths))
                verdicts = [Verdict(path, Outcome.GONE) for path in paths.values()]
                report.record(run.catalog, db, run.job.id, verdicts)


def _conclude(db: Connection, run: Run, offered: int) -> None:
    report.count_rest_as_unchanged(db, run.job.id, offered)
    queue.release(db, run.job.id)
