"""These functions make copies that only their owner can read, and that survive a power cut."""

import errno
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lookalike.storage.database import in_chunks
from lookalike.storage.files import chunks_of

_FLUSHES_AT_ONCE = 16


def create_private(path: Path) -> None:
    _make_folder(path.parent)
    path.touch(mode=0o600)


def copy_private(source: Path, target: Path) -> str:
    """Copy a file so that only its owner can read it, and return its SHA-256."""
    digest = hashlib.sha256()
    with source.open("rb") as reader:
        create_private(target)
        with target.open("wb") as writer:
            for chunk in chunks_of(reader):
                digest.update(chunk)
                writer.write(chunk)
    return digest.hexdigest()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def flush_tree(folder: Path) -> None:
    # Side by side, the flushes of many small files share the disk's round trips.
    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
        for paths in in_chunks(folder.rglob("*")):
            list(pool.map(flush, paths))
    flush(folder)


def flush(path: Path) -> None:
    is_folder = path.is_dir()
    if is_folder and os.name == "nt":  # Windows can't open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if not (is_folder and error.errno == errno.EINVAL):  # As some network shares answer.
            raise
    finally:
        os.close(descriptor)


def _make_folder(folder: Path) -> None:
    """Make a private folder and its parents. `parents=True` would set only the last one's mode."""
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700)
