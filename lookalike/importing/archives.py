"""This module reads zip and tar files. A member's name is only text, and never reaches the disk."""

import io
import itertools
import lzma
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

from lookalike.errors import InvalidInputError, TooLargeError
from lookalike.importing import uploads, zip_names
from lookalike.library.disk.source_files import SourceFile
from lookalike.settings import Settings
from lookalike.storage.files import chunks_of, too_large
from lookalike.storage.names import Numbering, to_text

NOT_AN_ARCHIVE = "That is not a zip or tar archive, or it is damaged or cut short."
UNSTATED_ENCODING = (
    "The archive doesn't state its names' encoding, so they may look garbled. For the right "
    "names, unpack it where it was made, and import the folder."
)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, ValueError)
_ENCRYPTED_FLAG = 0x1
_BRIEF_SECONDS = 3
_MAX_TAR_HEADER = 2**20
_MAX_PADDING_MIB = 256
_MAX_ZIP_DIRECTORY = 2**28
_MAX_ZIP_TRAILER = 2**17
"""The records that end a zip, with the longest comment."""
_ZIP64_END_BYTES = 76


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]
    problem: str | None = None
    is_folder: bool = False
    is_name_sure: bool = True


def check_briefly(path: Path, settings: Settings) -> None:
    """Refuse an archive whose faults show within a few seconds. Unpacking checks the rest."""
    deadline = time.monotonic() + _BRIEF_SECONDS
    with _members(path, settings) as members:
        _check_limits(itertools.takewhile(lambda _: time.monotonic() < deadline, members), settings)


def unpack(
    path: Path, incoming: Path, settings: Settings, remark: Callable[[str], None]
) -> Iterator[SourceFile]:
    """Stage each picture in `incoming`, once the whole archive is known to be within the limits."""
    with _members(path, settings) as members:
        _check_limits(members, settings)
    names, unsure = Numbering(), False
    with _members(path, settings) as members:
        for member in members:
            if not member.is_folder and (name := uploads.clean_path(member.name)):
                yield _stage(member, names.claim(name), incoming, settings)
                unsure |= not member.is_name_sure
    if unsure:
        remark(UNSTATED_ENCODING)


def _stage(member: _Member, path: str, incoming: Path, settings: Settings) -> SourceFile:
    if member.problem:
        return SourceFile(path, problem=member.problem)
    try:
        with member.open() or io.BytesIO() as stream:
            return uploads.receive(path, stream, incoming, settings)
    except (*_DAMAGE, KeyError) as error:
        return SourceFile(path, problem=f"Damaged in the archive: {error}")


def _check_limits(members: Iterator[_Member], settings: Settings) -> None:
    sizes = itertools.accumulate(member.size for member in members)
    for count, unpacked in enumerate(sizes, 1):
        if count > settings.max_archive_members:
            raise _too_many(settings)
        if unpacked > settings.max_unpacked_bytes:
            raise too_large("Unpacked, the archive", settings.max_unpacked_bytes)


def _too_many(settings: Settings) -> TooLargeError:
    return TooLargeError(f"The archive has over {settings.max_archive_members:,} members.")


@contextmanager
def _members(path: Path, settings: Settings) -> Iterator[Iterator[_Member]]:
    try:
        file = _GuardedFile(path, settings)
    except OSError as error:
        raise InvalidInputError(f"The archive can't be read: {error.strerror}.") from error
    try:
        with file:
            if file.read(2) == b"PK" and zipfile.is_zipfile(file):
                with zipfile.ZipFile(file) as zip_file:
                    file.is_listed = True
                    yield _zip_members(zip_file, file)
            else:
                file.is_listed = True
                file.seek(0)
                with tarfile.open(fileobj=file, tarinfo=_GuardedTarInfo) as tar:
                    yield _tar_members(tar)
    except (*_DAMAGE, NotImplementedError) as error:
        raise InvalidInputError(NOT_AN_ARCHIVE) from error
    except OSError as error:
        if error.errno:
            raise
        raise InvalidInputError(NOT_AN_ARCHIVE) from error  # How gzip and bz2 report damage.


def _zip_members(archive: zipfile.ZipFile, file: IO[bytes]) -> Iterator[_Member]:
    """Return a zip's members, after checking their number against the directory's count.

    One wrong length in the directory swallows the members after it, unnoticed by zipfile.
    """
    file.seek(max(file.seek(0, io.SEEK_END) - _MAX_ZIP_TRAILER, 0))
    trailer, _, end_record = file.read().rpartition(b"PK\x05\x06")
    _, is_zip64, zip64_record = trailer[-_ZIP64_END_BYTES:].partition(b"PK\x06\x06")
    promised = int.from_bytes(zip64_record[28:36] if is_zip64 else end_record[6:8], "little")
    # Some writers let the 16-bit count overflow.
    if (len(archive.infolist()) - promised) % 2**16 and promised != 2**16 - 1:
        raise zipfile.BadZipFile
    return (_zip_member(archive, info) for info in archive.infolist())


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    """Yield a tar's members. A zeroed header looks like the end, so only padding may follow."""
    yield from (_tar_member(archive, info) for info in archive)
    stream: Any = archive.fileobj
    padding = itertools.islice(chunks_of(stream), _MAX_PADDING_MIB)
    if any(chunk.count(0) < len(chunk) for chunk in padding):
        raise tarfile.ReadError


def _zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> _Member:
    (name, is_name_sure), problem = zip_names.name_of(info), None
    if info.flag_bits & _ENCRYPTED_FLAG:
        problem = "Protected by a password. Unpack the archive and import the folder."
    elif stat.S_ISLNK(info.external_attr >> 16):
        problem = "A link, not a file."
    elif info.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        # Python can't unpack the others in bounded memory.
        problem = "Compressed in an unusual way. Unpack the archive and import the folder."
    open_it = partial(archive.open, info)
    return _Member(name, info.file_size, open_it, problem, name.endswith("/"), is_name_sure)


def _tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> _Member:
    problem = None if info.isfile() else "A link or a device, not a file."
    return _Member(
        info.name,
        info.size,
        partial(archive.extractfile, info),
        problem,
        info.isdir(),
        to_text(info.name) == info.name,
    )


class _GuardedFile(io.BufferedReader):
    """This file refuses a zip directory that is too large, before zipfile parses it.

    zipfile reads its whole directory at once, and then builds an object for each member.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        super().__init__(io.FileIO(path))
        self._settings = settings
        self.is_listed = False

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_listed:
            return super().read(size)
        if (size or 0) > _MAX_ZIP_DIRECTORY:
            raise _too_many(self._settings)
        data = super().read(size)
        if data.count(b"PK\x01\x02") > self._settings.max_archive_members:
            raise _too_many(self._settings)
        return data


class _GuardedTarInfo(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """Read a header, and refuse a bad or absent one, which tarfile takes for the end."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError from error

    def _proc_member(self, archive: tarfile.TarFile) -> Self:
        """Refuse an oversized extended header, which tarfile would read into memory."""
        extended = self.type in b"LKxgX"
        if self.size < 0 or (extended and self.size > _MAX_TAR_HEADER):
            raise tarfile.ReadError
        base: Any = super()
        member: Self = base._proc_member(archive)
        return member
