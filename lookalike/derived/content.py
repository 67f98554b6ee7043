"""A `Content` is a producer's input: a file that is read and decoded only as far as needed."""

import mmap
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from lookalike.derived import time_limit
from lookalike.errors import NotFoundError
from lookalike.library import lookup, picture_files, sources
from lookalike.library.disk.drives import Drives
from lookalike.library.items import Item
from lookalike.media import decode, sequences, tiles
from lookalike.media.decoders import HEADER_BYTES, is_streamed
from lookalike.media.decoding import WORKING_SIDE, Encoded, reading
from lookalike.media.sequences import Facts, FrameRef, ReadError
from lookalike.pictures import WHOLE, Bitmap, Position, Selection
from lookalike.storage.backend import Backend


class Content(ABC):
    """A Content has one file's bytes and pixels. Each size is decoded only once."""

    def __init__(self, hash: str) -> None:
        self.hash = hash
        self._decoded: dict[int, Bitmap] = {}

    @property
    @abstractmethod
    def file(self) -> bytes | Path:
        """Return the whole file, which a picture's decoder needs, or a video's or a PDF's path."""

    @property
    def mapped(self) -> bytes | mmap.mmap | Path:
        """Return the file, for a reader that looks at only a little of it."""
        return self.file

    @cached_property
    def facts(self) -> Facts | None:
        """Return what the header of a video or a document says. A single picture has none."""
        file = self.file
        with reading(), time_limit.applied():
            return sequences.facts_of(file)

    @contextmanager
    def verifying(self) -> Iterator[None]:
        """Discard what a block has made of a video or a PDF that changed or went meanwhile."""
        fault = None
        try:
            yield
        except ReadError as error:
            fault = error
            raise
        finally:
            if isinstance(vars(self).get("file"), Path):
                self._verify(fault)

    @abstractmethod
    def _verify(self, fault: ReadError | None) -> None:
        """Raise an error unless the file is still there and unchanged."""

    def encoded(self, position: Position | None = None) -> Encoded:
        """Return what to decode for the whole, or for a frame or a page."""
        file = self.file
        return FrameRef(file, position) if position or isinstance(file, Path) else file

    def pixels(self, side: int = WORKING_SIDE, item: Item | None = None) -> Bitmap:
        """Return the whole picture or one of its items, with no side longer than `side`."""
        if item and item.is_part and item.position:
            return self._decode_in_time(self.encoded(item.position), Selection(item.box), side)
        if item and item.box:
            return tiles.cut(self.pixels(tiles.side_for(item.box, side)), item.box, side)
        if side not in self._decoded:
            self._decoded[side] = self._decode_in_time(self.encoded(), WHOLE, side)
        return self._decoded[side]

    def _decode_in_time(self, data: Encoded, selection: Selection, side: int) -> Bitmap:
        with time_limit.applied():
            return self._decode(data, selection, side)

    def _decode(self, data: Encoded, selection: Selection, side: int) -> Bitmap:
        return decode(data, selection, side)


class StoredContent(Content):
    """This is the content of a picture in the library, read from any of its files.

    Reading raises OfflineError while their drives are away, and NotFoundError if they have gone.
    """

    def __init__(self, backend: Backend, hash: str) -> None:
        super().__init__(hash)
        self._backend = backend

    @cached_property
    def file(self) -> bytes | Path:
        if (data := picture_files.encoded(self._backend, None, self.hash)) is None:
            raise self._absence()
        return data.file if isinstance(data, FrameRef) else data

    @property
    def mapped(self) -> mmap.mmap | Path:
        """Map the file into memory. Only its size is checked, since hashing would read it all."""
        for path in picture_files.paths_of(self._backend, None, self.hash):
            with suppress(OSError, ValueError), path.open("rb") as file:
                if is_streamed(file.read(HEADER_BYTES)):
                    return path
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        raise self._absence()

    def _decode(self, data: Encoded, selection: Selection, side: int) -> Bitmap:
        return self._backend.decode(data, selection=selection, side=side)

    def _verify(self, fault: ReadError | None) -> None:
        if picture_files.unchanged_path(self._backend, None, self.hash) != self.file:
            raise self._absence()
        if fault:
            self._wait_if_offline()

    def _absence(self) -> NotFoundError:
        self._wait_if_offline()
        return NotFoundError("The file has gone or changed since it was imported. Rescan.")

    def _wait_if_offline(self) -> None:
        with self._backend.reading() as db:
            entries = lookup.copies(db, None, [self.hash], to_open=True).get(self.hash, [])
            places = [(sources.get(db, e.source_id), e.path) for e in entries if not e.stored]
        for source, path in places:
            Drives(self._backend, source).wait_if_offline(path)
