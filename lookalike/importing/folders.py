"""Walking a user's folder. It is only ever read."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from lookalike.catalog.names import to_file_name, to_text
from lookalike.importing.found import Found, is_passed_over
from lookalike.pictures.decoding import HEADER_BYTES, looks_like_picture


def walk(root: Path, avoid: Path) -> Iterator[Found]:
    """Every file, once. A folder that can't be listed comes as a problem whose path ends in "/"."""
    visited = {_identity(avoid.stat())}
    folders = deque([(str(root), "")])
    while folders:
        folder, prefix = folders.popleft()
        real: list[tuple[str, str]] = []
        linked: list[tuple[str, str]] = []
        try:
            if (identity := _identity(Path(folder).stat())) in visited:
                continue
            visited.add(identity)
            with os.scandir(folder) as entries:
                for entry in entries:
                    if is_passed_over(entry.name):
                        continue
                    path = prefix + to_text(entry.name)
                    if found := _as_file(entry, path):
                        yield found
                    else:
                        (linked if entry.is_symlink() else real).append((entry.path, path + "/"))
        except OSError as error:
            yield Found(prefix or "/", problem=f"The folder can't be read: {error.strerror}.")
        # Links wait until the end, so a folder that is reached both ways keeps its real name.
        folders.extendleft(sorted(real, reverse=True))
        folders.extend(sorted(linked))


def is_reachable(root: Path) -> bool:
    """An unplugged drive leaves either no folder or an empty one."""
    try:
        with os.scandir(root) as entries:
            return any(not is_passed_over(entry.name) for entry in entries)
    except OSError:
        return False


def is_picture(root: Path, found: Found) -> bool:
    if found.problem:
        return False
    try:
        with (root / to_file_name(found.path)).open("rb") as file:
            return looks_like_picture(file.read(HEADER_BYTES))
    except OSError:
        return False


def modified(status: os.stat_result) -> int:
    """Broken clocks write dates that 64 bits of nanoseconds can't hold."""
    return status.st_mtime_ns % 2**63


def _as_file(entry: os.DirEntry[str], path: str) -> Found | None:
    try:
        status = entry.stat()
    except OSError as error:
        return Found(path, problem=f"The file can't be read: {error.strerror}.")
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode):
        return Found(path, problem="Not a regular file.")
    return Found(path, status.st_size, modified(status))


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
