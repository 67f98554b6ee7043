"""An import's later steps: read batches of files, then start the slow methods."""

from lookalike.catalog import collections, index_log
from lookalike.importing.found import Outcome, Verdict
from lookalike.importing.reading import read_batch
from lookalike.importing.saving import save
from lookalike.jobs import indexing, report
from lookalike.jobs.run import Run
from lookalike.search import segments


def read(run: Run) -> None:
    catalog = run.catalog
    with catalog.reading() as db:
        source = collections.source(db, run.job.params["source"])
        logs = index_log.of_collection(db, source.collection_id)
    quick = [method for method in catalog.methods if method.name in logs and method.cost is None]
    readings, skipped = read_batch(catalog, source, quick, run.items)
    with run.finishing() as db:
        report.record(catalog, db, run.job.id, save(catalog, db, source, readings) + skipped)


def give_up(run: Run) -> None:
    verdicts = [Verdict(path, Outcome.SKIPPED, "It crashed the decoder.") for path, _ in run.items]
    with run.finishing() as db:
        report.record(run.catalog, db, run.job.id, verdicts)


def close(run: Run) -> None:
    segments.write_missing(run.catalog, run.job.collection_id)
    with run.finishing() as db:
        indexing.catch_up(run.catalog, db, run.job.collection_id)
