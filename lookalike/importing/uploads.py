"""These functions receive files that arrive as named streams, from a browser or an archive."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lookalike.errors import InvalidInputError, TooLargeError, UnreadablePictureError
from lookalike.importing import sidecars
from lookalike.library.disk import folders
from lookalike.library.disk.other_files import is_passed_over
from lookalike.library.disk.source_files import SourceFile, discard_staged
from lookalike.library.sidecar_names import is_sidecar
from lookalike.media.decoders import HEADER_BYTES, NOT_A_PICTURE, check_header
from lookalike.settings import Settings
from lookalike.storage.files import Staged, chunks_of, stage
from lookalike.storage.names import composed, to_file_name, to_text


def clean_path(name: str) -> str | None:
    """Return a relative path to show and to label by, or None for a file to pass over."""
    parts = composed(to_text(name)).replace("\0", "").split("/")
    path = "/".join(part for part in parts if part not in {"", ".", ".."})
    return None if is_passed_over(path) else path or None


def receive(path: str, stream: IO[bytes], incoming: Path, settings: Settings) -> SourceFile:
    if is_sidecar(path):
        return SourceFile(path, problem=NOT_A_PICTURE, sidecar=sidecars.read(path, stream))
    try:
        streams = check_header(header := stream.read(HEADER_BYTES)).streams
        limit = settings.max_unpacked_bytes if streams else settings.max_file_bytes
        chunks = itertools.chain([header], chunks_of(stream))
        staged = stage(incoming, chunks, limit)
    except (UnreadablePictureError, TooLargeError) as error:
        return SourceFile(path, problem=str(error))
    return SourceFile(path, staged.size, staged=staged)


@contextmanager
def staging(
    files: str | os.PathLike[str] | Iterable[tuple[str, IO[bytes]]],
    incoming: Path,
    settings: Settings,
) -> Iterator[dict[str, Staged]]:
    """Stage the pictures of a folder or of named streams, and yield them by path.

    Those that haven't been adopted are deleted afterwards.
    """
    received: list[SourceFile] = []
    if isinstance(files, str | os.PathLike):
        files = _streams(Path(files), settings)
    try:
        for name, stream in files:
            if path := clean_path(name):
                received.append(receive(path, stream, incoming, settings))
        yield {each.path: each.staged for each in received if each.staged}
    finally:
        discard_staged(received)


def _streams(folder: Path, settings: Settings) -> Iterator[tuple[str, IO[bytes]]]:
    if not (folder := folder.expanduser()).is_dir():
        raise InvalidInputError(f"There is no folder at {to_text(folder)}.")
    for found in folders.walk(folder, settings.data_dir):
        if not found.problem:
            with (folder / to_file_name(found.path)).open("rb") as stream:
                yield found.path, stream
