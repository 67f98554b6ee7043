"""This module keeps an index's bytes as numbered blocks, in memory or in a file.

Every block that comes from a file is verified as it is read. Files are never mapped, so nothing
that happens to one later can reach a search. A file has the blocks; then a directory, with each
block's size and checksum; then the ids of its rows; and then a footer of four 64-bit numbers: how
many blocks there are, and the checksums of the blocks, of the directory and of the rest.
"""

import errno
import itertools
import mmap
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakSet

import numpy as np
import xxhash

from lookalike.arrays import Array, Integers
from lookalike.files import writing_whole
from lookalike.indexes.base import Ids

FORMAT = 2
"""Files' names depend on it, so those of another layout are replaced and never opened."""
CACHE_LINE = 64
_PIECE_BYTES = 2**20
"""Few enough that a piece is still in the processor's cache when it is verified and used."""
_READ_OVERHEAD_BYTES = 8192
"""Asking the system for a block takes as long as copying this much."""
_FOOTER_BYTES = 32


class DamagedFileError(Exception):
    """An index file is missing, or differs from what was written."""


def aligned_bytes(size: int) -> Array:
    """Return uninitialised bytes that start at a cache line, so that no load straddles two."""
    memory = np.empty(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size]


def offsets_of(sizes: Integers) -> Integers:
    """Return where each of several things starts, and then where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


class Piece(NamedTuple):
    """A Piece has some of the blocks that were asked for."""

    places: slice
    """Their places among those asked for."""
    data: Array
    starts: Integers
    """Where each begins in `data`. Blocks with consecutive numbers follow one another."""


class Blocks:
    """Blocks are numbered stretches of bytes. These are in memory."""

    def __init__(self, data: Array, offsets: Integers) -> None:
        self.data, self.offsets = data.reshape(-1).view(np.uint8), offsets

    def sizes(self, numbers: Integers) -> Integers:
        return self.offsets[numbers + 1] - self.offsets[numbers]

    def read(self, numbers: Integers) -> Iterable[Piece]:
        return [Piece(slice(0, len(numbers)), self.data, self.offsets[numbers])]

    pieces = read

    def whole(self) -> Self:
        return self


def write(path: Path, parts: Iterable[Blocks], ids: Ids) -> None:
    """Write the blocks of all the parts to one file."""
    whole, sizes, checksums = xxhash.xxh3_64(), [], []
    with writing_whole(path, durable=False) as file:
        for part in parts:
            file.write(part.data.data)
            whole.update(part.data.data)
            sizes.append(np.diff(part.offsets))
            checksums.append(_checksums(part.data, part.offsets))
        directory = np.array([np.concatenate(sizes), np.concatenate(checksums)], np.uint32)
        footer = [directory.shape[1], whole.intdigest(), xxhash.xxh3_64_intdigest(directory.data)]
        rest = ids.tobytes() + np.array(footer, np.uint64).tobytes()
        file.writelines([directory.tobytes(), rest, _signature(path, rest)])


class BlockFile:
    """A BlockFile reads blocks as they are needed. If it is used enough, it stays in memory."""

    def __init__(self, path: Path, row_count: int) -> None:
        self.path = path
        with self._opened() as file:
            end = file.seek(-8 * row_count - _FOOTER_BYTES, 2)
            rest = file.readall()
        if rest[-8:] != _signature(path, rest[:-8]):
            raise DamagedFileError
        self.ids: Ids = np.frombuffer(rest[:-_FOOTER_BYTES], np.int64)
        footer: list[int] = np.frombuffer(rest[-_FOOTER_BYTES:-8], np.uint64).tolist()
        self._count, self._checksum, self._directory_checksum = footer
        self.size = end - 8 * self._count
        self.loaded: Blocks | None = None
        self.last_used = time.monotonic()
        self._bytes_read, self._counted_since = 0, self.last_used
        # Files of one index are loaded at different searches, so that none is much delayed.
        self._bytes_before_loading = self.size * (1 + next(_serial_numbers) % 4)

    @classmethod
    def open_if_valid(cls, path: Path, row_count: int) -> Self | None:
        """Return the file, unless it is missing or its end is damaged."""
        with suppress(DamagedFileError):
            return cls(path, row_count)
        return None

    def sizes(self, numbers: Integers) -> Integers:
        offsets, _ = self._directory
        return offsets[numbers + 1] - offsets[numbers]

    def read(self, numbers: Integers) -> Iterable[Piece]:
        self.last_used = time.monotonic()
        if self._bytes_read >= self._bytes_before_loading:
            since, self._bytes_read = self._counted_since, 0
            if memory.make_room_for(self, since):
                self.loaded = self.whole()
        if loaded := self.loaded:
            return loaded.read(numbers)
        if not self._bytes_read:
            self._counted_since = self.last_used
        self._bytes_read += int(np.maximum(self.sizes(numbers), _READ_OVERHEAD_BYTES).sum())
        return self.pieces(numbers)

    def pieces(self, numbers: Integers) -> Iterator[Piece]:
        """Read blocks from the disk, without counting that as a reason to load the file."""
        (offsets, checksums), sizes = self._directory, self.sizes(numbers)
        cuts = np.flatnonzero(np.diff(offsets_of(sizes)[:-1] // _PIECE_BYTES)) + 1
        with self._opened() as file:
            _announce(file, offsets[numbers], sizes)
            for first, end in itertools.pairwise([0, *cuts.tolist(), len(numbers)]):
                some, starts = numbers[first:end], offsets_of(sizes[first:end])
                data = aligned_bytes(starts[-1])
                jumps = np.flatnonzero(np.diff(some, prepend=-2) != 1)
                spans = itertools.pairwise([*starts[jumps].tolist(), len(view := data.data)])
                positions = offsets[some[jumps]].tolist()
                for position, (start, stop) in zip(positions, spans, strict=True):
                    file.seek(position)
                    file.readinto(view[start:stop])
                if not np.array_equal(_checksums(data, starts), checksums[some]):
                    raise DamagedFileError
                yield Piece(slice(first, end), data, starts[:-1])

    def whole(self) -> Blocks:
        # The system gets mapped memory back when the file is unloaded, which a heap can't promise.
        pages = mmap.mmap(-1, self.size + 1, access=mmap.ACCESS_COPY)
        data = np.frombuffer(pages, np.uint8, self.size)
        self._verify(np.split(data, range(_PIECE_BYTES, self.size, _PIECE_BYTES)))
        return Blocks(data, self._directory[0])

    def verify(self) -> bool:
        """Read the whole file, and tell whether it is as it was written."""
        buffer = aligned_bytes(_PIECE_BYTES)
        with suppress(DamagedFileError):
            self._verify(buffer[:left] for left in range(self.size, 0, -_PIECE_BYTES))
            return bool(self._directory)
        return False

    def _verify(self, buffers: Iterable[Array]) -> None:
        """Read all the blocks into these buffers, one after another."""
        digest = xxhash.xxh3_64()
        with self._opened() as file:
            for each in buffers:
                digest.update(each[: file.readinto(each.data)].data)
        if digest.intdigest() != self._checksum:
            raise DamagedFileError

    @cached_property
    def _directory(self) -> tuple[Integers, Array]:
        with self._opened() as file:
            file.seek(self.size)
            directory = file.read(8 * self._count)
        if xxhash.xxh3_64_intdigest(directory) != self._directory_checksum:
            raise DamagedFileError
        sizes, checksums = np.frombuffer(directory, np.uint32).reshape(2, -1)
        return offsets_of(sizes), checksums.copy()

    @contextmanager
    def _opened(self) -> Iterator[FileIO]:
        try:
            with FileIO(self.path) as file:
                yield file
        except OSError as error:
            if error.errno in {errno.EMFILE, errno.ENFILE, errno.ENOMEM}:  # No fault of the file.
                raise
            raise DamagedFileError from error


class MemoryBudget:
    """A MemoryBudget decides which files stay in this process's memory."""

    def __init__(self) -> None:
        self.limit = 0
        self._files, self._lock = WeakSet[BlockFile](), threading.Lock()

    def make_room_for(self, file: BlockFile, wanted_since: float) -> bool:
        """Make room for a file, but only by unloading those that were idle while it was wanted.

        An index that is larger than the budget therefore doesn't keep evicting its own files.
        """
        with self._lock:
            others = sorted(self._files - {file}, key=lambda each: each.last_used)
            idle = [each for each in others if each.last_used < wanted_since]
            excess = file.size + sum(each.size for each in others) - self.limit
            if excess > sum(each.size for each in idle):
                return False
            for each in idle:
                if excess > 0:
                    each.loaded, excess = None, excess - each.size
                    self._files.remove(each)
            self._files.add(file)
            return True


