"""The slow half of an import: each file is read once and decoded at most once. Nothing is saved."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from lookalike.derived import thumbnails
from lookalike.derived.features import Describer
from lookalike.errors import InvalidInputError, TooLargeError, UnreadablePictureError
from lookalike.importing.changes import label_for
from lookalike.jobs.outcomes import FileOutcome
from lookalike.library import lookup
from lookalike.library.disk import folders
from lookalike.library.disk.drives import Drives
from lookalike.library.disk.other_files import left_out
from lookalike.library.disk.source_files import Queued
from lookalike.library.membership import Placement
from lookalike.library.sources import Source
from lookalike.media import decode, thumbnail
from lookalike.media.decoders import HEADER_BYTES, check_header
from lookalike.media.decoding import WORKING_SIDE
from lookalike.media.metadata import Metadata, read_metadata
from lookalike.media.perceptual_hash import perceptual_hash
from lookalike.methods import Method
from lookalike.pictures import Bitmap
from lookalike.storage.backend import Backend
from lookalike.storage.files import content_hash, too_large
from lookalike.storage.names import to_file_name

_LARGE_PIXELS = 2_000_000
_MACHINE_FAULTS = {errno.EMFILE, errno.ENFILE, errno.ENOMEM}


@dataclass(frozen=True)
class DecodedFile:
    placement: Placement
    vectors: dict[str, bytes]
    content: dict[str, Any] | None
    """The row for `contents`; None if the catalogue has it already."""
    thumbnail: bytes | None
    metadata: Metadata | None = None

    @property
    def is_large(self) -> bool:
        return _is_large(self.content)


def read_batch(
    backend: Backend,
    source: Source,
    methods: Sequence[Method],
    files: Iterable[Queued],
    *,
    slow_methods: Sequence[Method] = (),
    with_metadata: bool = True,
) -> tuple[list[DecodedFile], list[FileOutcome]]:
    """What could be read, and why the rest couldn't. Only its own fault skips a file.

    `slow_methods` describe only the pictures that would be costly to decode again.
    """
    loaded, decoded, skipped = [], [], list[FileOutcome]()
    drives = cache(partial(Drives, backend, source))
    for file in files:
        with _costing_only(file.path, skipped):
            loaded.append(_load(backend, source, file, drives))
    with backend.reading() as db:
        hashes = {placement.hash for placement, _ in loaded}
        # One that an earlier decoder took for a picture may turn out to be none.
        known = lookup.known_contents(db, hashes) - lookup.outdated_contents(db, hashes)
    done: dict[str, DecodedFile] = {}
    with Describer(backend, hashes, [*methods, *slow_methods]) as describer:
        for placement, data in loaded:
            with _costing_only(placement.path, skipped):
                if (hash := placement.hash) not in done:
                    done[hash] = _describe(
                        backend, describer, placement, data, slow_methods, is_new=hash not in known
                    )
                    if with_metadata and hash not in known:
                        done[hash] = replace(done[hash], metadata=read_metadata(data))
                decoded.append(replace(done[hash], placement=placement))
    return decoded, skipped


def content_row(hash: str, picture: Bitmap) -> dict[str, Any]:
    return {
        "hash": hash,
        "width": picture.full_size[0],
        "height": picture.full_size[1],
        "media_type": picture.media_type,
        "decoder": picture.decoder,
        "perceptual_hash": perceptual_hash(picture),
    }


def read_picture_file(path: Path, max_bytes: int) -> tuple[bytes, os.stat_result]:
    """What is no picture, or too large, is refused before it is read."""
    with path.open("rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        check_header(file.read(HEADER_BYTES))
        if status.st_size > max_bytes:
            raise too_large("The file", max_bytes)
        file.seek(0)
        return file.readall(), status


@contextmanager
def _costing_only(path: str, skipped: list[FileOutcome]) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        skipped.append(left_out(path, str(error)))


def _load(
    backend: Backend, source: Source, queued: Queued, drives: Callable[[], Drives]
) -> tuple[Placement, bytes]:
    path, stored_hash, target, *_ = queued
    stored = stored_hash is not None
    place = (
        backend.stored_files.path(stored_hash) if stored_hash else source.root / to_file_name(path)
    )
    try:
        data, status = read_picture_file(place, backend.settings.max_file_bytes)
    except OSError as error:
        is_lost = error.errno == errno.ENOENT and backend.stored_files.folder.is_dir()
        if error.errno in _MACHINE_FAULTS or (stored and not is_lost):
            raise
        if not stored:
            drives().wait_if_offline(path)
        raise UnreadablePictureError(f"The file can't be read: {error.strerror}.") from error
    hash, modified = stored_hash or content_hash(data), 0 if stored else folders.modified(status)
    label = label_for(source, path, hash)
    return Placement(path, label, hash, len(data), modified, stored, target), data


def _describe(
    backend: Backend,
    describer: Describer,
    placement: Placement,
    data: bytes,
    slow_methods: Sequence[Method],
    *,
    is_new: bool,
) -> DecodedFile:
    hash, picture, content = placement.hash, cache(lambda side: decode(data, side=side)), None
    if is_new:
        content = content_row(hash, picture(WORKING_SIDE))
    has_thumbnail = not content and thumbnails.stored(backend, hash)
    small = None if has_thumbnail else thumbnail(picture(WORKING_SIDE))
    later = () if _is_large(content) else slow_methods
    return DecodedFile(placement, describer.vectors(hash, picture, later), content, small)


def _is_large(content: dict[str, Any] | None) -> bool:
    return content is not None and content["width"] * content["height"] >= _LARGE_PIXELS
