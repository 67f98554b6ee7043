"""These functions start imports, and return the ids of jobs that a runner will carry out."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from sqlalchemy import Connection

from lookalike import samples
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.importing import archives, relocation, uploads
from lookalike.importing.jobs import merging, progress, uploading
from lookalike.importing.listing import Listing, list_folder
from lookalike.jobs import queue
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import State
from lookalike.library import collections, index_log, sources
from lookalike.library.collections import SAMPLES, Collection
from lookalike.library.disk import folders
from lookalike.library.disk.source_files import SourceFile, discard_staged
from lookalike.library.sources import Source, SourceKind
from lookalike.media.decoders import EDITION
from lookalike.storage.backend import Backend
from lookalike.storage.files import chunks_of, stage
from lookalike.storage.names import to_text


@dataclass(frozen=True)
class Target:
    """A Target is the collection that an import goes to, with its methods."""

    collection: str
    methods: Sequence[str] | None = None
    """Added to those that the collection has. None gives a new collection the defaults."""
    is_wang: bool = False
    """Label numbered files by Wang's classes, even though their bytes aren't the originals'."""
    methods_if_new: bool = False
    """Leave an existing collection's methods as they are."""
    collection_id: int | None = None
    """This very collection, whatever it is called by now. It is never created."""


def from_path(backend: Backend, target: Target, path: Path) -> int:
    """Import a folder or an archive on the server. A known folder, or its part, is rescanned."""
    path = _checked_path(backend, path)
    with backend.reading() as db:
        collection = _existing(db, target)
        known = merging.folder_sources(db, collection.id) if collection else []
    kind = SourceKind.ARCHIVE if path.is_file() else SourceKind.FOLDER
    # A folder that has vanished is still rescanned, which marks its pictures offline.
    if not (path.is_file() or path.is_dir() or path in {each.root for each in known}):
        raise InvalidInputError(f"There is no folder or archive at {to_text(path)}.")
    if kind == SourceKind.FOLDER:
        if outer := _outermost_around(path, known):
            with backend.writing() as db:
                return start_scan(
                    db, _source(backend, db, target, kind, outer.location, outer.title)
                )
        if renamed := relocation.renamed_to(backend, path, known):
            with backend.writing() as db:
                _point_at(db, renamed, path)
    with backend.writing() as db:
        return start_scan(db, _source(backend, db, target, kind, to_text(path), _title(path)))


def relocate(backend: Backend, source_id: int, path: Path) -> int:
    """Point a folder or an archive at its new place, and rescan it. Pictures keep their ids."""
    path = _checked_path(backend, path)
    with backend.reading() as db:
        source = sources.get(db, source_id)
    relocation.check_new_place(backend, source, path)
    with backend.writing() as db:
        _point_at(db, sources.get(db, source_id), path)
    return rescan_source(backend, source.id)


def listing(backend: Backend, path: Path) -> Listing:
    return list_folder(_checked_path(backend, path), backend.settings.data_dir)


def collection_for(backend: Backend, path: Path) -> str:
    """Return the name of the collection that has this path as a source, or one for a new one."""
    path = _checked_path(backend, path)
    with backend.reading() as db:
        if owners := sources.at_location(db, to_text(path)):
            return collections.by_id(db, owners[0].collection_id).name
    return to_text(path.name) or "Pictures"


def from_uploaded_archive(backend: Backend, target: Target, name: str, stream: IO[bytes]) -> int:
    staged = stage(backend.incoming, chunks_of(stream), backend.settings.max_upload_bytes)
    title = (uploads.clean_path(name) or "archive")[-200:]
    try:
        archives.check_briefly(staged.path, backend.settings)
        with backend.writing() as db:
            source = _source(backend, db, target, SourceKind.UPLOADED_ARCHIVE, staged.hash, title)
            return start_scan(db, source, archive=staged.path.name)
    except BaseException:
        staged.path.unlink()
        raise


def from_wang_download(backend: Backend, target: Target) -> int:
    target, url = replace(target, is_wang=True), str(backend.settings.wang_url)
    with backend.writing() as db:
        return start_scan(
            db, _source(backend, db, target, SourceKind.DOWNLOAD, url, "Wang download")
        )


def from_uploads(
    backend: Backend,
    target: Target,
    files: Iterable[tuple[str, IO[bytes]]],
    job_id: int | None = None,
    total: int | None = None,
) -> int:
    """Import uploaded files. With `job_id`, several calls share one job and one report.

    Given the `total` of files in all those calls, the job isn't done until they have arrived.
    """
    found: list[SourceFile] = []
    sent = 0
    try:
        for sent, (name, stream) in enumerate(files, 1):  # noqa: B007
            if path := uploads.clean_path(name):
                found.append(uploads.receive(path, stream, backend.incoming, backend.settings))
        with backend.writing() as db:
            job = None if job_id is None else queue.get(db, job_id)
            if job and not _existing(db, target):  # It has been renamed in mid-upload.
                target = replace(target, collection_id=job.collection_id)
            target = replace(target, methods_if_new=target.methods_if_new or job is not None)
            source = _source(backend, db, target, SourceKind.UPLOADS, "", "Uploads")
            return uploading.add_files(backend, db, source, found, sent=sent, job=job, total=total)
    finally:
        discard_staged(found)


def from_samples(backend: Backend) -> int:
    defaults = [each.name for each in backend.methods.built_in if each.by_default]
    files = ((path, io.BytesIO(data)) for path, data in samples.files())
    return from_uploads(backend, Target(SAMPLES, defaults, methods_if_new=True), files)


