"""These functions follow jobs, and show their results, in a terminal."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import click
from tabulate import tabulate
from tqdm import tqdm

from lookalike.engine import (
    ENCODINGS,
    Cell,
    Collection,
    Comparison,
    Engine,
    Entry,
    Group,
    Job,
    Kind,
    Outcome,
    Page,
    Report,
    Row,
    State,
    show,
    sides_of,
)
from webapp import formatting
from webapp.answers.pictures import AttachmentAnswer
from worker import running_jobs

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_EXAMINATIONS = 3
_SKIPPED_SHOWN = 50


def printable(text: str) -> str:
    """Make a text safe to print, so that a file's name can't send commands to the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def wait_for(engine: Engine, job_id: int) -> None:
    """Run jobs in other processes, with progress, until this one and its followers have ended."""
    with running_jobs(engine):
        while awaited := engine.jobs.awaited(job_id):
            _follow(engine, job_id, awaited[0])


def show_import(engine: Engine, job_id: int) -> None:
    jobs = engine.jobs.with_followers(job_id)
    for outcome, verb in ((Outcome.SKIPPED, "Skipped"), (Outcome.PARTIAL, "Read only a part of")):
        files = [f for job in jobs for f in engine.jobs.files(job.id, outcome, _SKIPPED_SHOWN + 1)]
        for file in files[:_SKIPPED_SHOWN]:
            say(f"{verb} {file.path}: {file.detail}")
        if files[_SKIPPED_SHOWN:]:
            say(f"The admin page lists the other {outcome} files.")
    # A method runs again whenever some more videos are ready for it.
    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for job in jobs:
        if job.state == State.DONE and job.kind != Kind.OVERVIEW:
            if "groups" in job.tally:  # Each run counts all the collection's groups again.
                tallies.pop((job.title, job.note), None)
            # Any job may describe a picture, so what is indexed is counted by method, below.
            rest = {name: count for name, count in job.tally.items() if name != "described"}
            if rest or job.note or not (job.kind == Kind.INDEX and job.requires):
                tallies[job.title, job.note].update(rest)
    for (title, note), tally in tallies.items():
        say(f"{title}: {formatting.tally(tally) or 'nothing to do'}. {note}".strip())
    for job in jobs:
        if job.awaits_drive:
            say(f"{job.title}: {job.note}")
    for collection in engine.collections.all():
        if collection.id == jobs[0].collection_id and collection.picture_count:
            _show_coverage(engine, collection)


def _show_coverage(engine: Engine, collection: Collection) -> None:
    every = engine.collections.coverage(collection.name)
    methods = {each.method.name: each for each in every if each.method is not engine.methods.auto}
    if complete := [name for name, each in methods.items() if each.is_complete]:
        pictures = formatting.count(collection.picture_count, "picture")
        say(f"{collection.name} has {pictures}, fully indexed with {', '.join(complete)}.")
    for name, each in methods.items():
        if not each.is_complete:
            say(f"{name} has indexed {each.indexed:,} of {each.total:,} so far.")


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    cells = [[printable(show(cell)) for cell in row] for row in rows]
    click.echo(tabulate(cells, columns, disable_numparse=True))


def show_results(page: Page) -> None:
    columns = ["Rank", "Distance", "Label", "Path", "Collection"]
    rows: list[Sequence[Cell]] = [
        (each.rank, each.distance, each.picture.label, each.picture.path, each.picture.collection)
        for each in page.results
    ]
    width = len(columns) - bool(page.search.scope.only_collection_id)
    columns, rows = columns[:width], [row[:width] for row in rows]
    if page.has_copy is False:
        say("No copy of this picture is here.")
    if page.plan.confirming:
        columns.append("Match")
        rows = [(*row, each.tier) for row, each in zip(rows, page.results, strict=True)]
    if any(each.position for each in page.results):
        columns += ["At", "Also at"]
        rows = [
            (*row, str(r.position or ""), ", ".join(str(h.position) for h in r.hits))
            for row, r in zip(rows, page.results, strict=True)
        ]
    if any(each.region for each in page.results):
        columns.append("Region")
        boxes = (",".join(f"{side:.3f}" for side in sides_of(r.region) or ()) for r in page.results)
        rows = [(*row, box) for row, box in zip(rows, boxes, strict=True)]
    show_table(columns, rows)


