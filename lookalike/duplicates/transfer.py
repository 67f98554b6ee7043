"""These functions move a file without overwriting another, and keep it whole at every moment."""

import errno
import hashlib
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from lookalike.errors import ConflictError


def has_content(path: Path, hash: str) -> bool:
    """Return whether a regular file, which is no link, has these bytes."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return False
    except (FileNotFoundError, NotADirectoryError):
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == hash


def is_same_name(one: Path, other: Path) -> bool:
    """Return whether removing one would remove the other, as it would through a link or a mount."""
    one, other = one.resolve(), other.resolve()
    return one.samefile(other) and (
        one.stat().st_nlink == 1
        or (one.parent.samefile(other.parent) and one.name.casefold() == other.name.casefold())
    )


def move(origin: Path, destination: Path, hash: str) -> None:
    """Move a file that has this hash. If the destination has it already, finish that move."""
    before = _stamp(origin)
    if not has_content(origin, hash):
        raise ConflictError("It has changed.")
    is_new = not os.path.lexists(destination)
    if is_new:
        make_folder(destination.parent)
        try:
            os.link(origin, destination)
        except FileExistsError:
            raise
        except OSError:  # It is another drive, or one without hard links.
            _copy(origin, destination, hash)
    elif not has_content(destination, hash) or is_same_name(origin, destination):
        raise ConflictError("Another file is in its way.")
    discard_draft(destination, hash)
    sync_folder(destination.parent)
    if _stamp(origin) != before:
        raise ConflictError("It changed while it was being moved.")
    try:
        origin.unlink()
    except OSError:
        if is_new and has_content(origin, hash):  # Its folder is read-only, so the move is off.
            destination.unlink()
        raise
    sync_folder(origin.parent)


def discard_draft(destination: Path, hash: str) -> None:
    """Delete what an interrupted copy to this destination has left."""
    if os.path.lexists(draft := _draft(destination, hash)):
        draft.unlink()


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, so that they survive a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir()
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """Write a folder's entries to disk. Windows and some shares can't be asked to."""
    with suppress(PermissionError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in {errno.EINVAL, errno.ENOTSUP}:
                raise
        finally:
            os.close(descriptor)


def _copy(origin: Path, destination: Path, hash: str) -> None:
    draft = _draft(destination, hash)
    discard_draft(destination, hash)
    try:
        with origin.open("rb") as source, draft.open("xb") as copy:
            status = os.fstat(source.fileno())
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            with suppress(OSError):  # Not every drive keeps permissions and extended attributes.
                shutil.copystat(origin, draft)
                if os.name == "posix":
                    os.chown(draft, status.st_uid, status.st_gid)
            os.fsync(copy.fileno())
        if not has_content(draft, hash):
            raise ConflictError("Its copy came out different.")
        _publish(draft, destination)
    finally:
        discard_draft(destination, hash)


def _publish(draft: Path, destination: Path) -> None:
    try:
        os.link(draft, destination)
    except OSError:
        if os.path.lexists(destination):
            raise ConflictError("Another file is in its way.") from None
        draft.rename(destination)  # The drive has no hard links.


def _draft(destination: Path, hash: str) -> Path:
    return destination.with_name(f".lookalike-{hash[:16]}.part")


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns
