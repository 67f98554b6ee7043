"""These functions turn a user's clicks on pictures into marks on items."""

import math
from collections.abc import Collection, Iterable, Mapping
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
from lookalike.library.items import Item
from lookalike.media.decoding import WORKING_SIDE
from lookalike.methods import HasRegions, Locates, Method
from lookalike.methods.features import index_of
from lookalike.pictures import Box, Position, Selection
from lookalike.retrieval import encoding, locating
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.limits import limits_of
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.query import Example
from lookalike.retrieval.request import MarkProbe
from lookalike.searches import shown
from lookalike.searches.stored import Round
from lookalike.storage.backend import Backend

MAX_MARKS = 2000
_MARKS_CONFIRMED = 3
_TOO_MANY = f"A search takes at most {MAX_MARKS:,} marks."
Clicks = Mapping[int, bool | None]
"""By picture id: relevant, irrelevant, or None to take a mark back."""
_Described = list[tuple[Item, Array]]
"""A content's items, each with its features."""


def clicks_of(relevant: Iterable[int], irrelevant: Iterable[int]) -> Clicks:
    good, bad = (
        dict.fromkeys(map(index, relevant), True),
        dict.fromkeys(map(index, irrelevant), False),
    )
    if both := good.keys() & bad.keys():
        raise InvalidInputError(f"Picture {min(both)} is marked both relevant and irrelevant.")
    return good | bad


def with_clicks(
    db: Connection, round: Round, clicks: Clicks, positions: Mapping[int, Position] | None = None
) -> Round:
    if len(clicks) > MAX_MARKS:
        raise InvalidInputError(_TOO_MANY)
    entries = lookup.by_ids(db, clicks)
    # A picture may leave while a page still shows it. That must not cost the other marks.
    lookup.refuse_unknown(db, clicks.keys() - entries.keys())
    round = shown.with_positions(db, round, entries.values(), positions)
    return with_draft(round, {entries[id].hash: clicks[id] for id in clicks if id in entries})


def with_regions(db: Connection, round: Round, boxes: Mapping[int, Box | None]) -> Round:
    """Return the round with the object's place in these pictures, by id. None forgets one."""
    entries = lookup.by_ids(db, boxes)
    lookup.refuse_unknown(db, boxes.keys() - entries.keys())
    round = shown.with_positions(db, round, entries.values())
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
    if not wanted or method.awaits_download:
        return
    made: dict[str, bytes] = {}
    with features.Describer(backend, latest, [method]) as describer:
        for hash, its_items in wanted.items():
            with suppress(LookalikeError):
                made |= describer.describe(StoredContent(backend, hash), its_items, method)
    with backend.writing(shared=True) as db:
        features.save(db, {hash: {method.key: made[hash]} for hash in items.known(db, made)})


def encode(
    backend: Backend,
    method: Method,
    round: Round,
    query: EncodedQuery,
    *,
    with_hidden: bool = False,
) -> Marks:
    """Return the features of the marked pictures that are still there and have been described.

    A picture with several items counts by the one that is nearest to the query, as its result did.
    A video or a document counts by the frame or page that was shown. If the user has put a box
    around the object, it counts by that. `with_hidden` includes pictures that have left.
    """
    described = _described(backend, method, round, round.marks, with_hidden=with_hidden)
    sides = (
        [
            _counted(method, query, described[hash], _moved_box(round, hash))
            for hash, mark in round.marks.items()
            if mark == side and hash in described
        ]
        for side in (True, False)
    )
    with backend.reading() as db:
        unshown = items.with_parts(db, described.keys() & round.positions.keys())
    counted = (item.hash for item, _ in chain(*described.values()))
    ids = items.ids_of(dict.fromkeys(chain(counted, unshown)))
    return Marks(ids, *(_as_batch(method, each) for each in sides))


