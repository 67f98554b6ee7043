"""This module finds the clips of Live Photos and motion photos, which belong to their stills.

Such a clip is a short MP4 or MOV file. It lies beside a picture of the same name, and shows the
same scene or was taken at the same moment.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from lookalike.importing.appearance import Appearance, appearances, shows
from lookalike.library import picture_files
from lookalike.library.membership import Placement
from lookalike.library.sources import Source, SourceKind
from lookalike.library.tables import HAS_FILE, contents, pictures
from lookalike.storage.backend import Backend
from lookalike.storage.database import rows_in

_MAX_CLIP_SECONDS = 5
_SECONDS_APART = 3
_ZONE_STEP_SECONDS, _MAX_ZONE_SECONDS = 15 * 60, 14 * 3600
_ADDED_TO_STEM = re.compile(r"(\.(mp(~\d+)?|heic|jpe?g)|_hevc)$", re.IGNORECASE)
"""As in a.MP.jpg with a.MP, a.HEIC with a.HEIC.MOV, and a.HEIC with a_HEVC.MOV."""
_UPLOAD_NUMBER = re.compile(r" \(\d+\)$")

_IS_SHORT = (
    contents.c.duration < _MAX_CLIP_SECONDS,
    contents.c.media_type.in_(["video/mp4", "video/quicktime"]),
)
_SHORT = select(contents.c.hash).where(*_IS_SHORT)


def short_videos(db: Connection, files: Sequence[Placement]) -> set[str]:
    """Return the paths of the videos that are as short as clips. Their contents are saved."""
    short = {row.hash for row in rows_in(db, _SHORT, contents.c.hash, {f.hash for f in files})}
    return {each.path for each in files if each.hash in short}


def possible_clips(db: Connection, source: Source, files: Sequence[Placement]) -> set[str]:
    """Return the paths of the short videos that are named like a picture, or like another file."""
    uses = Counter(_stem(source, each.path) for each in files)
    return {
        path
        for path in short_videos(db, files)
        if uses[_stem(source, path)] > 1 or _pictures_beside(db, source, path)
    }


def imported_beside(db: Connection, source: Source, paths: Iterable[str]) -> list[Any]:
    """Return the rows of a source's visible short videos that are named like any of these paths."""
    query = select(pictures).where(~pictures.c.hidden)
    by_stem = defaultdict(list)
    for row in rows_in(db, query, pictures.c.hash, db.scalars(_SHORT).all()):
        if row.source_id == source.id:
            by_stem[_stem(source, row.path)].append(row)
    if not by_stem:
        return []
    return [row for path in paths for row in by_stem.pop(_stem(source, path), ())]


def stills_of(
    backend: Backend, db: Connection, source: Source, videos: Iterable[Placement]
) -> dict[str, str]:
    """Return, for those short videos that are clips, their stills' paths by their own.

    A still that the owner has removed counts too, so that its clip doesn't take its place.
    """
    found = {}
    for video in videos:
        if not (beside := _pictures_beside(db, source, video.path)):
            continue
        files = {video.hash: picture_files.path_in(backend, source, video)}
        known = appearances(backend, db, [video.hash, *beside.values()], files)
        clip = known.get(video.hash)
        for path, hash in beside.items():
            if clip and (_are_simultaneous(known[hash], clip) or shows(clip, known[hash])):
                found[video.path] = path
                break
    return found


def _pictures_beside(db: Connection, source: Source, path: str) -> dict[str, str]:
    """Return the hashes of the single pictures that share a file's name, by their paths."""
    stem = _stem(source, path)
    query = (
        select(*pictures.c["path", "hash"])
        .join(contents, contents.c.hash == pictures.c.hash)
        .where(pictures.c.source_id == source.id, HAS_FILE, contents.c.kind == "picture")
        .where(pictures.c.path > stem, pictures.c.path < f"{stem}/")
        .order_by(pictures.c.path)
    )
    return {other: hash for other, hash in db.execute(query) if _stem(source, other) == stem}


def _stem(source: Source, path: str) -> str:
    stem = posixpath.splitext(path)[0]
    if source.kind == SourceKind.UPLOADS:  # Only one of the two may have found its name taken.
        stem = _UPLOAD_NUMBER.sub("", stem)
    return _ADDED_TO_STEM.sub("", stem)


def _are_simultaneous(still: Appearance, clip: Appearance) -> bool:
    """Tell whether two files state one moment. The clip's may be in UTC, and so hours off."""
    stated = (clip.taken, *(date for _, date in clip.details.get("other_dates", ())))
    if "T" not in still.taken or not (moment := next((t for t in stated if "T" in t), None)):
        return False
    one, other = (datetime.fromisoformat(each.removesuffix("Z")) for each in (still.taken, moment))
    offset = abs((one - other).total_seconds()) + _SECONDS_APART
    if moment.endswith("Z") and offset <= _MAX_ZONE_SECONDS + 2 * _SECONDS_APART:
        offset %= _ZONE_STEP_SECONDS
    return offset <= 2 * _SECONDS_APART
