"""This producer gives videos and documents their frames and pages, a stretch in each batch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, func, select, update

from lookalike.derived import features, time_limit
from lookalike.derived.content import Content
from lookalike.derived.decoding import DECODING, columns_of, save_items
from lookalike.derived.producer import FactProducer
from lookalike.jobs import report
from lookalike.jobs.attempt import Attempt
from lookalike.jobs.outcomes import FileOutcome, Outcome
from lookalike.jobs.queue import Priority
from lookalike.library import annotations, collections, index_log, items, lookup
from lookalike.library.tables import IS_UNSAMPLED, contents, pictures
from lookalike.media.sampling import Stretch, next_stretch
from lookalike.storage.database import rows_in

_UNREADABLE = "The rest of it can't be read."
_CRASHED = "The rest of it crashed or stalled the decoder."
_STATES = select(*contents.c["hash", "sampling"]).where(IS_UNSAMPLED)


class SamplingProducer(FactProducer[Stretch | None]):
    """This producer reads the next stretch of a video or a document.

    How far it has got is stored with each content, so any job can carry on from there.
    It holds a batch's state, so each batch needs a new one.
    """

    name = "frames and pages"
    title = "Read the frames of videos and the pages of documents"
    inputs = (DECODING.name,)
    priority = Priority.LAST
    is_outdated = IS_UNSAMPLED
    runs_on_import = False

    def is_behind(self, db: Connection, collection_id: int) -> bool:
        is_allowed = not collections.by_id(db, collection_id).awaits_consent
        return is_allowed and super().is_behind(db, collection_id)

    @contextmanager
    def batch(self, attempt: Attempt) -> Iterator[None]:
        with attempt.backend.reading() as db:
            self._states = _states(db, attempt.inputs)
        self._has_worked = False
        yield

    def has_time(self) -> bool:
        """Tell whether the batch has met only single pictures, which cost next to nothing."""
        return not self._has_worked

    def produce(self, content: Content) -> Stretch | None:
        if content.hash not in self._states:
            return None
        file = content.file
        with time_limit.applied():
            stretch = next_stretch(file, self._states[content.hash])
        self._has_worked = stretch is not None
        return stretch

    def is_finished(self, hash: str, output: Stretch | None) -> bool:
        return not (output and output.resume)

    def save(
        self, attempt: Attempt, db: Connection, made: Mapping[str, Stretch | None]
    ) -> Counter[str]:
        tally = Counter[str]()
        for hash, state in _states(db, made).items():
            if state != self._states.get(hash):  # Another collection's job was quicker.
                continue
            if stretch := made[hash]:
                _save_stretch(attempt, db, hash, stretch, is_first=not state)
                pieces = "pages" if stretch.facts.pages else "frames"
                tally[pieces] += (not state) + sum(not each.box for each in stretch.samples)
            if not (stretch and stretch.resume):
                _finish(attempt, db, hash)
        return tally

    def reject(self, attempt: Attempt, db: Connection, hashes: Iterable[str]) -> None:
        _stop_short(attempt, db, hashes, _UNREADABLE)

    def give_up(self, attempt: Attempt, db: Connection, hashes: Iterable[str]) -> None:
        _stop_short(attempt, db, hashes, _CRASHED)


def _stop_short(attempt: Attempt, db: Connection, hashes: Iterable[str], reason: str) -> None:
    """Keep what has been read of the contents, and say that it is only a part."""
    for hash in _states(db, hashes):
        _change(db, hash, damage=reason)
        _finish(attempt, db, hash)


def _states(db: Connection, hashes: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {row.hash: row.sampling for row in rows_in(db, _STATES, contents.c.hash, hashes)}


def _save_stretch(
    attempt: Attempt, db: Connection, hash: str, stretch: Stretch, *, is_first: bool
) -> None:
    made = {items.part(hash, box, position): data for position, box, data in stretch.samples}
    save_items(attempt.backend, db, made)
    if is_first:
        items.set_poster(db, hash, stretch.poster)
        _change(db, hash, **columns_of(stretch.facts), text=None, damage=None)
    found = {"duration": stretch.duration, "damage": stretch.damage, "sampling": stretch.resume}
    if changes := {name: value for name, value in found.items() if value is not None}:
        _change(db, hash, **changes)
    if stretch.text:
        _change(db, hash, text=func.coalesce(contents.c.text, "") + stretch.text)


def _finish(attempt: Attempt, db: Connection, hash: str) -> None:
    """Let the methods describe a content, and make its words searchable."""
    _change(db, hash, sampling=None)
    query = select(*contents.c["kind", "damage"]).where(contents.c.hash == hash)
    kind, damage = db.execute(query).one()
    if kind != "picture":
        annotations.refresh(db, pictures.c.hash == hash)
        # An animation or a TIFF may have been described by its first picture alone.
        imported = {each.key for each in attempt.backend.methods if not each.describes_uploads}
        for key in features.of_item(db, hash).keys() - imported:
            index_log.discard_vectors(db, key, [hash])
    entries = lookup.copies(db, attempt.collection_id, [hash]).get(hash, []) if damage else []
    outcomes = {each.path: FileOutcome(each.path, Outcome.PARTIAL, damage) for each in entries}
    report.withdraw(db, attempt.job.id, Outcome.SKIPPED, outcomes)
    report.record(db, attempt.job.id, list(outcomes.values()))


def _change(db: Connection, hash: str, /, **values: Any) -> None:
    db.execute(update(contents).where(contents.c.hash == hash).values(**values))
