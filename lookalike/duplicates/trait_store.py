"""These functions store the traits of contents with near copies, so that each file is read once."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, replace

import cv2
import numpy as np
from sqlalchemy import Connection, select

from lookalike.arrays import Pixels
from lookalike.derived import time_limit
from lookalike.duplicates.tables import traits
from lookalike.errors import LookalikeError
from lookalike.library import lookup, picture_files
from lookalike.media import decode
from lookalike.media.enlargement import Enlarged, judge_enlargement
from lookalike.media.traits import Traits, read_streamed_traits, read_traits
from lookalike.storage.backend import Backend
from lookalike.storage.database import insert_or_update, rows_in

_LARGEST_SIDE = 8192


def stored(db: Connection, hashes: Iterable[str]) -> dict[str, Traits]:
    """Return the traits of those contents that have been read."""
    rows = rows_in(db, select(traits), traits.c.hash, hashes)
    return {hash: Traits(**values) for hash, values in rows}


def ensure(backend: Backend, hashes: Collection[str]) -> dict[str, Traits]:
    """Read and store the traits that are missing. A file that can't be read is left for later."""
    with backend.reading() as db:
        known = stored(db, hashes)
    for hash in hashes:
        with suppress(LookalikeError, MemoryError):
            if hash not in known and (data := picture_files.encoded(backend, None, hash)):
                with time_limit.applied():
                    known[hash] = (
                        read_traits(data)
                        if isinstance(data, bytes)
                        else read_streamed_traits(data, hash)
                    )
                _save(backend, hash, known[hash])
    return known


def find_enlargements(backend: Backend, hash: str, known: Traits, smaller: Iterable[str]) -> None:
    """Find and store which of these smaller copies a content is only an enlargement of."""
    untried = [each for each in smaller if each not in known.enlarges]
    if not untried or (large := _grey(backend, hash)) is None:
        return
    found = {
        other: judge_enlargement(large, small) if large.size and small.size else Enlarged.NO
        for other in untried
        if (small := _grey(backend, other)) is not None
    }
    _save(backend, hash, replace(known, enlarges=known.enlarges | found))


def _grey(backend: Backend, hash: str) -> Pixels | None:
    """Return all its pixels; none if they are too many; or None if its file can't be read."""
    with suppress(LookalikeError, MemoryError):
        if data := picture_files.encoded(backend, None, hash):
            picture = decode(data, side=_LARGEST_SIDE)
            is_whole = max(picture.rgb.shape[:2]) == max(picture.full_size)
            grey: Pixels = np.asarray(cv2.cvtColor(picture.rgb, cv2.COLOR_RGB2GRAY))
            return grey if is_whole else grey[:0]
    return None


def _save(backend: Backend, hash: str, known: Traits) -> None:
    with backend.writing() as db:
        if lookup.known_contents(db, [hash]):
            insert_or_update(db, traits, [{"hash": hash, "traits": asdict(known)}])
