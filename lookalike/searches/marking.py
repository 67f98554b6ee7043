"""These functions turn a user's clicks on pictures into marks on contents."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from operator import index

import numpy as np
from sqlalchemy import Connection

from lookalike.derived import features
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.library import lookup, picture_files
from lookalike.library.content_ids import ids_of
from lookalike.methods import Method
from lookalike.methods.features import describe, from_bytes
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.limits import limits_of
from lookalike.searches.stored import Round
from lookalike.storage.backend import Backend

MAX_MARKS = 2000
_TOO_MANY = f"A search takes at most {MAX_MARKS:,} marks."
Clicks = Mapping[int, bool | None]
"""By picture id: relevant, irrelevant, or None to take a mark back."""


def clicks_of(relevant: Iterable[int], irrelevant: Iterable[int]) -> Clicks:
    good, bad = (
        dict.fromkeys(map(index, relevant), True),
        dict.fromkeys(map(index, irrelevant), False),
    )
    if both := good.keys() & bad.keys():
        raise InvalidInputError(f"Picture {min(both)} is marked both relevant and irrelevant.")
    return good | bad


def with_clicks(db: Connection, round: Round, clicks: Clicks) -> Round:
    if len(clicks) > MAX_MARKS:
        raise InvalidInputError(_TOO_MANY)
    entries = lookup.by_ids(db, clicks)
    # A picture may leave while a page still shows it. That must not cost the other marks.
    lookup.refuse_unknown(db, clicks.keys() - entries.keys())
    return with_draft(round, {entries[id].hash: clicks[id] for id in clicks if id in entries})


def with_draft(round: Round, later: Mapping[str, bool | None]) -> Round:
    """Return the round with these clicks, by hash, added after its own."""
    earlier = {hash: mark for hash, mark in round.draft.items() if hash not in later}
    changed = replace(round, draft={**earlier, **later})
    if len(changed.marks_now) > MAX_MARKS:
        raise InvalidInputError(_TOO_MANY)
    return changed


def describe_missing(backend: Backend, method: Method, marks: Mapping[str, bool]) -> None:
    """Describe and save the latest marked pictures whose collections lack the method."""
    with backend.reading() as db:
        known = features.of_contents(db, method, marks)
        lacking = lookup.copies(db, None, marks.keys() - known.keys())
    made = {}
    for hash in [hash for hash in marks if hash in lacking][-limits_of(backend).described_marks :]:
        with suppress(LookalikeError):
            if data := picture_files.read(backend, None, hash):
                picture = backend.decode(data, side=method.side)
                made[hash] = {method.key: describe(method, picture).tobytes()}
    if made:
        with backend.writing(shared=True) as db:
            features.save(db, {hash: made[hash] for hash in lookup.known_contents(db, made)})


def encode(backend: Backend, method: Method, marks: Mapping[str, bool]) -> Marks:
    """Return the features of the marked pictures that are still there and have been described."""
    with backend.reading() as db:
        stored = features.of_contents(db, method, lookup.copies(db, None, marks))
    ids, sides = [], []
    for side in (True, False):
        hashes = [hash for hash in marks if marks[hash] == side and hash in stored]
        is_sound, batch = from_bytes(method, [stored[hash] for hash in hashes])
        ids.append(ids_of(hashes)[is_sound])
        sides.append(batch)
    return Marks(np.concatenate(ids), *sides)
