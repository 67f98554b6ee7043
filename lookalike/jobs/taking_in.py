"""An import's later steps: read batches of files, then start the slow methods."""

from lookalike.catalog import index_log, removals, sources
from lookalike.catalog.sources import Source, SourceKind
from lookalike.importing.found import Found, Outcome, Queued, Verdict
from lookalike.importing.reading import Reading, read_batch
from lookalike.importing.saving import save
from lookalike.jobs import history, indexing, queue, report, uploading
from lookalike.jobs.run import Run
from lookalike.search import segments


def read(run: Run) -> None:
    catalog, files = run.catalog, [Queued(*item) for item in run.items]
    with catalog.reading() as db:
        source = sources.get(db, run.job.params["source"])
        logs = index_log.of_collection(db, source.collection_id)
    quick = [method for method in catalog.methods if method.name in logs and method.cost is None]
    if run.is_last_try:
        readings, skipped = _decode_only(run, source, files)
    else:
        readings, skipped = read_batch(catalog, source, quick, files)
    with run.finishing() as db:
        source = sources.get(db, source.id)
        report.record(catalog, db, run.job.id, save(catalog, db, source, readings) + skipped)


def _decode_only(
    run: Run, source: Source, files: list[Queued]
) -> tuple[list[Reading], list[Verdict]]:
    """If a method caused the crashes, this gets the picture in; each method then tries it alone."""
    run.blame("It crashed the decoder.")
    try:
        decoded = read_batch(run.catalog, source, [], files)
    except MemoryError:
        run.blame("There is not enough memory to decode it.")
        raise
    run.blame(None)
    return decoded


def give_up(run: Run) -> None:
    if not (reason := run.batch.payload.get("blame")):
        run.fail_for_crashing()
    verdicts = [Verdict(path, Outcome.SKIPPED, reason) for path, *_ in run.items]
    with run.finishing() as db:
        report.record(run.catalog, db, run.job.id, verdicts)


def close(run: Run) -> None:
    uploading.wait_for_the_rest(run)
    if _read_needed_spares(run):
        return
    segments.write_missing(run.catalog, run.job.collection_id)
    with run.finishing() as db:
        indexing.catch_up(run.catalog, db, run.job.collection_id)
        history.prune(db, run.job.collection_id)


def _read_needed_spares(run: Run) -> bool:
    """Only now is it known whether a removed spare's kept copy has moved, or has gone."""
    with run.writing() as db:
        source = sources.get(db, run.job.params["source"])
        needed = removals.needed_spares(db, source) if source.can_rescan else []
        for spare in needed:
            removals.forget(run.catalog, db, spare)
        if source.kind != SourceKind.FOLDER:
            return False
        paths = report.withdraw(db, run.job.id, Outcome.SKIPPED, [each.path for each in needed])
        if paths:
            report.settle(db, run.job.id, -len(paths))
            report.enlist(run.catalog, db, run.job.id, list(map(Found, paths)))
            queue.reopen(db, run.job.id, run.batch.step)
    return bool(paths)
