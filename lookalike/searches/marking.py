"""These functions turn a user's clicks on pictures into marks on items."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress
from operator import index

from sqlalchemy import Connection

from lookalike.derived import features
from lookalike.derived.content import StoredContent
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.indexes import EncodedQuery, FeatureBatch
from lookalike.library import items, lookup
from lookalike.methods import Method
from lookalike.methods.features import from_bytes, index_of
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


def encode(
    backend: Backend, method: Method, marks: Mapping[str, bool], query: EncodedQuery
) -> Marks:
    """Return the features of the marked pictures that are still there and have been described.

    A picture with several items counts by the one that is nearest to the query, as its result did.
    """
    with backend.reading() as db:
        marked = items.of_contents(db, lookup.copies(db, None, marks))
        stored = features.of_contents(db, method, (i.hash for i in chain(*marked.values())))
    hashes, sides = list(stored), []
    is_sound, batch = from_bytes(method, list(stored.values()))
    places = {hash: at for at, hash in enumerate(compress(hashes, is_sound))}

    def best(content: str) -> list[int]:
        found = [places[each.hash] for each in marked.get(content, ()) if each.hash in places]
        if len(found) < 2:
            return found
        index = index_of(method, _picked(batch, found))
        return [found[index.search(query, 1).ids[0] - 1]]

    for side in (True, False):
        sides.append(_picked(batch, [at for h in marks if marks[h] == side for at in best(h)]))
    return Marks(items.ids_of(places), *sides)


def _picked(batch: FeatureBatch, places: list[int]) -> FeatureBatch:
    return [batch[at] for at in places] if isinstance(batch, Sequence) else batch[places]
