"""Evaluations as jobs: planned, measured in batches, reported, and kept."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from lookalike.catalog import Catalog, collections, index_log
from lookalike.catalog.database import in_chunks
from lookalike.catalog.index_log import Log
from lookalike.catalog.schema import job_outputs, jobs, pictures
from lookalike.errors import ConflictError, InvalidInputError, NotFoundError
from lookalike.evaluation import exports, protocol_named
from lookalike.evaluation.bench import UNLABELLED, Bench, Setup
from lookalike.evaluation.protocol import Record
from lookalike.evaluation.report import Report
from lookalike.jobs import queue, records
from lookalike.jobs.records import Job, Kind
from lookalike.jobs.run import Run
from lookalike.search import coverage

MAX_K = 1000
MAX_QUERIES = 20_000
_REPORT, _CLASSES = -1, -2
"""Numbers in `job_outputs`; from 0 on, they are the parts' records."""
_RECORDS_AT_ONCE = 100


def start(catalog: Catalog, collection_name: str, setup: Setup) -> int:
    protocol = protocol_named(setup.protocol)
    if not (1 <= setup.k <= MAX_K and 1 <= (setup.queries or 1) <= MAX_QUERIES and setup.seed >= 0):
        raise InvalidInputError(
            f"k runs from 1 to {MAX_K}, queries from 1 to {MAX_QUERIES}, and the seed from 0."
        )
    with catalog.writing() as db:
        collection = collections.named(db, collection_name)
        chosen = coverage.choose(catalog, db, collection, setup.method)
        busy = [job for job in records.running(db, collection.id) if _alters(job, setup)]
        if busy:
            raise ConflictError(f"Wait for the job “{busy[0].title}”, or the figures won't repeat.")
        params = {
            "setup": asdict(setup),
            "method_key": chosen.method.key,
            "log": asdict(chosen.log),
            "last_id": db.scalar(select(func.max(pictures.c.id))) or 0,
            "unindexed": chosen.total - chosen.indexed,
        }
        title = f"{protocol.title} evaluation of {setup.method}"
        return records.start(
            db,
            collection.id,
            Kind.EVALUATION,
            title,
            params,
            first_step="plan evaluation",
            closing_step="report",
        )


def get(db: Connection, job_id: int) -> tuple[Job, Report | None]:
    if (job := records.get(db, job_id)).kind != Kind.EVALUATION:
        raise NotFoundError(f"There is no evaluation {job_id}.")
    stored = _output(db, job_id, _REPORT)
    return job, stored and Report.model_validate(stored)


def finished(db: Connection, job_id: int) -> tuple[Job, Report]:
    job, found = get(db, job_id)
    if found is None:
        raise ConflictError(f"Evaluation {job_id} hasn't finished.")
    return job, found


def forget(db: Connection, job_id: int) -> None:
    db.execute(delete(jobs).where(jobs.c.id == get(db, job_id)[0].id))


def trec_file(catalog: Catalog, job: Job, *, qrels: bool) -> Iterator[str]:
    with catalog.reading() as db:
        classes = _output(db, job.id, _CLASSES)
    if classes is None:
        raise ConflictError("Only the standard protocol has TREC files.")
    measured = _records(catalog, job.id)
    tag = f"lookalike-{job.params['setup']['method']}"
    return exports.trec_qrels(measured, classes) if qrels else exports.trec_run(measured, tag)


def plan(run: Run) -> None:
    bench = _bench(run)
    protocol = protocol_named(bench.setup.protocol)
    parts = enumerate(protocol.parts(bench))
    with run.finishing() as db:
        queue.add(db, run.job.id, "measure", in_chunks(parts, protocol.parts_per_batch))


def measure(run: Run) -> None:
    bench = _bench(run)
    protocol = protocol_named(bench.setup.protocol)
    rows = [
        {"job_id": run.job.id, "number": number, "data": record}
        for number, part in run.items
        if (record := protocol.measure(bench, part))
    ]
    with run.finishing() as db:
        if rows:
            db.execute(insert(job_outputs), rows)


def report(run: Run) -> None:
    bench = _bench(run)
    protocol = protocol_named(bench.setup.protocol)
    measured = [record | {"run": None} for record in _records(run.catalog, run.job.id)]
    if not measured:
        raise ConflictError("This protocol needs the original files, and none could be read.")
    found = protocol.report(bench, measured)
    gaps = {
        "Queries left out because their originals can't be read": run.job.total - len(measured),
        "Pictures left out because the method hasn't indexed them": run.job.params["unindexed"],
    }
    found.notes += [f"{what}: {count:,}." for what, count in gaps.items() if count]
    outputs: dict[int, Any] = {_REPORT: found.model_dump()}
    if protocol.keeps_rankings:
        outputs[_CLASSES] = _members_of_classes(bench)
    with run.finishing() as db:
        rows = [
            {"job_id": run.job.id, "number": key, "data": data} for key, data in outputs.items()
        ]
        db.execute(insert(job_outputs), rows)
    _load.cache_clear()


def _alters(job: Job, setup: Setup) -> bool:
    return job.kind == Kind.IMPORT or (job.kind, job.params.get("method")) == (
        Kind.INDEX,
        setup.method,
    )


def _bench(run: Run) -> Bench:
    params = run.job.params
    planned = Log(**params["log"])
    with run.catalog.reading() as db:
        now = index_log.of_collection(db, planned.collection_id).get(planned.method)
    # Added pictures can be left out, but one that went would renumber the rest.
    if now is None or replace(now, length=planned.length) != planned:
        raise ConflictError("Pictures were removed or reindexed during the run. Start a new one.")
    return _load(run.catalog, planned, Setup(**params["setup"]), params["last_id"], run.job.id)


@lru_cache(maxsize=2)
def _load(catalog: Catalog, log: Log, setup: Setup, last_id: int, _job_id: int) -> Bench:
    return Bench.load(catalog, log, setup, last_id)


def _members_of_classes(bench: Bench) -> dict[str, list[int]]:
    members = defaultdict(list)
    for picture_id, number in zip(bench.ids.tolist(), bench.classes.tolist(), strict=True):
        if number != UNLABELLED:
            members[bench.class_names[number]].append(picture_id)
    return members


def _output(db: Connection, job_id: int, number: int) -> Any:
    own = (job_outputs.c.job_id == job_id, job_outputs.c.number == number)
    return db.scalar(select(job_outputs.c.data).where(*own))


def _records(catalog: Catalog, job_id: int) -> Iterator[Record]:
    own = select(job_outputs.c.number, job_outputs.c.data).where(job_outputs.c.job_id == job_id)
    after = _REPORT
    while True:
        with catalog.reading() as db:
            later = own.where(job_outputs.c.number > after).order_by(job_outputs.c.number)
            rows = db.execute(later.limit(_RECORDS_AT_ONCE)).all()
        if not rows:
            return
        after = rows[-1].number
        yield from (row.data for row in rows)
