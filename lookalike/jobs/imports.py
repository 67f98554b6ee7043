"""Starting imports. Each function returns the id of a job that a runner will carry out."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, select

from lookalike.catalog import Catalog, collections, index_log, membership
from lookalike.catalog.collections import Source, SourceKind
from lookalike.catalog.files import chunks_of, stage
from lookalike.catalog.names import to_text
from lookalike.catalog.schema import job_files, jobs
from lookalike.errors import ConflictError, InvalidInputError
from lookalike.importing import archives, samples, uploads
from lookalike.importing.found import Found, discard_staged
from lookalike.jobs import queue, records, report
from lookalike.jobs.records import Kind, State

SAMPLES = "Samples"


@dataclass(frozen=True)
class Target:
    """Where an import goes."""

    collection: str
    methods: Sequence[str] | None = None
    """Added to those that the collection has. None gives a new collection the defaults."""
    is_wang: bool = False
    """Label numbered files by Wang's classes, even though their bytes aren't the originals'."""


def from_path(catalog: Catalog, target: Target, path: Path) -> int:
    """A folder or an archive on the server. Importing the same path again rescans it."""
    path = _resolved(path)
    if path.is_relative_to(catalog.settings.data_dir):
        raise InvalidInputError("That is Lookalike's own data directory.")
    kind = SourceKind.ARCHIVE if path.is_file() else SourceKind.FOLDER
    if kind == SourceKind.ARCHIVE:
        archives.check_briefly(path, catalog.settings)
    with catalog.writing() as db:
        if not (path.is_file() or path.is_dir() or _is_known(db, target, path)):
            raise InvalidInputError(f"There is no folder or archive at {to_text(path)}.")
        title = to_text(path.name or path)
        return _scan(db, _source(catalog, db, target, kind, to_text(path), title))


def from_uploaded_archive(catalog: Catalog, target: Target, name: str, stream: IO[bytes]) -> int:
    staged = stage(catalog.incoming, chunks_of(stream), catalog.settings.max_upload_bytes)
    title = (uploads.clean_path(name) or "archive")[-200:]
    try:
        archives.check_briefly(staged.path, catalog.settings)
        with catalog.writing() as db:
            source = _source(catalog, db, target, SourceKind.UPLOADED_ARCHIVE, staged.hash, title)
            return _scan(db, source, archive=staged.path.name)
    except BaseException:
        staged.path.unlink()
        raise


def from_wang_download(catalog: Catalog, target: Target) -> int:
    target, url = replace(target, is_wang=True), str(catalog.settings.wang_url)
    with catalog.writing() as db:
        return _scan(db, _source(catalog, db, target, SourceKind.DOWNLOAD, url, "Wang download"))


def from_uploads(
    catalog: Catalog,
    target: Target,
    files: Iterable[tuple[str, IO[bytes]]],
    job_id: int | None = None,
) -> int:
    """A large upload comes in several calls; with `job_id`, they share one job and one report."""
    found: list[Found] = []
    try:
        for name, stream in files:
            if path := uploads.clean_path(name):
                found.append(uploads.receive(path, stream, catalog.incoming, catalog.settings))
        with catalog.writing() as db:
            source = _source(catalog, db, target, SourceKind.UPLOADS, "", "Uploads")
            job_id = _open_upload_job(db, source, job_id)
            report.enlist(catalog, db, job_id, _under_free_names(db, source, job_id, found))
            queue.close_if_idle(db, job_id)
            return job_id
    finally:
        discard_staged(found)


def from_samples(catalog: Catalog) -> int:
    quick = [method.name for method in catalog.methods if method.cost is None]
    files = ((path, io.BytesIO(data)) for path, data in samples.generate())
    return from_uploads(catalog, Target(SAMPLES, quick), files)


def rescan(catalog: Catalog, collection_name: str) -> list[int]:
    with catalog.writing() as db:
        sources = collections.sources_of(db, collections.named(db, collection_name).id)
        if not (live := [each for each in sources if each.can_rescan]):
            raise ConflictError("This collection has no folder or archive on the server to rescan.")
        return [_scan(db, source, verb="Rescan") for source in live]


def _resolved(path: Path) -> Path:
    try:
        resolved = path.expanduser().resolve()
        resolved.exists()
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInputError(f"That path can't be used: {error}") from error
    return resolved


def _is_known(db: Connection, target: Target, path: Path) -> bool:
    """A folder that has vanished is still rescanned, which marks its pictures offline."""
    owners = [each for each in collections.every(db) if each.name == target.collection]
    sources = collections.sources_of(db, owners[0].id) if owners else []
    return any((each.kind, each.location) == (SourceKind.FOLDER, to_text(path)) for each in sources)


def _source(
    catalog: Catalog, db: Connection, target: Target, kind: SourceKind, location: str, title: str
) -> Source:
    collection = collections.ensure(db, target.collection)
    names = {*index_log.of_collection(db, collection.id), *(target.methods or ())}
    if not names and target.methods is not None:
        raise InvalidInputError("Choose at least one method.")
    for name in sorted(names) or [method.name for method in catalog.methods if method.by_default]:
        index_log.ensure(db, collection.id, catalog.methods[name])
    source = collections.ensure_source(db, collection.id, kind, location, title)
    if target.is_wang:
        collections.flag_source(db, source.id, is_wang=True)
    return source


def _scan(db: Connection, source: Source, verb: str = "Import", **params: str) -> int:
    return records.start(
        db,
        source.collection_id,
        Kind.IMPORT,
        f"{verb} {source.title}",
        {"source": source.id, **params},
        first_step="scan",
        closing_step="close import",
    )


def _open_upload_job(db: Connection, source: Source, job_id: int | None) -> int:
    params = {"source": source.id}
    if job_id is None:
        job_id = records.start(db, source.collection_id, Kind.IMPORT, "Import uploads", params)
    elif (job := records.get(db, job_id)).params != params:
        raise ConflictError("That job is not an upload to this collection.")
    elif job.state not in {State.RUNNING, State.DONE}:
        raise ConflictError("That upload has been stopped.")
    records.change(db, job_id, state=State.RUNNING, finished_at=None, closing_step="close import")
    return job_id


def _under_free_names(
    db: Connection, source: Source, job_id: int, files: Sequence[Found]
) -> list[Found]:
    """An upload may be someone's only copy, so it never takes the place of another picture."""
    siblings = [
        job.id
        for job in records.newest(
            db, jobs.c.collection_id == source.collection_id, jobs.c.state != State.DONE
        )
        if job.params.get("source") == source.id
    ]
    waiting = select(job_files.c.stored_hash).where(job_files.c.job_id.in_(siblings))

    def is_free(path: str, hash: str | None) -> bool:
        if path in named or report.paths_among(db, job_id, [path]):
            return False
        holders = {row.hash for row in membership.at_paths(db, source.id, [path]).values()}
        holders.update(db.scalars(waiting.where(job_files.c.path == path)))
        return hash is None or holders <= {hash, None}

    named: dict[str, Found] = {}
    for file in files:
        hash = file.staged.hash if file.staged else None
        path = next(each for each in uploads.numbered(file.path) if is_free(each, hash))
        named[path] = file._replace(path=path)
    return list(named.values())
