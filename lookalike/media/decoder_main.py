"""This program decodes for its parent. Requests come pickled on stdin; answers go to stdout."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

import cv2
import pillow_heif

from lookalike.errors import LookalikeError


def main() -> None:
    import_module("lookalike.media.excerpts")  # With the decoders, so that no picture waits for it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    cv2.setNumThreads(0)
    pillow_heif.options.DECODE_THREADS = 1
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a codec prints must not get among the answers.
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    try:
        send(os.getpid(), answers)
        while True:
            send(_answer(*requests.get()), answers)
    except BrokenPipeError:  # The parent has gone.
        os._exit(0)


def send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    return pickle.load(pipe)  # noqa: S301  (both ends are this program)


def _listen(requests: SimpleQueue[Any]) -> None:
    """Queue the requests, and exit when the pipe closes, as it does however the parent ends."""
    try:
        while True:
            requests.put(receive(sys.stdin.buffer))
    finally:
        os._exit(0)


def _answer(function: Callable[..., object], *arguments: Any) -> object:
    try:
        return function(*arguments)
    except (LookalikeError, MemoryError) as error:
        return error


if __name__ == "__main__":
    main()
