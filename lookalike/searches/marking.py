"""These functions turn a user's clicks on pictures into marks on items."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress
from operator import index

import numpy as np
from sqlalchemy import Connection

from lookalike.arrays import Array
from lookalike.derived import features, thumbnails
from lookalike.derived.content import StoredContent
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.indexes import EncodedQuery, FeatureBatch
from lookalike.library import items, lookup
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods import Locates, Method
from lookalike.methods.features import from_bytes, index_of
from lookalike.pictures import Box, Selection
from lookalike.retrieval import encoding, locating
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.limits import limits_of
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.query import Example
from lookalike.retrieval.request import MarkProbe
from lookalike.searches.stored import Round
from lookalike.storage.backend import Backend

MAX_MARKS = 2000
_MARKS_CONFIRMED = 3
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


def with_regions(db: Connection, round: Round, boxes: Mapping[int, Box | None]) -> Round:
    """Return the round with the object's place in these pictures, by id. None forgets one."""
    entries = lookup.by_ids(db, boxes)
    lookup.refuse_unknown(db, boxes.keys() - entries.keys())
    moved = {entry.hash: str(boxes[id] or "") for id, entry in entries.items()}
    if (
        len(regions := {hash: box for hash, box in (round.regions | moved).items() if box})
        > MAX_MARKS
    ):
        raise InvalidInputError(_TOO_MANY)
    return replace(round, regions=regions)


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
        latest = [hash for hash in marks if hash in lacking][-limits_of(backend).described_marks :]
        wanted = items.of_contents(db, set(latest) - lookup.outdated_contents(db, latest))
    if not wanted:
        return
    made: dict[str, bytes] = {}
    with features.Describer(backend, latest, [method]) as describer:
        for hash, its_items in wanted.items():
            with suppress(LookalikeError):
                made |= describer.describe(StoredContent(backend, hash), its_items, method)
    with backend.writing(shared=True) as db:
        features.save(db, {hash: {method.key: made[hash]} for hash in items.known(db, made)})


def encode(backend: Backend, method: Method, round: Round, query: EncodedQuery) -> Marks:
    """Return the features of the marked pictures that are still there and have been described.

    A picture with several items counts by the one that is nearest to the query, as its result did.
    If the user has put a box around the object, it counts by that.
    """
    marks, boxes = round.marks, {hash: Box.parse(box) for hash, box in round.regions.items()}
    with backend.reading() as db:
        marked = items.of_contents(db, lookup.copies(db, None, marks))
        stored = features.of_contents(db, method, (i.hash for i in chain(*marked.values())))
    is_sound, batch = from_bytes(method, list(stored.values()))
    places = {hash: at for at, hash in enumerate(compress(stored, is_sound))}

    def best(content: str) -> list[Array]:
        found = [each for each in marked.get(content, ()) if each.hash in places]
        if found and isinstance(method, Locates) and (box := boxes.get(content)):
            holder = min(found, key=lambda each: _offset(each.box, box))
            with suppress(InvalidInputError):  # The box lies outside that tile.
                inner = box.relative_to(holder.box) if holder.box else box
                return [method.part_in(batch[places[holder.hash]], inner)]
        rows = [batch[places[each.hash]] for each in found]
        if len(rows) < 2:
            return rows
        return [rows[index_of(method, _as_batch(method, rows)).search(query, 1).ids[0] - 1]]

    sides = ([row for h in marks if marks[h] == side for row in best(h)] for side in (True, False))
    return Marks(items.ids_of(places), *(_as_batch(method, each) for each in sides))


def as_examples(
    backend: Backend, plan: Plan, round: Round, query: EncodedQuery
) -> list[tuple[Example, Array | None]]:
    """Return the latest relevant marks that matches are confirmed with, as examples.

    If the plan locates, each is cropped to its moved or matching region, whose features go with it.
    They count towards the examples that one search may decode.
    """
    count = min(_MARKS_CONFIRMED, limits_of(backend).examples - len(query.features))
    if not (plan.confirming and plan.ranking and count > 0):
        return []
    relevant = [hash for hash, mark in round.marks.items() if mark]
    with backend.reading() as db:
        copies = lookup.copies(db, None, relevant)
    examples = [Example.of_picture(copies[hash][0]) for hash in relevant if hash in copies][-count:]
    if not isinstance(plan.ranking.method, Locates):
        return [(each, None) for each in examples]
    found = (_cropped(backend, plan.ranking.method, round, query, each) for each in examples)
    return list(filter(None, found))


def probes(backend: Backend, plan: Plan, round: Round, query: EncodedQuery) -> list[MarkProbe]:
    """Return the marks of `as_examples` for confirming. One that can't be read is left out."""
    found = []
    for example, part in as_examples(backend, plan, round, query):
        with suppress(LookalikeError):
            # A whole picture's thumbnail shows as much as the index has, and is quick to read.
            data = thumbnails.read(backend, example.hash) if part is None else None
            probe = encoding.probe_of(backend, replace(example, upload=data), WORKING_SIDE)
            found.append(MarkProbe(probe, part))
    return found


def _cropped(
    backend: Backend, method: Method, round: Round, query: EncodedQuery, example: Example
) -> tuple[Example, Array] | None:
    moved = round.regions.get(example.hash)
    with backend.reading() as db:
        its_items = items.of_contents(db, [example.hash]).get(example.hash, [])
        stored = features.of_contents(db, method, (each.hash for each in its_items))
    is_sound, batch = from_bytes(method, [stored.get(each.hash) for each in its_items])
    if not (len(batch) and isinstance(method, Locates)):
        return None
    nearest = index_of(method, batch).search(query, 1).ids[0] - 1
    item = list(compress(its_items, is_sound))[nearest]
    box = Box.parse(moved) if moved else locating.boxes(backend, method, query, [item])[item.hash]
    one = Round({example.hash: True}, regions={example.hash: str(box)})
    return example.selecting(Selection(box)), encode(backend, method, one, query).relevant[0]


def _offset(tile: Box | None, box: Box) -> float:
    """Return how far a tile's middle lies from a box's. The whole picture is the last choice."""
    return math.dist(tile.middle, box.middle) if tile else math.inf


def _as_batch(method: Method, rows: list[Array]) -> FeatureBatch:
    return (
        rows if len(method.shape) > 1 else np.array(rows, method.dtype).reshape(-1, *method.shape)
    )
