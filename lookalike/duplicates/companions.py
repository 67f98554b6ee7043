"""This module finds the files that belong to a picture, such as a sidecar or a motion clip."""

import hashlib
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from posixpath import splitext

from lookalike.library.disk.other_files import BACKUP_ENDING, PICTURE_SUFFIXES, is_clutter
from lookalike.storage.names import composed

_FINISHED_SUFFIXES = """
    .avif .bmp .gif .heic .heif .hif .ico .j2k .jp2 .jpe .jpeg .jpg .jxl .pbm .pgm .png .pnm .ppm
    .psb .psd .tif .tiff .webp
""".split()  # noqa: SIM905
_RAW_SUFFIXES = set(PICTURE_SUFFIXES) - set(_FINISHED_SUFFIXES)
_SUBTITLE_SUFFIXES = {".ass", ".idx", ".srt", ".ssa", ".sub", ".sup", ".vtt"}
_TAKEOUT_NAME_LENGTH = 46
_SAMPLED_BYTES = 2**16


@dataclass(frozen=True)
class Companion:
    path: Path
    size: int
    is_thorough: bool = field(repr=False)

    def equals(self, other: "Companion") -> bool:
        """Return whether both have the same bytes. One that can't be read equals no other."""
        try:
            return self.path == other.path or (
                self.size == other.size and self._digest == other._digest
            )
        except OSError:
            return False

    @cached_property
    def _digest(self) -> bytes:
        with self.path.open("rb") as file:
            if self.is_thorough or self.size <= 2 * _SAMPLED_BYTES:
                return hashlib.file_digest(file, "sha256").digest()
            start = file.read(_SAMPLED_BYTES)
            file.seek(-_SAMPLED_BYTES, os.SEEK_END)
            return hashlib.sha256(start + file.read()).digest()


class Companions:
    """This class finds pictures' companions, and lists each folder only once.

    Unless it is `thorough`, large companions are compared by their size and their two ends.
    """

    def __init__(self, *, thorough: bool = False) -> None:
        self._is_thorough = thorough
        self._index = cache(_index)

    def of(self, picture: Path) -> list[Companion]:
        """Return the picture's companions. It raises OSError if the folder can't be listed."""
        name, index = _folded(picture.name), self._index(picture.parent)
        stem, suffix = splitext(name)
        keys = {name, stem, name[:_TAKEOUT_NAME_LENGTH]}
        found = {each for key in keys for each in index.get(key, ())} - {picture.name}
        paths = [
            picture.with_name(each)
            for each in sorted(found)
            if suffix in _RAW_SUFFIXES or not _is_finished_picture(_folded(each))
        ]
        return [
            Companion(path, path.stat().st_size, self._is_thorough)
            for path in paths
            if path.is_file()
        ]


def _index(folder: Path) -> dict[str, list[str]]:
    """List a folder's files by the names, with or without a suffix, of pictures they may serve."""
    index = defaultdict(list)
    for name in os.listdir(folder):  # noqa: PTH208  (much faster than iterdir)
        stem, suffix = splitext(folded := _folded(name))
        if not suffix or is_clutter(name):
            continue
        keys = {stem}
        if not _is_finished_picture(folded):
            keys |= {folded, splitext(stem)[0] if "." in splitext(stem)[0] else stem}
        if suffix in _SUBTITLE_SUFFIXES:  # Those of a.mp4 may be a.en.srt, or a.en.forced.srt.
            keys |= {splitext(stem)[0], splitext(splitext(stem)[0])[0]}
        if suffix == ".aae":  # Apple names the edits of IMG_1.jpg IMG_O1.aae.
            keys.add(stem.replace("img_o", "img_"))
        if suffix == ".json":  # Google Takeout names that of a(1).jpg a.jpg(1).json.
            keys.add(re.sub(r"^(.*?)(\.\w+)(\.[\w-]*)?(\(\d+\))$", r"\1\4\2", stem))
        for key in keys:
            index[key].append(name)
    return index


def _is_finished_picture(name: str) -> bool:
    return splitext(BACKUP_ENDING.sub("", name))[1] in _FINISHED_SUFFIXES


def _folded(name: str) -> str:
    return composed(name).lower()
