"""This module keeps the list of a built model's files and their checksums beside them."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import xxhash

_NAME = "manifest.json"
_CHUNK_BYTES = 2**20


def write(folder: Path) -> None:
    checksums = {path.name: checksum(path) for path in sorted(folder.iterdir())}
    (folder / _NAME).write_text(json.dumps(checksums))


def exists(folder: Path) -> bool:
    return (folder / _NAME).exists()


def matches(folder: Path, checksum_of: Callable[[Path], str]) -> bool:
    try:
        listed = json.loads((folder / _NAME).read_bytes())
        return (
            isinstance(listed, dict)
            and bool(listed)
            and all(checksum_of(folder / name) == listed[name] for name in listed)
        )
    except (OSError, ValueError):
        return False


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def remembered_checksum(path: Path) -> str:
    """Return a file's checksum. A process reads the file again only if it has been written to."""
    status = path.stat()
    return _checksum_as_of(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def forget_checksums() -> None:
    _checksum_as_of.cache_clear()


@lru_cache
def _checksum_as_of(path: Path, *_status: int) -> str:
    return checksum(path)
