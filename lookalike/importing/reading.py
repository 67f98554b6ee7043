"""This is the slow half of an import, which runs the producers on new files and saves nothing.

A file is hashed as a stream. It is loaded only if something has to be made from it, and then alone.
"""

import errno
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from io import BufferedReader
from pathlib import Path

from lookalike.derived import thumbnails
from lookalike.derived.content import Content
from lookalike.derived.decoding import DECODING, Decoded
from lookalike.derived.features import Describer, Vectors
from lookalike.derived.metadata import METADATA
from lookalike.errors import InvalidInputError, MethodError, TooLargeError, UnreadablePictureError
from lookalike.importing.changes import label_for
from lookalike.jobs.outcomes import FileOutcome
from lookalike.library import collections, items, lookup
from lookalike.library.disk import folders
from lookalike.library.disk.drives import Drives
from lookalike.library.disk.other_files import AWAITING_CONSENT, left_out
from lookalike.library.disk.source_files import Queued
from lookalike.library.items import Item
from lookalike.library.membership import Placement
from lookalike.library.sources import Source
from lookalike.media.decoders import HEADER_BYTES, check_header
from lookalike.media.metadata import Stated
from lookalike.media.sequences import ReadError
from lookalike.methods import Method
from lookalike.storage.backend import Backend
from lookalike.storage.files import too_large
from lookalike.storage.names import to_file_name

_LARGE_PIXELS = 2_000_000
_MACHINE_FAULTS = {errno.EMFILE, errno.ENFILE, errno.ENOMEM}


@dataclass(frozen=True)
class DecodedFile:
    """This is a file of a source, with whatever the library lacked of its content."""

    placement: Placement
    decoded: Decoded | None
    """None if the library has the content, with a sound thumbnail."""
    metadata: Stated | None = None
    vectors: Vectors = field(default_factory=dict)

    @property
    def is_large(self) -> bool:
        """Tell whether it would be costly to decode again."""
        row = self.decoded.row if self.decoded else None
        return row is not None and row["width"] * row["height"] >= _LARGE_PIXELS


def read_batch(
    backend: Backend,
    source: Source,
    methods: Sequence[Method],
    files: Iterable[Queued],
    *,
    slow_methods: Sequence[Method] = (),
    with_metadata: bool = True,
) -> tuple[list[DecodedFile], list[FileOutcome]]:
    """Return the files that could be read, and why the rest couldn't.

    `slow_methods` describe only the pictures that would be costly to decode again.
    """
    hashed, read, skipped = [], [], list[FileOutcome]()
    drives = cache(partial(Drives, backend, source))
    with backend.reading() as db:
        waits = collections.by_id(db, source.collection_id).awaits_consent
    for file in files:
        with _skipping(file.path, skipped):
            hashed.append(_FileContent(backend, source, file, drives, awaits_consent=waits))
    with backend.reading() as db:
        hashes = {each.hash for each in hashed}
        known = items.of_contents(db, lookup.known_contents(db, hashes))
        outdated = lookup.outdated_contents(db, known)  # It may turn out to be no picture.
    done: dict[str, DecodedFile] = {}
    with Describer(backend, hashes, [*methods, *slow_methods]) as describer:
        while hashed:
            content = hashed.pop(0)  # So that its bytes and pixels are freed in turn.
            with _skipping(content.placement.path, skipped), content.verifying():
                if (hash := content.hash) not in done:
                    is_sound = hash in known.keys() - outdated and thumbnails.stored(backend, hash)
                    decoded = None if is_sound else DECODING.produce(content)
                    is_unread = with_metadata and hash not in known
                    metadata = METADATA.produce(content) if is_unread else None
                    new = DecodedFile(content.placement, decoded, metadata)
                    picture_items = known.get(hash) or list(decoded.thumbnails if decoded else ())
                    wanted = [*methods, *(slow_methods if new.is_large else ())]
                    if hash in outdated or content.is_streamed:
                        wanted = []  # Its items are yet to be made, so its methods' jobs see to it.
                    vectors = _describe(describer, content, picture_items, wanted)
                    done[hash] = replace(new, vectors=vectors)
                read.append(replace(done[hash], placement=content.placement))
    return read, skipped


@contextmanager
def open_picture_file(path: Path, max_bytes: int) -> Iterator[BufferedReader]:
    """Open a file, and refuse it unread if it is no picture, or too large to load."""
    with path.open("rb") as file:
        streams = check_header(file.read(HEADER_BYTES)).streams
        if not streams and os.fstat(file.fileno()).st_size > max_bytes:
            raise too_large("The file", max_bytes)
        file.seek(0)
        yield file


class _FileContent(Content):
    """This is the content of a queued file. Making one hashes the file."""

    def __init__(
        self,
        backend: Backend,
        source: Source,
        queued: Queued,
        drives: Callable[[], Drives],
        *,
        awaits_consent: bool,
    ) -> None:
        self._backend, self._source, self._queued, self._drives = backend, source, queued, drives
        with self._open() as file:
            self._status = status = os.fstat(file.fileno())
            decoder = check_header(file.peek(HEADER_BYTES)[:HEADER_BYTES])
            if awaits_consent and decoder.streams:
                raise InvalidInputError(AWAITING_CONSENT[decoder])
            self.is_streamed = decoder.streams
            super().__init__(queued.stored_hash or hashlib.file_digest(file, "sha256").hexdigest())
        is_stored = queued.stored_hash is not None
        label = label_for(source, queued.path, self.hash)
        modified = 0 if is_stored else folders.modified(status)
        self.placement = Placement(
            queued.path, label, self.hash, status.st_size, modified, is_stored, queued.target
        )

    @cached_property
    def file(self) -> bytes | Path:
        return self._unchanged_file()

    def _verify(self, fault: ReadError | None) -> None:
        self._unchanged_file()
        if fault:
            raise UnreadablePictureError(str(fault))

    def _unchanged_file(self) -> bytes | Path:
        with self._open() as file:
            data = Path(file.name) if self.is_streamed else file.read()
            status = os.fstat(file.fileno())
        if not self._queued.stored_hash and _stamp(status) != _stamp(self._status):
            raise UnreadablePictureError("The file changed while it was being read. Rescan.")
        return data

    @contextmanager
    def _open(self) -> Iterator[BufferedReader]:
        """Open the file. A fault of the file itself skips it; any other pauses or fails the job."""
        store, (path, stored_hash, *_) = self._backend.stored_files, self._queued
        place = store.path(stored_hash) if stored_hash else self._source.root / to_file_name(path)
        try:
            with open_picture_file(place, self._backend.settings.max_file_bytes) as file:
                yield file
        except OSError as error:
            is_lost = error.errno == errno.ENOENT and store.folder.is_dir()
            if error.errno in _MACHINE_FAULTS or (stored_hash and not is_lost):
                raise
            if not stored_hash:
                self._drives().wait_if_offline(path)
            raise UnreadablePictureError(f"The file can't be read: {error.strerror}.") from error


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def _skipping(path: str, skipped: list[FileOutcome]) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        skipped.append(left_out(path, str(error)))


def _describe(
    describer: Describer, content: Content, picture_items: Sequence[Item], methods: Sequence[Method]
) -> Vectors:
    vectors = Vectors()
    for method in methods:
        with suppress(MethodError):  # The method's own job will try again, and report it.
            for hash, vector in describer.describe(content, picture_items, method).items():
                vectors.setdefault(hash, {})[method.key] = vector
    return vectors
