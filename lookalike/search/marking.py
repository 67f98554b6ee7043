"""A user's clicks, from picture ids to the contents that they mark."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from lookalike.catalog import features, lookup
from lookalike.catalog.content_ids import ids_of
from lookalike.errors import InvalidInputError
from lookalike.methods import Method
from lookalike.methods.features import from_bytes
from lookalike.search.feedback import Marks
from lookalike.search.stored import Round

MAX_MARKS = 2000
Clicks = Mapping[int, bool | None]
"""By picture id: relevant, irrelevant, or None to take a mark back."""


def clicks_of(relevant: Iterable[int], irrelevant: Iterable[int]) -> Clicks:
    good, bad = dict.fromkeys(relevant, True), dict.fromkeys(irrelevant, False)
    if both := good.keys() & bad.keys():
        raise InvalidInputError(f"Picture {min(both)} is marked both relevant and irrelevant.")
    return good | bad


def with_clicks(db: Connection, round: Round, clicks: Clicks) -> Round:
    too_many = InvalidInputError(f"A search takes at most {MAX_MARKS:,} marks.")
    if len(clicks) > MAX_MARKS:
        raise too_many
    entries, draft = lookup.by_ids(db, clicks), dict(round.draft)
    # A picture may leave while a page still shows it. That must not cost the other marks.
    absent = clicks.keys() - entries.keys()
    if unknown := absent - lookup.paths_ever(db, absent).keys():
        raise InvalidInputError(f"There is no picture {min(unknown)}.")
    for picture_id, mark in clicks.items():
        if entry := entries.get(picture_id):
            draft.pop(entry.hash, None)
            draft[entry.hash] = mark
    changed = replace(round, draft=draft)
    if len(changed.marks_now) > MAX_MARKS:
        raise too_many
    return changed


def encode(db: Connection, method: Method, marks: Mapping[str, bool]) -> Marks:
    """Only pictures that are still there, and that the method has described, have a say."""
    stored = features.of_contents(db, method, lookup.copies(db, None, marks))
    ids, sides = [], []
    for side in (True, False):
        hashes = [hash for hash in marks if marks[hash] == side and hash in stored]
        is_sound, batch = from_bytes(method, [stored[hash] for hash in hashes])
        ids.append(ids_of(hashes)[is_sound])
        sides.append(batch)
    return Marks(np.concatenate(ids), *sides)