memory = MemoryBudget()
_serial_numbers = itertools.count()


def _announce(file: FileIO, positions: Integers, sizes: Integers) -> None:
    """Have the system fetch scattered blocks together, since a disk is slow at one at a time."""
    is_scattered = (positions[1:] != (positions + sizes)[:-1]).any()
    if is_scattered and hasattr(os, "posix_fadvise"):
        filled = sizes > 0  # A size of 0 would ask for all the rest of the file.
        for position, size in zip(positions[filled].tolist(), sizes[filled].tolist(), strict=True):
            os.posix_fadvise(file.fileno(), position, size, os.POSIX_FADV_WILLNEED)


def _checksums(data: Array, offsets: Integers) -> Array:
    filled, view = np.flatnonzero(np.diff(offsets)), data.data
    spans = zip(offsets[filled].tolist(), offsets[filled + 1].tolist(), strict=True)
    checksums = np.zeros(len(offsets) - 1, np.uint64)
    checksums[filled] = np.fromiter((xxhash.xxh3_64_intdigest(view[a:b]) for a, b in spans), "u8")
    return checksums.astype(np.uint32)


def _signature(path: Path, data: bytes) -> bytes:
    """Return a checksum that has the file's name in it, so that no file passes for another."""
    return xxhash.xxh3_64_digest(path.name.encode() + data)