def probes(backend: Backend, plan: Plan, round: Round, query: EncodedQuery) -> list[MarkProbe]:
    """Return the latest relevant marks, for confirming matches. An unreadable one is left out.

    They count towards the examples that one search may decode.
    """
    count = min(_MARKS_CONFIRMED, limits_of(backend).examples - len(query.features))
    if not (plan.confirming and plan.ranking and count > 0):
        return []
    relevant = [hash for hash, mark in round.marks.items() if mark]
    with backend.reading() as db:
        copies = lookup.copies(db, None, relevant)
    found = []
    for hash in [each for each in relevant if each in copies][-count:]:
        example = Example.of_picture(copies[hash][0])
        with suppress(LookalikeError):
            if probe := _probe(backend, plan.ranking.method, query, example, round):
                found.append(probe)
    return found


def _probe(
    backend: Backend, method: Method, query: EncodedQuery, example: Example, round: Round
) -> MarkProbe | None:
    """Return a mark's probe. If the method locates, it shows the box or the matching region."""
    described = _described(backend, method, round, [example.hash]).get(example.hash)
    item = _nearest(method, query, described)[0] if described else items.whole(example.hash)
    if not isinstance(method, Locates):
        # A thumbnail shows as much as the index has, and is quick to read.
        thumbnail = thumbnails.read(backend, item.hash if item.position else example.hash)
        return MarkProbe(
            encoding.probe_of(backend, replace(example, upload=thumbnail), WORKING_SIDE)
        )
    if not described:
        return None
    moved = _moved_box(round, example.hash)
    if not (box := moved or locating.boxes(backend, method, query, [item]).get(item.hash)):
        return None
    position = (moved and round.position_of(example.hash)) or item.position
    boxed = replace(example, selection=Selection(box), position=position)
    probe = encoding.probe_of(backend, boxed, WORKING_SIDE)
    on_it = [pair for pair in described if pair[0].position == item.position]
    return MarkProbe(probe, _counted(method, query, on_it, box))


def _moved_box(round: Round, hash: str) -> Box | None:
    return Box.parse(round.regions[hash]) if hash in round.regions else None


def _described(
    backend: Backend,
    method: Method,
    round: Round,
    hashes: Collection[str],
    *,
    with_hidden: bool = False,
) -> dict[str, _Described]:
    """Return the items that count and have sound features, for each content that is still there."""
    with backend.reading() as db:
        present = hashes if with_hidden else lookup.copies(db, None, hashes)
        every = [*chain(*shown.items_of(db, round, present).values())]
        is_sound, batch = features.batch_of(db, method, [each.hash for each in every])
    found: dict[str, _Described] = {}
    for item, rows in zip(compress(every, is_sound), batch, strict=True):
        found.setdefault(item.content, []).append((item, rows))
    return found


def _counted(method: Method, query: EncodedQuery, described: _Described, box: Box | None) -> Array:
    """Return the features that a picture counts by: its box's, or else its nearest item's."""
    if box and isinstance(method, HasRegions):
        item, rows = min(described, key=lambda pair: _offset(pair[0], box))
        with suppress(InvalidInputError):  # The box lies outside that tile.
            return method.part_in(rows, box.relative_to(item.box) if item.box else box)
    return _nearest(method, query, described)[1]


def _nearest(method: Method, query: EncodedQuery, described: _Described) -> tuple[Item, Array]:
    if len(described) == 1:
        return described[0]
    batch = _as_batch(method, [rows for _, rows in described])
    return described[int(index_of(method, batch).search(query, 1).ids[0]) - 1]


def _offset(item: Item, box: Box) -> tuple[bool, float]:
    """Return how far a part's middle lies from a box's. The whole comes after any part.

    Only a figure that doesn't hold the box comes later still.
    """
    if not item.box:
        return False, math.inf
    is_beside = bool(item.position) and not item.box.grown(0.1).holds(box)
    return is_beside, math.dist(item.box.middle, box.middle)


def _as_batch(method: Method, rows: list[Array]) -> FeatureBatch:
    return (
        rows if len(method.shape) > 1 else np.array(rows, method.dtype).reshape(-1, *method.shape)
    )
