"""An import's first step: list the source, and queue what is new or changed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lookalike.catalog import collections, membership
from lookalike.catalog.collections import Source, SourceKind
from lookalike.catalog.database import in_chunks
from lookalike.catalog.names import to_file_name
from lookalike.importing import archives, folders
from lookalike.importing.changes import Comparison
from lookalike.importing.download import download
from lookalike.importing.found import Found, discard_staged
from lookalike.jobs import report
from lookalike.jobs.run import Run

_FILES_AT_ONCE = 2000
_MEMBERS_AT_ONCE = 64


def scan(run: Run) -> None:
    catalog = run.catalog
    with catalog.reading() as db:
        source = collections.source(db, run.job.params["source"])
    run.progress("Looking for files")
    if source.kind == SourceKind.FOLDER:
        _scan_folder(run, source)
    elif source.kind == SourceKind.ARCHIVE:
        _scan_archive(run, source, Path(to_file_name(source.location)))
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


def _scan_folder(run: Run, source: Source) -> None:
    root = Path(to_file_name(source.location))
    data_dir = run.catalog.settings.data_dir
    # A mount point may hold a stray file or two, so it takes a picture to prove the drive is there.
    is_online = any(folders.is_picture(root, file) for file in folders.walk(root, data_dir))
    files = folders.walk(root, data_dir) if root.is_dir() else ()
    comparison, offered = _compare(run, source, in_chunks(files, _FILES_AT_ONCE))
    is_online = is_online and folders.is_reachable(root)
    _conclude(run, source, comparison, offered, is_online=is_online)


def _scan_archive(run: Run, source: Source, path: Path) -> None:
    files = archives.unpack(path, run.catalog.incoming, run.catalog.settings)
    comparison, offered = _compare(run, source, _staged_chunks(files))
    _conclude(run, source, comparison, offered, is_online=True)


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


def _compare(run: Run, source: Source, chunks: Iterable[list[Found]]) -> tuple[Comparison, int]:
    offered = 0
    with run.catalog.reading() as reader:
        comparison = Comparison(reader, source)
        for files in chunks:
            offered += len(files)
            if changed := comparison.changed(reader, files):
                with run.writing() as db:
                    report.enlist(run.catalog, db, run.job.id, changed)
            run.progress(f"Looking for files: {offered:,} so far", offered)
    return comparison, offered


def _conclude(
    run: Run, source: Source, comparison: Comparison, offered: int, *, is_online: bool
) -> None:
    with run.catalog.reading() as reader:
        for ids in comparison.vanished(reader) if is_online else ():
            with run.writing() as db:
                membership.mark_missing(db, source.collection_id, ids)
                report.add_to_tally(db, run.job.id, Counter(gone=len(ids)))
    with run.finishing() as db:
        report.count_rest_as_unchanged(db, run.job.id, offered)
        offline = 0 if is_online else comparison.known_pictures(db)
        collections.flag_source(db, source.id, offline=offline > 0)
        report.add_to_tally(db, run.job.id, Counter(offline=offline))
