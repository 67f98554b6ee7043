"""This module finds changes to a source's sidecars, and to its files that were left out."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO

from sqlalchemy import Connection

from lookalike.library import side_files
from lookalike.library.disk import folders
from lookalike.library.disk.other_files import CLIP
from lookalike.library.disk.parts import Part
from lookalike.library.disk.source_files import MAX_PATH_BYTES, MAX_SIDECAR_BYTES, SourceFile
from lookalike.library.side_files import SideFile
from lookalike.library.sidecar_names import is_sidecar, is_xmp
from lookalike.library.sources import Source
from lookalike.library.tables import side_files as table
from lookalike.media.metadata import Stated, read_takeout, read_xmp
from lookalike.storage.names import to_file_name


def read(path: str, stream: IO[bytes]) -> Stated:
    return (read_xmp if is_xmp(path) else read_takeout)(stream.read(MAX_SIDECAR_BYTES))


def streamed(files: Iterable[SourceFile]) -> dict[str, SideFile]:
    """Return the sidecars among an upload's or an archive's files."""
    return {
        file.path: SideFile(0, 0, file.sidecar)
        for file in files
        if file.sidecar is not None and len(file.path.encode()) <= MAX_PATH_BYTES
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
        """Tell whether a side file is unchanged. If it is a clip, so must its still be."""
        known = self._known.get(file.path)
        if not known or (known.size, known.modified) != (file.size, file.modified):
            return False
        still = known.still
        return not still or folders.stamp(self._source.root, str(still[0])) == still

    def with_clips_marked(self, files: list[SourceFile]) -> list[SourceFile]:
        """Return the files, with a problem for each known clip, which needn't be read again."""
        clips = {f.path for f in files if (known := self._known.get(f.path)) and known.still}
        return [
            each._replace(problem=CLIP) if each.path in clips and self.is_as_before(each) else each
            for each in files
        ]

    def changed_sidecars(self, files: list[SourceFile]) -> dict[str, SideFile]:
        self._unseen.difference_update(file.path for file in files)
        changed = streamed(files)
        for file in files:
            is_sound = not file.problem and len(file.path.encode()) <= MAX_PATH_BYTES
            if is_sidecar(file.path) and is_sound and not self.is_as_before(file):
                path = self._source.root / to_file_name(file.path)
                with suppress(OSError), path.open("rb") as stream:
                    details = read(file.path, stream)
                    changed[file.path] = SideFile(file.size, file.modified, details)
        return changed

    def not_offered(self, is_gone: Callable[[str], bool]) -> dict[str, None]:
        return dict.fromkeys(filter(is_gone, self._unseen))
