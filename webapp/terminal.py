"""Following jobs, and showing their results, in a terminal."""

import sys
import time
from collections.abc import Iterable, Sequence

import click
from tabulate import tabulate
from tqdm import tqdm

from lookalike.catalog import Catalog
from lookalike.evaluation.exports import show, tables_of
from lookalike.evaluation.report import Cell, Report
from lookalike.importing.found import Outcome
from lookalike.jobs import health, records, report
from lookalike.jobs.records import Job, State
from webapp import formatting
from worker import running_jobs

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_EXAMINATIONS = 3
_SKIPPED_SHOWN = 50


def printable(text: str) -> str:
    """A file's name must not be able to send commands to the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def wait_for(catalog: Catalog, job_id: int) -> list[Job]:
    """Show progress until the job, and any that it sets off, have ended."""
    with running_jobs(catalog):
        while running := [job for job in _family(catalog, job_id) if job.is_running]:
            _follow(catalog, job_id, running[0])
    return _family(catalog, job_id)


def fail_unless_done(jobs: Iterable[Job]) -> None:
    if faults := [
        f"{job.title} {job.state}. {job.note}" for job in jobs if job.state != State.DONE
    ]:
        raise click.ClickException(printable(" ".join(faults)))


def show_import(catalog: Catalog, jobs: Sequence[Job]) -> None:
    with catalog.reading() as db:
        skipped = report.verdicts(db, jobs[0].id, Outcome.SKIPPED, _SKIPPED_SHOWN + 1)
    for verdict in skipped[:_SKIPPED_SHOWN]:
        say(f"Skipped {verdict.path}: {verdict.detail}")
    if skipped[_SKIPPED_SHOWN:]:
        say("The admin page lists the other skipped files.")
    for job in jobs:
        if job.state == State.DONE:
            say(f"{job.title}: {formatting.tally(job.tally) or 'nothing to do'}.")


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    cells = [[printable(show(cell)) for cell in row] for row in rows]
    click.echo(tabulate(cells, columns, disable_numparse=True))


def show_report(found: Report) -> None:
    for table in tables_of(found):
        click.secho(f"\n{table.title}", bold=True)
        say(table.note)
        show_table(table.columns, table.rows)
    click.echo()
    for line in [f"{each.name}: {each.formula}" for each in found.figures] + found.notes:
        say(line)


def _family(catalog: Catalog, job_id: int) -> list[Job]:
    with catalog.reading() as db:
        return records.with_followers(db, job_id)


def _follow(catalog: Catalog, root_id: int, job: Job) -> None:
    told: set[str] = set()
    examine_at = time.monotonic() + _SECONDS_BETWEEN_EXAMINATIONS
    with tqdm(desc=printable(job.title), unit="", disable=None, leave=False) as bar:
        while job.is_running:
            time.sleep(_POLL_SECONDS)
            if not (same := [each for each in _family(catalog, root_id) if each.id == job.id]):
                return
            job = same[0]
            bar.total = job.total or None
            bar.set_postfix_str(printable(job.note), refresh=False)
            bar.update(job.done - bar.n)
            if time.monotonic() > examine_at:
                examine_at = time.monotonic() + _SECONDS_BETWEEN_EXAMINATIONS
                waiting = [job.note] if job.is_held_up else []
                for problem in {*health.examine(catalog).problems, *waiting} - told:
                    told.add(problem)
                    tqdm.write(printable(problem), sys.stderr)
