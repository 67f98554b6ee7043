"""This module runs evaluations as jobs: it plans, measures in batches, and keeps reports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from lookalike.derived.decoding import DECODING
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.evaluation import annotations, exports, protocol_named, query_sets
from lookalike.evaluation.annotations import Annotation, ObjectsFile
from lookalike.evaluation.dataset import UNLABELLED, Dataset, Setup
from lookalike.evaluation.judged import CONVENTIONS, Judged
from lookalike.evaluation.objects import Objects
from lookalike.evaluation.protocol import Trial
from lookalike.evaluation.query_sets import QuerySet, Resolved
from lookalike.evaluation.report import Report
from lookalike.evaluation.scope import logs_of
from lookalike.evaluation.snapshot import Snapshot
from lookalike.evaluation.tables import reports, snapshots
from lookalike.importing.jobs import history
from lookalike.jobs import batches, queue
from lookalike.jobs.attempt import Attempt, LockScope, Step
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import Job
from lookalike.jobs.tables import job_outputs
from lookalike.library import collections, holds, index_log, items
from lookalike.library.index_log import Log
from lookalike.retrieval.planner import Planner
from lookalike.storage.backend import Backend
from lookalike.storage.database import in_chunks

MAX_K = 1000
MAX_QUERIES = 20_000
_TRIALS_AT_ONCE = 100


def start(
    backend: Backend,
    collection_name: str,
    methods: Sequence[str | None],
    common: Setup,
    rerank: bool | None,
    query_set: QuerySet | None,
    objects_file: ObjectsFile | None = None,
) -> list[int]:
    """Start a run for each method, all of one snapshot. If one is refused, none starts.

    Each run's setup is `common`, with its method's name and whether that re-ranks.
    """
    _check(common, query_set, objects_file)
    edits_queries = protocol_named(common.protocol).edits_queries or (query_set and query_set.boxes)
    with backend.database.snapshot() as db:
        collection = collections.named(db, collection_name)
        planner = Planner.of(backend, db, [collection])
        plans = [replace(planner.choose(each), rerank=rerank) for each in methods]
        for method in (each.main_method for each in plans):
            if edits_queries and not method.describes_uploads:
                raise InvalidInputError(
                    f"{method.name} has only imported vectors, and none for edited queries."
                )
        logs = [log for each in plans for log in logs_of(each)]
        if busy := [job for job in queue.running(db, collection.id) if _alters(job, logs)]:
            why = f" {busy[0].note}" if busy[0].is_held_up else ""
            raise ConflictError(
                f"Wait for the job “{busy[0].title}”, or the figures won't repeat.{why}"
            )
        queries, files, notes = (
            query_sets.resolve(backend, db, collection.id, query_set) if query_set else Resolved()
        )
        objects: Sequence[Annotation] = ()
        if objects_file:
            objects, notes = annotations.resolve(db, collection.id, objects_file)
        snapshot = Snapshot.take(db, collection.id, queries, objects)
    ids = []
    with backend.writing() as db:
        collections.by_id(db, collection.id)
        for file in files.values():
            backend.stored_files.adopt(file)
        for chosen in plans:
            setup = replace(common, method=chosen.method.name, rerank=chosen.reranks)
            params = {
                "setup": asdict(setup),
                "method_key": chosen.main_method.key,
                "logs": list(map(asdict, logs_of(chosen))),
                "snapshot": snapshot.name,
                "notes": notes,
            }
            job_id = queue.start(
                db,
                collection.id,
                Kind.EVALUATION,
                f"{protocol_named(setup.protocol).title} evaluation of {setup.title}",
                params,
                first_step="plan evaluation",
                closing_step="report",
                requires=setup.method,
            )
            db.execute(insert(snapshots), {"job_id": job_id, **snapshot.to_row()})
            holds.add(db, job_id, files)
            ids.append(job_id)
    return ids


def _check(setup: Setup, query_set: QuerySet | None, objects_file: ObjectsFile | None) -> None:
    protocol_named(setup.protocol)
    queries = 1 if setup.queries is None else setup.queries
    if not (1 <= setup.k <= MAX_K and 1 <= queries <= MAX_QUERIES and setup.seed >= 0):
        raise InvalidInputError(
            f"k runs from 1 to {MAX_K}, queries from 1 to {MAX_QUERIES}, and the seed from 0."
        )
    if setup.convention not in CONVENTIONS:
        raise InvalidInputError(f"Choose a convention from {', '.join(CONVENTIONS)}.")
    if (setup.protocol == Judged.name) != bool(query_set):
        raise InvalidInputError(
            f"The protocol {Judged.name} needs judgements, and the other protocols don't use them."
        )
    if (setup.protocol == Objects.name) != bool(objects_file):
        raise InvalidInputError(f"The protocol {Objects.name} needs a CSV file of boxes.")
    if setup.convention != Setup.convention and not query_set:
        raise InvalidInputError("A convention is for a query set, so it needs judgements.")


def get(db: Connection, job_id: int) -> tuple[Job, Report | None]:
    if (job := queue.get(db, job_id)).kind != Kind.EVALUATION:
        raise NotFoundError(f"There is no evaluation {job_id}.")
    query = select(reports.c.report, reports.c.scores).where(reports.c.job_id == job_id)
    if (row := db.execute(query).first()) is None:
        return job, None
    found = Report.model_validate(row.report | {"run_id": job_id})
    for figure in found.figures:
        figure.scores = (row.scores or {}).get(figure.name, {})
    return job, found


def finished(db: Connection, job_id: int) -> tuple[Job, Report]:
    job, found = get(db, job_id)
    if found is None:
        raise ConflictError(f"Evaluation {job_id} hasn't finished.")
    return job, found


def forget(backend: Backend, db: Connection, job_id: int) -> None:
    history.delete_job(backend, db, get(db, job_id)[0])


def trec_file(backend: Backend, job: Job, *, qrels: bool) -> Iterator[str]:
    with backend.reading() as db:
        classes = db.scalar(select(reports.c.classes).where(reports.c.job_id == job.id))
    if classes is None:
        raise ConflictError("Only the protocols standard, objects and judged have TREC files.")
    measured = _trials(backend, job.id)
    tag = f"lookalike-{Setup(**job.params['setup']).title}".replace(" ", "-")
    return exports.trec_qrels(measured, classes) if qrels else exports.trec_run(measured, tag)


def plan(attempt: Attempt) -> None:
    dataset = _dataset(attempt)
    protocol = protocol_named(dataset.setup.protocol)
    parts = enumerate(protocol.parts(dataset))
    with attempt.finishing() as db:
        batches.add(db, attempt.job.id, "measure", in_chunks(parts, protocol.parts_per_batch))


def measure(attempt: Attempt) -> None:
    dataset = _dataset(attempt)
    protocol = protocol_named(dataset.setup.protocol)
    rows = [
        {"job_id": attempt.job.id, "number": number, "data": protocol.measure(dataset, part)}
        for number, part in attempt.inputs
    ]
    with attempt.finishing(LockScope.JOB) as db:
        db.execute(insert(job_outputs), rows)


def report(attempt: Attempt) -> None:
    dataset = _dataset(attempt)
    protocol = protocol_named(dataset.setup.protocol)
    measured = [trial | {"run": None} for trial in _trials(attempt.backend, attempt.job.id)]
    found = protocol.report(dataset, measured)
    found.snapshot, size = attempt.job.params["snapshot"], len(dataset.snapshot.pictures)
    found.notes += attempt.job.params.get("notes", [])
    with attempt.backend.reading() as db:
        sequences = np.isin(dataset.contents, items.sequence_ids(db)).sum()
    if sequences:
        found.notes.append(
            "Videos and documents, each of which is one result, and as a query is its poster or "
            f"its first page: {sequences:,}."
        )
    locating = [dataset.plan.locating.method] if dataset.plan.locating else []
    keys = " or ".join(dict.fromkeys(each.key for each in [dataset.method, *locating]))
    found.notes.append(
        f"Measured on snapshot {found.snapshot}, of {size:,} pictures, with {dataset.setup.title} "
        f"({keys}), k = {dataset.setup.k} and seed {dataset.setup.seed}."
    )
    row = {
        "job_id": attempt.job.id,
        "report": found.model_dump(),
        "classes": _members_of_classes(dataset) if protocol.keeps_rankings else None,
        "scores": {each.name: each.scores for each in found.figures},
    }
    with attempt.finishing() as db:
        db.execute(insert(reports), row)
        db.execute(delete(snapshots).where(snapshots.c.job_id == attempt.job.id))


def _alters(job: Job, logs: Iterable[Log]) -> bool:
    is_decoding = job.params.get("producer") == DECODING.name and not job.awaits_drive
    is_indexing = job.kind == Kind.INDEX and any(job.requires == log.method for log in logs)
    return is_indexing or job.kind == Kind.IMPORT or is_decoding


def _dataset(attempt: Attempt) -> Dataset:
    params = attempt.job.params
    planned = tuple(Log(**each) for each in params.get("logs", ()))
    with attempt.backend.reading() as db:
        logs = index_log.of_collection(db, attempt.collection_id).values()
    now = {(log.id, log.method_key) for log in logs}
    if not planned or any((log.id, log.method_key) not in now for log in planned):
        raise ConflictError(
            "The method was turned off or upgraded during the run. Start a new one."
        )
    setup = Setup(**params["setup"])
    return attempt.cached(lambda: _load(attempt.backend, planned, setup, attempt.job.id))


def _load(backend: Backend, logs: tuple[Log, ...], setup: Setup, job_id: int) -> Dataset:
    with backend.reading() as db:
        if (
            row := db.execute(select(snapshots).where(snapshots.c.job_id == job_id)).first()
        ) is None:
            raise NotFoundError("That run has been deleted.")
    return Dataset.load(backend, logs, setup, Snapshot.from_row(row))


def _members_of_classes(dataset: Dataset) -> dict[str, list[int]]:
    members = defaultdict(list)
    for picture_id, number in zip(dataset.ids.tolist(), dataset.classes.tolist(), strict=True):
        if number != UNLABELLED:
            members[dataset.class_names[number]].append(picture_id)
    return members


def _trials(backend: Backend, job_id: int) -> Iterator[Trial]:
    query = select(job_outputs.c.number, job_outputs.c.data).where(job_outputs.c.job_id == job_id)
    after = -1
    while True:
        with backend.reading() as db:
            later = query.where(job_outputs.c.number > after).order_by(job_outputs.c.number)
            rows = db.execute(later.limit(_TRIALS_AT_ONCE)).all()
        if not rows:
            return
        after = rows[-1].number
        yield from (row.data for row in rows)


STEPS = {"plan evaluation": Step(plan), "measure": Step(measure), "report": Step(report)}