def show_originals(rows: Iterable[Row]) -> None:
    cells = [
        (
            row.query,
            row.verdict,
            f"{row.picture.collection}: {row.picture.path}{_place_of(row)}" if row.picture else "",
            row.note,
            ", ".join(each.path for each in row.copies),
        )
        for row in rows
    ]
    show_table(["Query", "Match", "Picture", "Note", "Copies"], cells)


def _place_of(row: Row) -> str:
    return f" {'on' if row.page else 'at'} {row.position}" if row.position else ""


def show_plan(groups: Sequence[Group]) -> None:
    for number, group in enumerate(groups, 1):
        state = ", accepted" if group.is_accepted else ""
        click.secho(f"Group {number} frees {formatting.size(group.freed)}{state}", bold=True)
        for kept in group.kept:
            say(f"  keep   {_with_extent(kept.picture)}  {kept.reason}")
        for spare in group.spares:
            say(f"  spare  {_with_extent(spare.picture)}")
    spares = [spare for group in groups for spare in group.spares]
    say(
        f"{formatting.count(len(groups), 'group')} with {formatting.count(len(spares), 'spare')}, "
        f"{sum(spare.is_accepted for spare in spares):,} accepted. "
        f"The whole plan frees {formatting.size(sum(spare.freed for spare in spares))}."
    )


def _with_extent(entry: Entry) -> str:
    extent = formatting.extent(entry)
    return f"{entry.full_path} ({extent})" if extent else entry.full_path


def show_attachment(answer: AttachmentAnswer) -> None:
    rows = ([each.path, *each.fields.values()] for each in answer.first_matches)
    show_table([printable(each) for each in (answer.file_column, *answer.columns)], rows)
    if answer.affected_cells:
        title = ENCODINGS.get(answer.encoding, answer.encoding)
        click.echo(f"\nThe file isn't Unicode. As {title}, it has:")
        cells = ([str(each.line), each.column, each.text] for each in answer.affected_cells)
        show_table(["Line", "Column", "Text"], cells)
        if answer.encoding_is_guess:
            say(f"That is a guess. If it is right, attach with --encoding {answer.encoding}.")
    for note in answer.notes:
        say(note)
    for each in answer.misses:
        say(f"Line {each.line} ({each.name}) is left out. {each.reason}")
    verb = "Attached" if answer.applied else "Would attach"
    say(f"{verb} {formatting.count(answer.matched, 'record')}. Left out: {len(answer.misses):,}.")


def show_report(found: Report | Comparison) -> None:
    for table in found.every_table:
        click.secho(f"\n{table.title}", bold=True)
        say(table.note)
        show_table(table.columns, table.rows)
    click.echo()
    figures = found.figures if isinstance(found, Report) else []
    for line in [f"{each.name}: {each.formula}" for each in figures] + found.notes:
        say(line)


def _follow(engine: Engine, root_id: int, job: Job) -> None:
    told: set[str] = set()
    examine_at = time.monotonic() + _SECONDS_BETWEEN_EXAMINATIONS
    with tqdm(desc=printable(job.title), unit="", disable=None, leave=False) as bar:
        while job.is_running:
            time.sleep(_POLL_SECONDS)
            if not (same := [each for each in engine.jobs.awaited(root_id) if each.id == job.id]):
                return
            job = same[0]
            bar.total = job.total or None
            bar.set_postfix_str(printable(job.note), refresh=False)
            bar.update(job.done - bar.n)
            if time.monotonic() > examine_at:
                examine_at = time.monotonic() + _SECONDS_BETWEEN_EXAMINATIONS
                waiting = [job.note] if job.is_held_up else []
                for problem in {*engine.jobs.health().problems, *waiting} - told:
                    told.add(problem)
                    tqdm.write(printable(problem), sys.stderr)
