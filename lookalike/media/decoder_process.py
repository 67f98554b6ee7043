"""This module starts a decoder process, watches its time and memory, and replaces it."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar, cast

import psutil

from lookalike.errors import UnavailableError, UnreadablePictureError
from lookalike.media.decoder_main import receive, send

T = TypeVar("T")
_WATCH_SECONDS = 0.01
_START_SECONDS = 60
_BROKEN_PIPE = (OSError, EOFError, pickle.UnpicklingError)
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Left to itself, glibc would keep a large picture's memory after its use.
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(16 * 2**20),
}


class DecoderProcess:
    """A DecoderProcess decodes in a child process, for one thread at a time."""

    def __init__(self, memory: int, seconds: float) -> None:
        self._memory = memory
        self._seconds = seconds
        self._is_closed = False
        # Pipes have no timeout on Windows, so a thread talks while the caller watches.
        self._pipe_thread = ThreadPoolExecutor(1, "decoder")
        self._start()

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Call a function that decodes. Raises MemoryError or TimeoutError past a limit."""
        process, idle_memory = self._ready()
        deadline = time.monotonic() + self._seconds
        exchange = self._pipe_thread.submit(_ask, self._child, (function, *arguments))
        try:
            while not wait([exchange], _WATCH_SECONDS).done:
                if process.memory_info().rss - idle_memory > self._memory:
                    raise MemoryError
                if time.monotonic() > deadline:
                    raise TimeoutError
            answer = exchange.result()
        except (MemoryError, TimeoutError):
            self._replace()
            raise
        except (*_BROKEN_PIPE, psutil.NoSuchProcess):
            self._replace()
            raise UnreadablePictureError("The picture crashed the decoder.") from None
        if not isinstance(answer, Exception):
            return cast("T", answer)
        try:
            raise answer
        finally:
            del answer, exchange  # A cycle through the traceback would keep the file in memory.

    def close(self) -> None:
        self._is_closed = True
        self._stop()
        self._pipe_thread.shutdown()

    def _start(self) -> None:
        # Not multiprocessing: its children import the parent's main module, and so the whole app.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "lookalike.media.decoder_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._started: Future[tuple[psutil.Process, int]] = self._pipe_thread.submit(
            _wait_for_start, self._child
        )

    def _ready(self) -> tuple[psutil.Process, int]:
        if self._child.poll() is not None:  # It died while idle, which is not this picture's fault.
            self._replace()
        try:
            return self._started.result(_START_SECONDS)
        except (*_BROKEN_PIPE, psutil.NoSuchProcess) as error:
            self._replace()
            raise UnavailableError(
                "The decoder didn't start. The server's log says why."
            ) from error

    def _replace(self) -> None:
        if self._is_closed:
            raise UnavailableError("The server is stopping.")
        self._stop()
        self._start()

    def _stop(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout):
            with suppress(OSError):
                pipe.close()  # type: ignore[union-attr]


def _wait_for_start(child: Any) -> tuple[psutil.Process, int]:
    """Return the decoder and its idle memory. On Windows, the child may be only its launcher."""
    process = psutil.Process(receive(child.stdout))
    return process, process.memory_info().rss


def _ask(child: Any, arguments: object) -> Any:
    send(arguments, child.stdin)
    return receive(child.stdout)
