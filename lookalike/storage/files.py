"""This module stores files under the hash of their content, and never under a user's words."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pydantic import ByteSize

from lookalike.errors import TooLargeError
from lookalike.files import writing_whole


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def too_large(what: str, limit: int) -> TooLargeError:
    size = ByteSize(limit).human_readable(separator=" ").replace(".0 ", " ")
    return TooLargeError(f"{what} is larger than the limit of {size}.")


@dataclass(frozen=True)
class Staged:
    """A staged file has arrived, but nothing refers to it yet."""

    path: Path
    hash: str
    size: int


def stage(folder: Path, chunks: Iterable[bytes], limit: int) -> Staged:
    path, digest, size = folder / secrets.token_hex(16), hashlib.sha256(), 0
    with writing_whole(path, durable=True) as file:
        for chunk in chunks:
            size += len(chunk)
            if size > limit:
                raise too_large("The file", limit)
            digest.update(chunk)
            file.write(chunk)
    return Staged(path, digest.hexdigest(), size)


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(2**20), b"")


@dataclass(frozen=True)
class FileStore:
    """A FileStore is a folder of files that are named by hash.

    Add and delete only while writing to the database, so that files and references move together.
    """

    folder: Path

    def path(self, hash: str) -> Path:
        return self.folder.joinpath(hash[:2], hash)

    def read(self, hash: str) -> bytes | None:
        """Return a file that is named by its own hash; None unless it is there and sound."""
        with suppress(OSError):
            if content_hash(data := self.path(hash).read_bytes()) == hash:
                return data
        return None

    def put(self, hash: str, data: bytes) -> None:
        with writing_whole(self.path(hash), durable=False) as file:
            file.write(data)

    def adopt(self, staged: Staged) -> None:
        path = self.path(staged.hash)
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.path.replace(path)

    def delete(self, hashes: Iterable[str]) -> None:
        for hash in hashes:
            self.path(hash).unlink(missing_ok=True)
