"""These functions walk a user's folder, which they only ever read."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from lookalike.library.disk.other_files import is_clutter, is_passed_over
from lookalike.library.disk.parts import WHOLE_SOURCE, Part
from lookalike.library.disk.source_files import SourceFile
from lookalike.media.decoders import HEADER_BYTES, looks_like_picture
from lookalike.storage.names import to_file_name, to_text

SETTLING_SECONDS = 3


def walk(
    root: Path,
    avoid: Path,
    on_folder: Callable[[str, os.stat_result], None] = lambda *_: None,
    part: Part = WHOLE_SOURCE,
) -> Iterator[SourceFile]:
    """Yield every file once. A folder that can't be listed is a problem whose path ends in "/"."""
    visited = {_identity(avoid.stat())}
    folders = deque([(str(root), "", False)])
    while folders:
        folder, prefix, is_linked = folders.popleft()
        real: list[tuple[str, str, bool]] = []
        linked: list[tuple[str, str, bool]] = []
        try:
            if is_passed_over(prefix, root.name):
                continue
            if _identity(status := Path(folder).stat()) in visited:
                continue
            visited.add(_identity(status))
            on_folder(prefix, status)
            is_covered = part.covers(prefix)
            with os.scandir(folder) as entries:
                for entry in entries:
                    path, is_link = prefix + to_text(entry.name), entry.is_symlink()
                    if is_clutter(entry.name) or not (is_covered or part.reaches(path)):
                        continue
                    if not (found := _as_file(entry, path)):
                        subfolder = (entry.path, path + "/", is_link or is_linked)
                        (linked if is_link else real).append(subfolder)
                    elif is_link or is_linked:
                        yield found._replace(target=to_text(os.path.realpath(entry.path)))
                    else:
                        yield found
        except OSError as error:
            yield SourceFile(prefix or "/", problem=f"The folder can't be read: {error.strerror}.")
        # Links wait until the end, so a folder that is reached both ways keeps its real name.
        folders.extendleft(sorted(real, reverse=True))
        folders.extend(sorted(linked))


def prefix_within(outer: Path, inner: Path) -> str | None:
    """Return how a walk of `outer` would name the folder `inner`; None if it wouldn't get there."""
    outer, inner = Path(os.path.realpath(outer)), Path(os.path.realpath(inner))
    if not inner.is_relative_to(outer):
        return None
    prefix = "".join(f"{to_text(part)}/" for part in inner.relative_to(outer).parts)
    return None if is_passed_over(prefix, outer.name) else prefix


def holds_picture(folder: Path, avoid: Path) -> bool:
    return any(is_picture(folder, found) for found in walk(folder, avoid))


def is_picture(root: Path, found: SourceFile) -> bool:
    if found.problem:
        return False
    try:
        with (root / to_file_name(found.path)).open("rb") as file:
            return looks_like_picture(file.read(HEADER_BYTES))
    except OSError:
        return False


def modified(status: os.stat_result) -> int:
    """Return a file's time in nanoseconds, wrapped to 63 bits since broken clocks exceed that."""
    return status.st_mtime_ns % 2**63


def stamp(root: Path, path: str) -> list[str | int] | None:
    """Return a file's path, size and time, or None if it isn't there."""
    try:
        status = (root / to_file_name(path)).stat()
    except OSError:
        return None
    return [path, status.st_size, modified(status)]


def _as_file(entry: os.DirEntry[str], path: str) -> SourceFile | None:
    try:
        status = entry.stat()
    except OSError as error:
        return SourceFile(path, problem=f"The file can't be read: {error.strerror}.")
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode):
        return SourceFile(path, problem="Not a regular file.")
    # A copy may have been given its original's time, and a share's clock may run ahead.
    now = time.time()
    is_settling = min(abs(now - status.st_mtime), abs(now - status.st_ctime)) < SETTLING_SECONDS
    return SourceFile(path, status.st_size, modified(status), is_settling=is_settling)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
