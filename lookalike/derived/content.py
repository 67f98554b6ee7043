"""A `Content` is a producer's input: a file that is read and decoded only as far as needed."""

import mmap
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property

from lookalike.errors import NotFoundError
from lookalike.library import lookup, picture_files, sources
from lookalike.library.disk.drives import Drives
from lookalike.library.items import Item
from lookalike.media import decode, tiles
from lookalike.media.decoding import WORKING_SIDE
from lookalike.pictures import Bitmap
from lookalike.storage.backend import Backend


class Content(ABC):
    """A Content has one file's bytes and pixels. Each size is decoded only once."""

    def __init__(self, hash: str) -> None:
        self.hash = hash
        self._decoded: dict[int, Bitmap] = {}

    @property
    @abstractmethod
    def data(self) -> bytes:
        """Return the whole file, which a still picture's decoder needs."""

    @property
    def mapped(self) -> bytes | mmap.mmap:
        """Return the file, for a reader that looks at only a little of it."""
        return self.data

    def pixels(self, side: int = WORKING_SIDE, item: Item | None = None) -> Bitmap:
        """Return the whole picture or one of its items, with no side longer than `side`."""
        if item and item.box:
            return tiles.cut(self.pixels(tiles.side_for(item.box, side)), item.box, side)
        if side not in self._decoded:
            self._decoded[side] = self._decode(side)
        return self._decoded[side]

    def _decode(self, side: int) -> Bitmap:
        return decode(self.data, side=side)


class StoredContent(Content):
    """This is the content of a picture in the library, read from any of its files.

    Reading raises OfflineError while their drives are away, and NotFoundError if they have gone.
    """

    def __init__(self, backend: Backend, hash: str) -> None:
        super().__init__(hash)
        self._backend = backend

    @cached_property
    def data(self) -> bytes:
        if (data := picture_files.read(self._backend, None, self.hash)) is None:
            raise self._absence()
        return data

    @property
    def mapped(self) -> mmap.mmap:
        """Map the file into memory. Only its size is checked, since hashing would read it all."""
        for path in picture_files.paths_of(self._backend, None, self.hash):
            with suppress(OSError, ValueError), path.open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        raise self._absence()

    def _decode(self, side: int) -> Bitmap:
        return self._backend.decode(self.data, side=side)

    def _absence(self) -> NotFoundError:
        with self._backend.reading() as db:
            entries = lookup.copies(db, None, [self.hash], to_open=True).get(self.hash, [])
            places = [(sources.get(db, e.source_id), e.path) for e in entries if not e.stored]
        for source, path in places:
            Drives(self._backend, source).wait_if_offline(path)
        return NotFoundError("The file has gone or changed since it was imported. Rescan.")
