"""This module finds changes to a source's XMP sidecars, and to its files that were left out."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from sqlalchemy import Connection

from lookalike.library import side_files
from lookalike.library.disk.parts import Part
from lookalike.library.disk.source_files import MAX_PATH_BYTES, MAX_SIDECAR_BYTES, SourceFile
from lookalike.library.side_files import SideFile, is_sidecar
from lookalike.library.sources import Source
from lookalike.library.tables import side_files as table
from lookalike.media.metadata import read_metadata
from lookalike.storage.names import to_file_name


def streamed(files: Iterable[SourceFile]) -> dict[str, SideFile]:
    """Return the sidecars among an upload's or an archive's files."""
    return {
        file.path: SideFile(0, 0, read_metadata(file.sidecar, is_sidecar=True))
        for file in files
        if file.sidecar and len(file.path.encode()) <= MAX_PATH_BYTES
    }


class SideFiles:
    """This class takes a source's files in chunks, and tells which side files have changed."""

    def __init__(self, db: Connection, source: Source, part: Part) -> None:
        self._source = source
        self._known: dict[str, SideFile] = {}
        for is_covered in part.conditions(table.c.path):
            self._known |= side_files.stamps(db, source.id, is_covered)
        self._unseen = set(self._known)

    def is_as_before(self, file: SourceFile) -> bool:
        return self._known.get(file.path) == SideFile(file.size, file.modified)

    def changed_sidecars(self, files: list[SourceFile]) -> dict[str, SideFile]:
        self._unseen.difference_update(file.path for file in files)
        changed = streamed(files)
        for file in files:
            is_sound = not file.problem and len(file.path.encode()) <= MAX_PATH_BYTES
            if is_sidecar(file.path) and is_sound and not self.is_as_before(file):
                path = self._source.root / to_file_name(file.path)
                with suppress(OSError), path.open("rb") as stream:
                    details = read_metadata(stream.read(MAX_SIDECAR_BYTES), is_sidecar=True)
                    changed[file.path] = SideFile(file.size, file.modified, details)
        return changed

    def not_offered(self, is_gone: Callable[[str], bool]) -> dict[str, None]:
        return dict.fromkeys(filter(is_gone, self._unseen))
