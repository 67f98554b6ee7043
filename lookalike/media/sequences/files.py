"""This module opens a file so that a fault of its drive is never taken for damage in it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from lookalike.errors import NotFoundError


class ReadError(NotFoundError):
    """The system couldn't read a file, which says nothing of its contents."""


@contextmanager
def open_checked(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file, and end with ReadError if a read failed, whatever a codec has made of that."""
    try:
        file = _CheckedFile(path)
    except OSError as error:
        raise _read_error(error) from error
    try:
        with io.BufferedReader(file) as stream:
            yield stream
    finally:
        if file.fault:
            raise _read_error(file.fault) from file.fault


class _CheckedFile(io.FileIO):
    """This file notes a failed read, and seems to end there, since codecs swallow exceptions."""

    fault: OSError | None = None

    def readinto(self, buffer: Any, /) -> int:
        try:
            return super().readinto(buffer) or 0
        except OSError as error:
            self.fault = error
            return 0


def _read_error(error: OSError) -> ReadError:
    return ReadError(f"The file can't be read: {error.strerror}.")
