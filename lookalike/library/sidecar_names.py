"""These functions tell which sidecars belong to a picture, in whatever letter case.

A sidecar has a *target*, made from its name, and each picture has a few targets that it looks up.

Google Takeout names the JSON of `a.jpg` as `a.jpg.json`, `a.jpg.supplemental-metadata.json` or
`a.json`. It cuts long names short, gives `a(1).jpg` the file `a.jpg(1).json`, and gives
`a-edited.jpg` none of its own.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lookalike.library.disk.other_files import IMPORTED_SUFFIXES
from lookalike.media.metadata import Stated
from lookalike.storage.names import composed

_XMP, _JSON = ".xmp", ".json"
_SUPPLEMENT = ".supplemental-metadata"
_CUT = 40
"""Takeout leaves at least this many characters of a name."""
_NUMBER = re.compile(r"\(\d+\)$")
_EDITED = re.compile(
    r"-(edited|bearbeitet|modifié|editado|ha editado|editat|modificato|bewerkt|edytowane|redigerad"
    r"|redigeret|redigert|muokattu|upraveno|szerkesztett|düzenlendi|измененный|編集済み|已修改"
    r"|已編輯|수정됨)(?=(\(\d+\))?$)"
)
_SAME_EXTENSIONS = {"jpeg": "jpg", "jpe": "jpg", "tiff": "tif", "heif": "heic"}


class Sidecar(NamedTuple):
    path: str
    details: Stated


def is_sidecar(path: str) -> bool:
    return is_xmp(path) or path.lower().endswith(_JSON)


def is_xmp(path: str) -> bool:
    return path.lower().endswith(_XMP)


def folded(path: str) -> str:
    return composed(path).casefold()


def target_of(path: str) -> str:
    """Return a sidecar's target."""
    if is_xmp(path):
        return folded(path).removesuffix(_XMP)
    folder, name = posixpath.split(folded(path))
    return posixpath.join(folder, _takeout_name(name)[0][:_CUT])


def targets_of(path: str) -> set[str]:
    """Return the targets that a picture's sidecars may have."""
    folder, name = posixpath.split(path := folded(path))
    of_takeout = (posixpath.join(folder, each[:_CUT]) for each, _ in _original_names(name))
    return {posixpath.splitext(path)[0], path, *of_takeout}


def range_of_pictures(target: str) -> tuple[str, str]:
    """Return the first and last folded path that a picture with this target may have."""
    stem, ending = posixpath.splitext(target)
    is_cut = len(posixpath.basename(target)) == _CUT
    if not any(each.startswith(ending) if is_cut else each == ending for each in IMPORTED_SUFFIXES):
        stem = target  # The dot belongs to the name, as in an accession number.
    return stem, stem + ("/" if len(posixpath.basename(target)) < _CUT else "\U0010ffff")


def choose(path: str, by_target: Mapping[str, Sequence[Sidecar]]) -> list[Sidecar]:
    """Return a picture's sidecars, each after those that it overrides.

    `a.cr2.xmp` overrides `a.xmp`, which a RAW file and its JPEG share, and XMP overrides JSON.
    """
    folder, name = posixpath.split(path := folded(path))
    stem, extension = posixpath.splitext(path)
    from_takeout = (
        each
        for original, number in _original_names(name)
        for each in sorted(by_target.get(posixpath.join(folder, original[:_CUT]), ()), key=_length)
        if not is_xmp(each.path) and _describes(each, original, number) and _suits(each, extension)
    )
    shared = (each for each in by_target.get(stem, ()) if _suits(each, extension))
    from_xmp = (each for each in (*shared, *by_target.get(path, ())) if is_xmp(each.path))
    return [*filter(None, [next(from_takeout, None)]), *from_xmp]


def _length(sidecar: Sidecar) -> int:
    return len(sidecar.path)


def _suits(sidecar: Sidecar, extension: str) -> bool:
    """Tell whether a sidecar is for files with this extension, or doesn't say."""
    if not (stated := sidecar.details.get("for_extension")) or extension + "." in folded(
        sidecar.path
    ):
        return True
    one, other = (each.lstrip(".").lower() for each in (stated, extension))
    return _SAME_EXTENSIONS.get(one, one) == _SAME_EXTENSIONS.get(other, other)


def _takeout_name(name: str) -> tuple[str, str]:
    """Return what a JSON file's name has of its picture's name, and its number."""
    name, number = _without_number(name.removesuffix(_JSON))
    start, dot, end = name.rpartition(".")
    return start if dot and _SUPPLEMENT.startswith(dot + end) else name, number


def _original_names(name: str) -> Iterator[tuple[str, str]]:
    """Yield the names and numbers that a picture's JSON file may have, the likeliest first."""
    stem, extension = posixpath.splitext(name)
    for each in dict.fromkeys([stem, _EDITED.sub("", stem)]):
        bare, number = _without_number(each)
        yield from ((each + extension, ""), (bare + extension, number), (bare, number))


def _describes(sidecar: Sidecar, name: str, number: str) -> bool:
    """Tell whether a JSON file is that of a name, though either name may have been cut short."""
    start, its_number = _takeout_name(folded(posixpath.basename(sidecar.path)))
    if len(start) < _CUT or not name.startswith(start):
        return (start, its_number) == (name, number)
    # Files with one long beginning are numbered, so only the whole name tells them apart.
    whole, wanted = (
        re.sub(r"[\W_]", "", posixpath.splitext(each)[0])
        for each in (folded(sidecar.details.get("for_name", name)), name)
    )
    return whole.startswith(wanted) if its_number == number else whole == wanted and not number


def _without_number(name: str) -> tuple[str, str]:
    found = _NUMBER.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")
