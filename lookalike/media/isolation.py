"""This module decodes in other processes, so no picture can crash, hang or swell the caller."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from queue import Queue
from typing import Self, TypeVar

from lookalike.errors import TooLargeError, UnreadablePictureError
from lookalike.media.decoder_process import DecoderProcess
from lookalike.media.decoders import MAX_PIXELS
from lookalike.media.decoding import WORKING_SIDE, Encoded, decode_within
from lookalike.media.excerpts import Excerpt, excerpt
from lookalike.media.metadata import Shot, read_shot
from lookalike.pictures import WHOLE, Bitmap, Selection

T = TypeVar("T")
_QUICK_PROCESSES = 2
_QUICK_SHARE = 0.1
_QUICK_SECONDS = 2
_BYTES_PER_PIXEL = 12
"""Four for the picture, and room for two copies. It only sorts pictures; memory is watched."""


class IsolatedDecoder:
    """An IsolatedDecoder has quick processes for ordinary pictures, and a large one for others."""

    def __init__(
        self, memory: int, seconds: float, waiting: Callable[[int], AbstractContextManager[None]]
    ) -> None:
        """Start the processes. `waiting(file size)` surrounds a large picture's wait and turn."""
        self._seconds = seconds
        self._waiting = waiting
        self._quick_memory = int(memory * _QUICK_SHARE)
        self._quick = [
            DecoderProcess(self._quick_memory, min(seconds, _QUICK_SECONDS))
            for _ in range(_QUICK_PROCESSES)
        ]
        self._idle: Queue[DecoderProcess] = Queue()
        for process in self._quick:
            self._idle.put(process)
        self._large = DecoderProcess(memory - _QUICK_PROCESSES * self._quick_memory, seconds)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in (*self._quick, self._large):
            process.close()

    def decode(
        self, data: Encoded, selection: Selection = WHOLE, side: int = WORKING_SIDE
    ) -> Bitmap:
        file = data if isinstance(data, bytes) else data.file
        return self._run(file, decode_within, data, selection, side)

    def excerpt(self, file: Path | bytes, start: float, stop: float) -> Excerpt:
        return self._run(file, excerpt, file, start, stop)

    def read_shot(self, data: bytes) -> Shot:
        return self._run(data, _read_shot, data)

    def _run(self, file: Path | bytes, function: Callable[..., T], *arguments: object) -> T:
        """Call a function whose last parameter is the most pixels that it may load."""
        size = len(file) if isinstance(file, bytes) else 0
        if size < self._quick_memory / 4:
            with suppress(MemoryError, TimeoutError):
                return self._run_quickly(function, *arguments)
        try:
            with self._waiting(size), self._lock:
                return self._large.run(function, *arguments, MAX_PIXELS)
        except MemoryError:
            raise TooLargeError(
                "Decoding the picture takes more memory than LOOKALIKE_DECODE_MEMORY allows. "
                "Use a smaller copy."
            ) from None
        except TimeoutError:
            raise UnreadablePictureError(
                f"The picture wasn't decoded within the limit of {self._seconds:g} s."
            ) from None

    def _run_quickly(self, function: Callable[..., T], *arguments: object) -> T:
        process = self._idle.get()
        try:
            return process.run(function, *arguments, self._quick_memory // _BYTES_PER_PIXEL)
        finally:
            self._idle.put(process)


def _read_shot(data: bytes, _pixels: int) -> Shot:
    return read_shot(data)
