"""Evaluations as jobs: planned, measured in batches, reported, and kept."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache

from sqlalchemy import Connection, delete, func, insert, select

from lookalike.catalog import Catalog, collections, index_log
from lookalike.catalog.database import in_chunks
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import pictures
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.evaluation import exports, protocol_named
from lookalike.evaluation.dataset import UNLABELLED, Dataset, Setup
from lookalike.evaluation.protocol import Record
from lookalike.evaluation.report import Report
from lookalike.jobs.kinds import Kind
from lookalike.jobs.queue import batches, records
from lookalike.jobs.queue.attempt import Attempt, Step
from lookalike.jobs.queue.records import Job
from lookalike.jobs.queue.tables import jobs
from lookalike.jobs.tables import job_outputs, reports
from lookalike.methods.keypoints import Keypoints
from lookalike.search import coverage

MAX_K = 1000
MAX_QUERIES = 20_000
_RECORDS_AT_ONCE = 100


def start(catalog: Catalog, collection_name: str, setup: Setup) -> int:
    protocol = protocol_named(setup.protocol)
    if not (1 <= setup.k <= MAX_K and 1 <= (setup.queries or 1) <= MAX_QUERIES and setup.seed >= 0):
        raise InvalidInputError(
            f"k runs from 1 to {MAX_K}, queries from 1 to {MAX_QUERIES}, and the seed from 0."
        )
    with catalog.writing() as db:
        collection = collections.named(db, collection_name)
        chosen = coverage.choose(catalog, db, [collection], setup.method, {})
        logs = sorted(chosen.every_log, key=lambda log: log.method == Keypoints.name)
        busy = [job for job in records.running(db, collection.id) if _alters(job, logs)]
        if busy:
            raise ConflictError(f"Wait for the job “{busy[0].title}”, or the figures won't repeat.")
        params = {
            "setup": asdict(setup),
            "method_key": chosen.method.key,
            "log": asdict(logs[0]),
            "more_logs": list(map(asdict, logs[1:])),
            "last_id": db.scalar(select(func.max(pictures.c.id))) or 0,
            "unindexed": chosen.total - chosen.indexed,
        }
        title = f"{protocol.title} evaluation of {setup.title}"
        return records.start(
            db,
            collection.id,
            Kind.EVALUATION,
            title,
            params,
            first_step="plan evaluation",
            closing_step="report",
            requires=setup.method,
        )


def get(db: Connection, job_id: int) -> tuple[Job, Report | None]:
    if (job := records.get(db, job_id)).kind != Kind.EVALUATION:
        raise NotFoundError(f"There is no evaluation {job_id}.")
    stored = db.scalar(select(reports.c.report).where(reports.c.job_id == job_id))
    return job, Report.model_validate(stored) if stored else None


def finished(db: Connection, job_id: int) -> tuple[Job, Report]:
    job, found = get(db, job_id)
    if found is None:
        raise ConflictError(f"Evaluation {job_id} hasn't finished.")
    return job, found


def forget(db: Connection, job_id: int) -> None:
    db.execute(delete(jobs).where(jobs.c.id == get(db, job_id)[0].id))


def trec_file(catalog: Catalog, job: Job, *, qrels: bool) -> Iterator[str]:
    with catalog.reading() as db:
        classes = db.scalar(select(reports.c.classes).where(reports.c.job_id == job.id))
    if classes is None:
        raise ConflictError("Only the standard protocol has TREC files.")
    measured = _records(catalog, job.id)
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
        {"job_id": attempt.job.id, "number": number, "data": record}
        for number, part in attempt.items
        if (record := protocol.measure(dataset, part))
    ]
    with attempt.finishing() as db:
        if rows:
            db.execute(insert(job_outputs), rows)


def report(attempt: Attempt) -> None:
    dataset = _dataset(attempt)
    protocol = protocol_named(dataset.setup.protocol)
    measured = [record | {"run": None} for record in _records(attempt.catalog, attempt.job.id)]
    if not measured:
        raise ConflictError("This protocol needs the original files, and none could be read.")
    found = protocol.report(dataset, measured)
    gaps = {
        "Queries left out because their originals can't be read": attempt.job.total - len(measured),
        "Pictures left out because the method hasn't indexed them": attempt.job.params["unindexed"],
    }
    found.notes += [f"{what}: {count:,}." for what, count in gaps.items() if count]
    classes = _members_of_classes(dataset) if protocol.keeps_rankings else None
    with attempt.finishing() as db:
        row = {"job_id": attempt.job.id, "report": found.model_dump(), "classes": classes}
        db.execute(insert(reports), row)
    _load.cache_clear()


def _alters(job: Job, logs: list[Log]) -> bool:
    is_indexing = job.kind == Kind.INDEX and any(job.requires == log.method for log in logs)
    return is_indexing or job.kind == Kind.IMPORT


def _dataset(attempt: Attempt) -> Dataset:
    params = attempt.job.params
    planned = tuple(Log(**each) for each in (params["log"], *params.get("more_logs", ())))
    with attempt.catalog.reading() as db:
        now = index_log.of_collection(db, attempt.job.collection_id)
    # Added pictures can be left out, but one that went would renumber the rest.
    if any(
        log.method not in now or replace(now[log.method], length=log.length) != log
        for log in planned
    ):
        raise ConflictError("Pictures were removed or reindexed during the run. Start a new one.")
    return _load(
        attempt.catalog, planned, Setup(**params["setup"]), params["last_id"], attempt.job.id
    )


@lru_cache(maxsize=2)
def _load(
    catalog: Catalog, logs: tuple[Log, ...], setup: Setup, last_id: int, _job_id: int
) -> Dataset:
    return Dataset.load(catalog, logs, setup, last_id)


def _members_of_classes(dataset: Dataset) -> dict[str, list[int]]:
    members = defaultdict(list)
    for picture_id, number in zip(dataset.ids.tolist(), dataset.classes.tolist(), strict=True):
        if number != UNLABELLED:
            members[dataset.class_names[number]].append(picture_id)
    return members


def _records(catalog: Catalog, job_id: int) -> Iterator[Record]:
    own = select(job_outputs.c.number, job_outputs.c.data).where(job_outputs.c.job_id == job_id)
    after = -1
    while True:
        with catalog.reading() as db:
            later = own.where(job_outputs.c.number > after).order_by(job_outputs.c.number)
            rows = db.execute(later.limit(_RECORDS_AT_ONCE)).all()
        if not rows:
            return
        after = rows[-1].number
        yield from (row.data for row in rows)


STEPS = {"plan evaluation": Step(plan), "measure": Step(measure), "report": Step(report)}