def rescan(backend: Backend, collection_name: str) -> list[int]:
    with backend.reading() as db:
        ids = [each.id for each in rescannable(db, collections.named(db, collection_name).id)]
    if not ids:
        raise ConflictError("This collection has no folder or archive on the server to rescan.")
    return [rescan_source(backend, source_id) for source_id in ids]


def rescannable(db: Connection, collection_id: int) -> list[Source]:
    """Return the sources whose scans cover all of a collection's folders and archives."""
    all_sources = sources.of_collection(db, collection_id)
    ids = {_scanner_of(db, each).id for each in all_sources if each.can_rescan}
    return [each for each in all_sources if each.id in ids]


def rescan_source(backend: Backend, source_id: int, *, forget_offline: bool = False) -> int:
    """Rescan a source. With `forget_offline`, any file that can't be found counts as gone."""
    with backend.reading() as db:
        source = _scanner_of(db, sources.get(db, source_id))
    if not source.can_rescan:
        raise ConflictError("Only a folder or an archive on the server can be rescanned.")
    with backend.writing() as db:
        return start_scan(db, sources.get(db, source.id), "Rescan", forget_offline=forget_offline)


def offer_to_new_decoders(backend: Backend) -> None:
    """Rescan the sources that a newer decoder hasn't seen, so that skipped files get a new try."""
    with backend.reading() as db:
        older = [(each, _scanner_of(db, each)) for each in sources.with_older_edition(db)]
    for source, scanner in older:
        with suppress(NotFoundError), backend.writing() as db:
            sources.get(db, source.id)
            if not source.can_rescan:
                sources.change(db, source.id, edition=EDITION)
            elif source.kind == SourceKind.ARCHIVE and not source.root.is_file():
                continue
            elif not any(job.is_running for job in progress.of_source(db, scanner)):
                start_scan(db, scanner, "Rescan", unasked=True)


def _checked_path(backend: Backend, path: Path) -> Path:
    try:
        # As pasted: with spaces around it, or with the quotes of Windows' "Copy as path".
        pasted = Path(str(path).strip().strip('"') or path)
        path = (path if path.expanduser().exists() else pasted).expanduser().resolve()
        path.exists()
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInputError(f"That path can't be used: {error}") from error
    if path.is_relative_to(backend.settings.data_dir):
        raise InvalidInputError("That is Lookalike's own data directory.")
    if path.is_file():
        archives.check_briefly(path, backend.settings)
    return path


def _title(path: Path) -> str:
    return to_text(path.name or path)


def _outermost_around(path: Path, known: Iterable[Source]) -> Source | None:
    """Return the outermost source whose walk reaches `path`; of two at one place, the older.

    Of two names for it, the older wins.
    """
    prefixes = ((each, folders.prefix_within(each.root, path)) for each in known)
    depths = [(len(prefix), -each.id, each) for each, prefix in prefixes if prefix is not None]
    return max(depths)[2] if depths else None


def _scanner_of(db: Connection, source: Source) -> Source:
    """Return the source whose scan covers this one, and will absorb it; usually itself."""
    is_folder = source.kind == SourceKind.FOLDER
    known = merging.folder_sources(db, source.collection_id) if is_folder else []
    return _outermost_around(source.root, known) or source


def _point_at(db: Connection, source: Source, path: Path) -> None:
    for job in progress.of_source(db, source):
        if job.is_running:
            queue.stop(db, job.id, State.CANCELLED, "The source was moved, and is rescanned.")
    location = to_text(path)
    there = sources.at_location(db, location)
    ids = {source.id, *(each.id for each in there if each.collection_id == source.collection_id)}
    if len(ids) > 1 and source.kind != SourceKind.FOLDER:
        raise ConflictError("The collection has that archive already. Remove one of them.")
    # If the new place was imported too, the newer source is spelt otherwise until it is absorbed.
    for source_id in sorted(ids, reverse=True):
        spelling = location if source_id == min(ids) else f"{location}/."
        sources.change(db, source_id, location=spelling, title=_title(path))


def _existing(db: Connection, target: Target) -> Collection | None:
    if target.collection_id is None:
        return collections.find(db, target.collection)
    return collections.by_id(db, target.collection_id)


def _source(
    backend: Backend, db: Connection, target: Target, kind: SourceKind, location: str, title: str
) -> Source:
    if collection := _existing(db, target):
        target = replace(target, methods=None) if target.methods_if_new else target
    else:
        collection = collections.ensure(db, target.collection)
    if index_log.of_collection(db, collection.id):
        names = target.methods or ()
    elif target.methods is None:
        names = [method.name for method in backend.methods if method.by_default]
    elif not (names := target.methods):
        raise InvalidInputError("Choose at least one method.")
    elif not any(backend.methods.to_index(name).ranks for name in names):
        names = [*names, *(m.name for m in backend.methods if m.by_default and m.cost is None)]
    for name in sorted(names):
        index_log.ensure(db, collection.id, backend.methods.to_index(name))
    source = sources.ensure(db, collection.id, kind, location, title)
    if target.is_wang:
        sources.change(db, source.id, is_wang=True)
    return source


def start_scan(db: Connection, source: Source, verb: str = "Import", **params: object) -> int:
    return queue.start(
        db,
        source.collection_id,
        Kind.IMPORT,
        f"{verb} {source.title}",
        {"source": source.id, **params},
        first_step="scan",
        closing_step="close import",
    )
