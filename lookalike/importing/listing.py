"""This module lists one folder of this machine, for choosing what to import."""

import os
from dataclasses import dataclass
from pathlib import Path

from lookalike.errors import InvalidInputError
from lookalike.library.disk.other_files import ARCHIVE_SUFFIXES, IMPORTED_SUFFIXES, is_clutter
from lookalike.storage.names import to_text

_MAX_LISTED = 1000


@dataclass(frozen=True)
class Listing:
    path: str
    parent: str | None
    folders: dict[str, str]
    """Their paths by their names, for the first 1,000."""
    archives: dict[str, str]
    pictures: int
    """With videos and PDFs, going by their names, and without those in subfolders."""


def list_folder(path: Path, avoid: Path) -> Listing:
    """List a folder, or the folder that a file is in."""
    folder = path.parent if path.is_file() else path
    try:
        with os.scandir(folder) as found:
            entries = [
                each for each in found if not is_clutter(each.name) and each.path != str(avoid)
            ]
    except OSError as error:
        raise InvalidInputError(f"{to_text(folder)} can't be listed: {error.strerror}.") from error

    def by_name(some: list[os.DirEntry[str]]) -> dict[str, str]:
        ordered = sorted(some, key=lambda each: each.name.casefold())[:_MAX_LISTED]
        return {to_text(each.name): to_text(each.path) for each in ordered}

    return Listing(
        to_text(folder),
        None if folder.parent == folder else to_text(folder.parent),
        by_name([each for each in entries if os.path.isdir(each)]),  # noqa: PTH112  (it never raises)
        by_name([each for each in entries if each.name.lower().endswith(ARCHIVE_SUFFIXES)]),
        sum(each.name.lower().endswith(IMPORTED_SUFFIXES) for each in entries),
    )
