"""This job finds the pictures whose neighbours disagree with their label, and the outliers.

Its batches store each picture's neighbours, and its last step replaces those by the findings.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from lookalike.errors import TryLaterError
from lookalike.importing.jobs import history, progress
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job, Priority, State
from lookalike.jobs.tables import job_outputs
from lookalike.library import lookup
from lookalike.library.lookup import Entry
from lookalike.library.scopes import Scope
from lookalike.library.tables import pictures
from lookalike.overview import neighbours
from lookalike.overview.neighbours import NeighbourFinder
from lookalike.row_lists import RowList
from lookalike.searches.prepared import Caches
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks, rows_in

NEIGHBOURS = 32
"""These are more than vote, since some turn out to be copies or to have no label."""
_BATCH = 256
_LISTS = ("mislabelled", "outliers")
_FINDINGS = -1
"""The number of the job's output that holds them."""


@dataclass(frozen=True)
class Mislabelled:
    """This picture's nearest neighbours vote for another label than its own."""

    picture: Entry
    suggested: str
    support: float
    """The share of its surroundings that has its label, from 0 to 1."""
    neighbours: list[Entry]
    """The nearest few that have the suggested label."""

    def to_rows(self) -> list[dict[str, object]]:
        found = {"suggested": self.suggested, "support": self.support}
        return [row | found for row in self.picture.to_rows(reserved=found)]


@dataclass(frozen=True)
class Outlier:
    """This picture is far from every other, apart from its copies."""

    picture: Entry
    distance: float
    """The mean to its nearest few."""
    neighbours: list[Entry]

    def to_rows(self) -> list[dict[str, object]]:
        found = {"distance": self.distance}
        return [row | found for row in self.picture.to_rows(reserved=found)]


@dataclass(frozen=True)
class Findings:
    """Findings are an audit's two lists, the worst first."""

    job: Job = field(repr=False)
    method: str
    labels: int
    """How many different labels the pictures had."""
    mislabelled: RowList[Mislabelled]
    outliers: RowList[Outlier]
    totals: dict[str, int]
    """The length of each whole list, by its name."""


def start(backend: Backend, db: Connection, collection_id: int, method: str | None) -> int:
    """Start an audit in the place of any unfinished one, and return its job's id."""
    name = neighbours.retriever_for(backend, db, Scope((collection_id,)), method).method.name
    for job in queue.of_kind(db, Kind.AUDIT, collection_id):
        if job.is_running and job.requires == name:
            batches.start_over(db, job.id, "plan audit", "close audit")
            return job.id
        if job.is_running:
            queue.stop(db, job.id, State.CANCELLED)
    return queue.start(
        db,
        collection_id,
        Kind.AUDIT,
        f"Audit with {name}",
        {},
        first_step="plan audit",
        closing_step="close audit",
        priority=Priority.SLOW,
        requires=name,
    )


def findings(db: Connection, collection_id: int, offset: int, limit: int | None) -> Findings | None:
    """Return a part of each of the latest lists, without the pictures that have changed since."""
    done = (job for job in queue.of_kind(db, Kind.AUDIT, collection_id) if job.state == State.DONE)
    if not (job := next(done, None)):
        return None
    is_wanted = job_outputs.c.job_id == job.id, job_outputs.c.number == _FINDINGS
    if not (stored := db.scalar(select(job_outputs.c.data).where(*is_wanted))):
        return None
    current = {name: _unchanged(db, collection_id, stored[name]) for name in _LISTS}
    doubts, outliers = (each[offset:][:limit] for each in current.values())
    entries = lookup.by_ids(
        db, {id for each in (*doubts, *outliers) for id in (each["id"], *each["near"])}
    )

    def near(each: dict[str, Any]) -> list[Entry]:
        return [entries[id] for id in each["near"] if id in entries]

    return Findings(
        job,
        job.requires or "",
        stored["labels"],
        RowList(
            Mislabelled(entries[each["id"]], each["suggested"], each["support"], near(each))
            for each in doubts
            if each["id"] in entries
        ),
        RowList(
            Outlier(entries[each["id"]], each["distance"], near(each))
            for each in outliers
            if each["id"] in entries
        ),
        {name: len(each) for name, each in current.items()},
    )


def _unchanged(db: Connection, collection_id: int, found: list[Any]) -> list[Any]:
    """Return the findings whose pictures are still there, with the same content and label."""
    present = select(*pictures.c["id", "hash", "label"]).where(lookup.present_in(collection_id))
    rows = {row.id: row for row in rows_in(db, present, pictures.c.id, [e["id"] for e in found])}
    return [
        each
        for each in found
        if (row := rows.get(each["id"]))
        and (row.hash, row.label) == (each["hash"], each.get("label", row.label))
    ]


def plan(attempt: Attempt) -> None:
    with attempt.backend.reading() as db:
        indexing = progress.indexing_jobs(db, [attempt.collection_id], attempt.job.requires)
    if any(not job.awaits_drive for job in indexing):
        raise TryLaterError("Waiting until the pictures are indexed.")
    numbered = enumerate(_finder(attempt).contents.ids.tolist())
    with attempt.finishing() as db:
        db.execute(delete(job_outputs).where(job_outputs.c.job_id == attempt.job.id))
        batches.add(db, attempt.job.id, "find neighbours", in_chunks(numbered, _BATCH))


def find_neighbours(attempt: Attempt) -> None:
    numbers, ids = zip(*attempt.inputs, strict=True)
    found = [
        [id, hits.ids.tolist(), hits.distances.astype(float).round(6).tolist()]
        for id, hits in _finder(attempt).nearest(np.array(ids, np.int64), NEIGHBOURS)
    ]
    with attempt.finishing(LockScope.JOB) as db:
        row = {"job_id": attempt.job.id, "number": numbers[0], "data": found}
        db.execute(insert(job_outputs), row)


def close(attempt: Attempt) -> None:
    from lookalike.overview import judging  # noqa: PLC0415  (it loads SciPy, which is slow)

    backend, job = attempt.backend, attempt.job
    poor_distance = backend.methods[job.requires or ""].poor_distance
    found, left_out = judging.judge(backend, job.id, attempt.collection_id, poor_distance)
    tally = {name: len(found[name]) for name in _LISTS}
    if left_out:
        tally["not compared"] = left_out
    with attempt.finishing() as db:
        db.execute(delete(job_outputs).where(job_outputs.c.job_id == job.id))
        db.execute(insert(job_outputs), {"job_id": job.id, "number": _FINDINGS, "data": found})
        queue.change(db, job.id, tally=tally)
        for other in queue.of_kind(db, Kind.AUDIT, attempt.collection_id):
            if other.id != job.id and not other.is_running:
                history.delete_job(backend, db, other)


def _finder(attempt: Attempt) -> NeighbourFinder:
    backend, scope = attempt.backend, Scope((attempt.collection_id,))
    caches = attempt.cached(lambda: Caches(backend))
    return NeighbourFinder(backend, caches, scope, attempt.job.requires)


STEPS = {
    "plan audit": Step(plan),
    "find neighbours": Step(find_neighbours),
    "close audit": Step(close),
}
