"""This module looks for changes in a watched folder, and starts a job only if there are any."""

from dataclasses import replace

from sqlalchemy import Connection

from lookalike.importing.absence import Absence
from lookalike.importing.changes import Comparison
from lookalike.importing.jobs import progress, starting
from lookalike.importing.sidecars import SideFiles
from lookalike.jobs.outcomes import Outcome
from lookalike.jobs.queue import State
from lookalike.library import annotations, sources
from lookalike.library.disk import folders
from lookalike.library.disk.drives import Drives
from lookalike.library.disk.other_files import left_out
from lookalike.library.disk.parts import WHOLE_SOURCE, Part
from lookalike.library.disk.source_files import MAX_PATH_BYTES, SourceFile
from lookalike.library.side_files import SideFile
from lookalike.library.sidecar_names import is_sidecar
from lookalike.library.sources import Source
from lookalike.media.decoders import NOT_A_PICTURE
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

_MAX_PATHS = 500
_AT_ONCE = 2000


def look(backend: Backend, source_id: int, part: Part) -> set[str]:
    """Start a scan of what has changed in a part, and return the paths to look at again soon."""
    if len(part.paths) > _MAX_PATHS:
        above = frozenset(path.rpartition("/")[0] for path in part.paths)
        return look(backend, source_id, replace(part, paths=above))
    with backend.reading() as db:
        source = sources.get(db, source_id)
        if _is_being_scanned(db, source, part):
            return set(part.paths)
        if not source.watched or (part.is_whole and _was_stopped(db, source)):
            return set()
        changes = _Changes(backend, db, source, part)
    part = replace(part, deleted=changes.deleted_folders)
    if changes.drives_changed:
        part = replace(part, paths=WHOLE_SOURCE.paths)
    elif len(changes.paths) <= _MAX_PATHS:
        part = replace(part, paths=frozenset(changes.paths))
    if part.paths:
        with backend.writing() as db:
            if _is_being_scanned(db, source := sources.get(db, source_id), part):
                return changes.later | part.paths
            starting.start_scan(db, source, "Changes in", unasked=True, **part.to_params())
    return changes.later


class _Changes:
    """This class finds what has changed in a part of a source.

    It saves changed sidecars at once, since they need no job.
    """

    def __init__(self, backend: Backend, db: Connection, source: Source, part: Part) -> None:
        self._backend, self._source = backend, source
        self.paths, self.later = set[str](), set[str]()
        comparison, others = Comparison(db, source, part), SideFiles(db, source, part)
        walk = folders.walk(source.root, backend.settings.data_dir, part=part)
        for files in in_chunks(walk if source.root.is_dir() else (), _AT_ONCE):
            changed = comparison.changed(db, files)
            self.later |= {
                each.path for each in changed if each.is_settling or each.path in part.busy
            }
            self._save(others.changed_sidecars(files))
            stable = (each for each in changed if each.path not in self.later)
            unknown = (each for each in stable if not others.is_as_before(each))
            self.paths |= {each.path for each in unknown if self._is_picture(each)}
        drives = Drives(backend, source)
        absence = Absence(drives, source, comparison, part, unasked=True)
        self.paths |= {path for _, path in comparison.not_offered(db) if absence.is_gone(path)}
        known = set(source.offline_parts)
        is_any_back = any(drives.offline_folder(each) is None for each in known)
        withheld = set(source.withheld_folders or ())
        self.drives_changed = bool(
            is_any_back or absence.offline - known or absence.doubtful - withheld
        )
        self.deleted_folders = frozenset(
            each for each in part.deleted if f"{each}/" in drives.places
        )
        self._save(others.not_offered(absence.is_gone))

    def _save(self, files: dict[str, SideFile] | dict[str, None]) -> None:
        if files:
            with self._backend.writing() as db:
                annotations.save_side_files(db, sources.get(db, self._source.id).id, files)

    def _is_picture(self, file: SourceFile) -> bool:
        if file.problem or is_sidecar(file.path) or len(file.path.encode()) > MAX_PATH_BYTES:
            return False
        by_name = left_out(file.path, NOT_A_PICTURE).outcome
        if by_name == Outcome.OTHER:
            return folders.is_picture(self._source.root, file)
        return by_name == Outcome.SKIPPED


def _is_being_scanned(db: Connection, source: Source, part: Part) -> bool:
    """Tell whether a running job makes this part's scan wait.

    A new file needn't wait for a long import, which may have passed its folder already.
    """
    running = [job for job in progress.of_source(db, source) if job.is_running]
    at_work = (job for job in running if not job.is_held_up)
    return bool(running) if part.is_whole else any("paths" in job.params for job in at_work)


def _was_stopped(db: Connection, source: Source) -> bool:
    """Tell whether the last import was stopped, so that watching must not carry on with it."""
    for job in progress.of_source(db, source):
        if job.state != State.DONE or "paths" not in job.params:
            return job.state != State.DONE
    return False
