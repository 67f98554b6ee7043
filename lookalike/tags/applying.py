"""These functions apply tags to their pictures: at once, or in a job as pictures arrive."""

from collections import defaultdict

from pyroaring import BitMap
from sqlalchemy import Connection, select

from lookalike.errors import LookalikeError, StorageError
from lookalike.indexes import Ids
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.outcomes import LEFT_OUT, Outcome
from lookalike.jobs.queue import Job
from lookalike.library import items, tags
from lookalike.library.filtering.matching import Matches
from lookalike.library.tables import pictures
from lookalike.library.tags import StoredTag
from lookalike.searches.prepared import Caches
from lookalike.storage.backend import Backend
from lookalike.storage.database import is_in
from lookalike.tags.teaching import Teaching

AT_ONCE_UP_TO = 100_000
"""A tag over more pictures than this is applied by a job, so that no round waits for it."""
_STEP = "apply tags"


def apply_soon(backend: Backend, caches: Caches, tag_id: int) -> None:
    """Apply a tag now, or start its job if its collections are large."""
    with backend.reading() as db:
        tag = tags.by_id(db, tag_id)
        among = tag.scope.collections(db) if tag else []
    if sum(each.content_count for each in among) <= AT_ONCE_UP_TO:
        apply(backend, caches, tag_id)
    else:
        with backend.writing() as db:
            _start(db, among[0].id)


def apply(backend: Backend, caches: Caches, tag_id: int) -> None:
    """Train a tag and store its guesses. If it can't learn, it keeps the old ones and says why."""
    with backend.reading() as db:
        if not (tag := tags.by_id(db, tag_id)):
            return
    guesses: dict[int, BitMap] = {}
    try:
        teaching = Teaching.of(backend, caches, tag)
        guesses, estimate, note = _guesses(teaching), teaching.learner.estimate(), _note(teaching)
    except StorageError:
        raise
    except LookalikeError as error:
        estimate, note = None, str(error)
    with backend.writing() as db:
        # Another process may have applied later marks meanwhile.
        if (now := tags.by_id(db, tag_id)) and now.applied_version <= tag.version:
            tags.assign(db, now, {each: guesses.get(each) for each in now.scope.ids(db)})
            tags.change(db, now, applied_version=tag.version, estimate=estimate, note=note)


def after_import(db: Connection, job: Job) -> None:
    """Start the job if an import has changed something."""
    if queue.get(db, job.id).tally.keys() - {Outcome.UNCHANGED, *LEFT_OUT}:
        _keep_up(db, job, tags.every(db))


def after_indexing(db: Connection, job: Job) -> None:
    """Start the job once a tag's method has described the new pictures, or facts have been read."""
    every = tags.every(db)
    _keep_up(db, job, [tag for tag in every if tag.note or job.requires in {None, tag.method}])


def apply_next(attempt: Attempt) -> None:
    """Apply one of the collection's outdated tags. The step repeats while there are more."""
    with attempt.backend.reading() as db:
        outdated = _outdated(db, attempt.collection_id)
    if outdated:
        apply(attempt.backend, attempt.cached(lambda: Caches(attempt.backend)), outdated[0].id)
    with attempt.finishing() as db:
        if _outdated(db, attempt.collection_id):
            queue.change(db, attempt.job.id, closing_step=_STEP)
        count = sum(tag.covers(attempt.collection_id) for tag in tags.every(db))
        queue.change(db, attempt.job.id, tally={"tags": count})


def _outdated(db: Connection, collection_id: int) -> list[StoredTag]:
    return [tag for tag in tags.every(db) if tag.is_updating and tag.covers(collection_id)]


def _keep_up(db: Connection, parent: Job, among: list[StoredTag]) -> None:
    if (id := parent.collection_id) and (affected := [tag for tag in among if tag.covers(id)]):
        for tag in affected:
            tags.outdate(db, tag)
        queue.add_children(db, parent, [_start(db, id)])


def _start(db: Connection, collection_id: int) -> int:
    """Start the collection's job, or reopen its last one so that rounds don't fill the list."""
    if not (job := queue.latest(db, Kind.TAGS, collection_id)):
        return queue.start(db, collection_id, Kind.TAGS, "Apply tags", {}, first_step=_STEP)
    if not job.is_running:
        batches.reopen(db, job.id, _STEP)
        batches.close_if_idle(db, job.id)
    return job.id


def _guesses(teaching: Teaching) -> dict[int, BitMap]:
    """Return the pictures that a tag guesses, by collection.

    One that it can't judge just now, being hidden or not yet described, stays as it was.
    """
    tag, learner, guesses = teaching.tag, teaching.learner, {}
    members, coverage = learner.members(), learner.plan.coverage
    with teaching.backend.reading() as db:
        found, in_scope = _pictures_with(db, members), tag.scope.matches(db).ids()
        for each in tag.scope.ids(db):
            old = tags.stored_ids(db, tag, each)
            guesses[each] = (found[each] & in_scope) | (old - Matches(db, [each]).ids())
            if not coverage.is_complete or coverage.not_searched:
                lost = is_in(db, pictures.c.id, (old & in_scope) - found[each])
                hashes = dict[int, str](
                    db.execute(select(*pictures.c["id", "hash"]).where(lost)).all()
                )
                is_judged = learner.space.items.find(items.ids_of(hashes.values()))[0]
                pairs = zip(hashes, is_judged, strict=True)
                guesses[each].update([id for id, judged in pairs if not judged])
    return guesses


def _pictures_with(db: Connection, contents: Ids) -> defaultdict[int, BitMap]:
    found = defaultdict[int, BitMap](BitMap)
    for picture_id, collection_id in items.pictures_with(db, contents):
        found[collection_id].add(picture_id)
    return found


def _note(teaching: Teaching) -> str:
    plan, wanted = teaching.learner.plan, teaching.tag.method
    notes = list(plan.coverage.not_searched.values())[:3]
    if (used := plan.main_method.name) != wanted:
        notes.insert(0, f"It learns by the method {used}, since {wanted} is turned off.")
    return " ".join(notes)


STEPS = {_STEP: Step(apply_next)}
