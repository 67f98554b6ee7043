"""The `lookalike` command."""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from lookalike.engine import (
    CONVENTIONS,
    PROTOCOLS,
    TOP,
    Engine,
    Filters,
    Kind,
    Setup,
    Target,
    back_up,
    storage_fault,
)
from lookalike.engine import restore as restore_backup
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.methods import installed_methods
from lookalike.pictures import Selection
from lookalike.settings import Settings
from webapp import formatting, terminal
from webapp.answers import AttachmentAnswer, EvaluationAnswer, OriginalsAnswer, SearchAnswer
from webapp.credentials import Credentials
from webapp.terminal import say

_METHODS = installed_methods()
_FILE = click.Path(exists=True, dir_okay=False)
_collection = click.option("--collection", required=True, metavar="NAME")
_method = click.option(
    "--method",
    metavar="NAME",
    help=f"{', '.join(_METHODS.names)}, or your own. By default, the best.",
)
_rerank = click.option(
    "--rerank/--no-rerank", default=None, help="By neighbourhood. By default, only for contour."
)
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _method_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in _METHODS.options:
        command = click.option(f"--{option.name}", type=float, help=option.help)(command)
    return command


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (LookalikeError, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(terminal.printable(str(error))) from error
        except Exception as error:
            if fault := storage_fault(error):
                raise click.ClickException(fault) from error
            raise


def _settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            f"LOOKALIKE_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()
        )
        raise click.ClickException("\n".join(faults)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="lookalike")
def main() -> None:
    """Find pictures by example. Settings come from LOOKALIKE_* variables."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
@click.option("--pictures", type=click.Path(path_type=Path), help="Import this in the background.")
def serve(host: str, port: int, no_browser: bool, pictures: Path | None) -> None:
    """Serve the site."""
    from webapp import server  # noqa: PLC0415  (the other commands start quicker without Flask)

    engine, landing = Engine(_settings()), ""
    if pictures:
        job = engine.imports.from_path(pictures, engine.imports.collection_for(pictures))
        landing = f"/admin/jobs/{job.id}"
    server.serve(engine, host, port, say, browser=not no_browser, landing=landing)


@main.command()
@click.option("--ping", is_flag=True, help="Only ask whether this machine's worker is alive.")
def worker(ping: bool) -> None:
    """Run background jobs as a Celery worker."""
    from worker.celery_app import run_worker  # noqa: PLC0415  (likewise without Celery)

    if not ping:
        run_worker(_settings())
        return
    if not Engine(_settings()).runner.has_worker_on_this_machine():
        raise click.ClickException("No worker is running on this machine.")


@main.command()
@click.option("--reset", is_flag=True, help="Make a new one, and sign everybody out.")
def password(reset: bool) -> None:
    """Print the admin password."""
    credentials = Credentials(Engine(_settings()).settings)
    if reset:
        credentials.reset_password()
    click.echo(credentials.password)


@main.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@_collection
@click.option("--methods", metavar="A,B", help="By default, a new collection gets all but text.")
@click.option("--wang", is_flag=True, help="This is a re-encoded copy of the Wang data set.")
def import_(path: Path, collection: str, methods: str | None, wang: bool) -> None:
    """Import or rescan a folder, a zip or a tar, and wait."""
    engine = Engine(_settings())
    names = None if methods is None else methods.replace(",", " ").split()
    job = engine.imports.from_path(path, Target(collection, names, wang))
    terminal.wait_for(engine, job.id)
    terminal.show_import(engine, job.id)
    engine.jobs.wait(job.id)


@main.command()
@click.argument("picture", nargs=-1, type=click.Path(exists=True))
@click.option("--each", is_flag=True, help="Find the original of each picture, folder or zip.")
@click.option("--csv", "as_csv", is_flag=True, help="With --each, print CSV.")
@click.option("--collection", multiple=True, metavar="NAME", help="May repeat. By default, all.")
@click.option("--folder", help="Only this folder of each source, with its subfolders.")
@click.option("--taken-from", metavar="DATE", help="2008, 2008-10 or 2008-10-22.")
@click.option("--taken-to", metavar="DATE", help="Likewise. Both ends are included.")
@click.option("--camera", help="Only this camera: its name, or else a part of it.")
@click.option("--words", "q", help="Only pictures with these in their path, title or fields.")
@_method
@click.option("--top", default=TOP, show_default=True)
@click.option("--text", help="Search by these words.")
@click.option("--crop", metavar="L,T,R,B", help="Search by this part, in fractions of the picture.")
@click.option("--ignore", metavar="L,T,R,B", multiple=True, help="Ignore this part. May repeat.")
@_method_options
@_rerank
@_as_json
def search(
    picture: tuple[str, ...],
    each: bool,
    as_csv: bool,
    collection: tuple[str, ...],
    method: str | None,
    top: int,
    text: str | None,
    crop: str | None,
    ignore: tuple[str, ...],
    rerank: bool | None,
    as_json: bool,
    **options: Any,
) -> None:
    """List the pictures that are most like the given ones."""
    filters = {name: options.pop(name) for name in options.keys() & vars(Filters()).keys()}
    given = {name: value for name, value in options.items() if value is not None}
    if each:
        if text or crop or ignore or given or rerank or not picture:
            raise InvalidInputError(
                "--each takes whole pictures, folders and archives, and no more."
            )
        engine = Engine(_settings())
        job = engine.originals.find(picture, collection or None, method=method, **filters)
        _show_originals(engine, job.id, as_csv=as_csv, as_json=as_json)
        return
    if as_csv or any(Path(path).is_dir() for path in picture):
        raise InvalidInputError("A folder of queries, or --csv, needs --each.")
    selection = Selection.parse(crop, ignore)
    page = Engine(_settings()).search(
        collection or None,
        *picture,
        text=text,
        method=method,
        selection=selection,
        top=top,
        options=given,
        rerank=rerank,
        **filters,
    )
    for reason in page.not_searched.values():
        say(f"Not searched: {reason}", err=True)
    if page.advice:
        say(page.advice, err=True)
    if page.better_method:
        say(f"Try --method {page.better_method}.", err=True)
    if page.is_poor:
        say("Nothing here is much like the query.", err=True)
    if not page.coverage.is_complete:
        say(
            f"{page.coverage.indexed:,} of {page.coverage.total:,} pictures are indexed so far.",
            err=True,
        )
    if as_json:
        click.echo(json.dumps(SearchAnswer.of(page).model_dump(), indent=2))
    else:
        terminal.show_results(page)


def _show_originals(engine: Engine, job_id: int, *, as_csv: bool, as_json: bool) -> None:
    terminal.wait_for(engine, job_id)
    job, rows = engine.jobs.wait(job_id), engine.originals.rows(job_id)
    if as_json:
        click.echo(json.dumps(OriginalsAnswer.of(job, rows).model_dump(), indent=2))
    elif as_csv:
        click.echo(engine.originals.to_csv(rows), nl=False)
    else:
        terminal.show_originals(rows)


@main.command()
@click.argument("file", type=_FILE)
@_collection
@click.option("--preview", is_flag=True, help="Show what would be attached, and change nothing.")
@_as_json
def metadata(file: str, collection: str, preview: bool, as_json: bool) -> None:
    """Attach catalogue records: a CSV file whose first column names the picture."""
    attachment = Engine(_settings()).records.attach(collection, file, preview=preview)
    answer = AttachmentAnswer.of(attachment, applied=not preview)
    if as_json:
        click.echo(json.dumps(answer.model_dump(), indent=2))
    else:
        terminal.show_attachment(answer)
    if not answer.matched:
        raise click.ClickException("No row could be given to a picture.")


@main.command()
@_collection
@_method
@click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    help="By default standard, or judged with --qrels.",
)
@click.option("--qrels", type=_FILE, help="Judgements, as TREC qrels or CSV.")
@click.option(
    "--query-set", type=click.Path(exists=True, file_okay=False), help="The queries' files."
)
@click.option("--boxes", type=_FILE, help="CSV with a box for each query.")
@click.option("--convention", type=click.Choice(list(CONVENTIONS)), default=Setup.convention)
@click.option("--k", default=Setup.k, show_default=True, help="The k of P@k.")
@click.option("--seed", default=Setup.seed, show_default=True)
@click.option("--queries", type=int, help="Sample at most this many.")
@_rerank
@_as_json
def evaluate(collection: str, method: str | None, as_json: bool, **setup: Any) -> None:
    """Measure a method on a labelled collection."""
    engine = Engine(_settings())
    job = engine.evaluations.start(collection, method, **setup)
    terminal.wait_for(engine, job.id)
    job, report = engine.jobs.wait(job.id), engine.evaluations.report(job.id)
    if as_json:
        click.echo(json.dumps(EvaluationAnswer.of(job, report).model_dump(), indent=2))
    else:
        say(f"{job.title} on {collection}: run {job.id}")
        terminal.show_report(report)


@main.command()
@click.argument("run", nargs=-1, type=int, required=True)
@_as_json
def compare(run: tuple[int, ...], as_json: bool) -> None:
    """Set evaluations side by side, with a paired test of each difference."""
    compared = Engine(_settings()).evaluations.compare(*run)
    if as_json:
        click.echo(compared.model_dump_json(indent=2))
    else:
        terminal.show_report(compared)


@main.group()
def vectors() -> None:
    """Export a method's vectors, or import your own."""


@vectors.command("export")
@click.argument("file", type=click.Path(dir_okay=False))
@_collection
@click.option("--method", required=True, metavar="NAME")
def export_vectors(file: str, collection: str, method: str) -> None:
    """Write a .npz file with the arrays paths and vectors."""
    count = Engine(_settings()).own_methods.export_vectors(collection, method, file)
    say(f"Wrote {formatting.count(count, 'vector')} to {file}.")


@vectors.command("import")
@click.argument("file", type=_FILE)
@_collection
@click.option("--method", required=True, metavar="NEW")
def import_vectors(file: str, collection: str, method: str) -> None:
    """Make such a file a new method, with cosine distance."""
    engine = Engine(_settings())
    count, jobs = engine.own_methods.import_vectors(collection, method, file)
    for job in jobs:
        engine.jobs.wait(job.id)
    total = engine.collections.get(collection).content_count
    say(f"{method} has vectors for {count:,} of {formatting.count(total, 'different picture')}.")


@main.group()
def methods() -> None:
    """Add or remove methods of your own."""


@methods.command("add")
@click.argument("model", type=_FILE)
@click.argument("settings", type=_FILE)
@click.option("--collection", metavar="NAME", help="Also index this collection with it, and wait.")
def add_model(model: str, settings: str, collection: str | None) -> None:
    """Make an ONNX file a method."""
    engine = Engine(_settings())
    if collection:
        engine.collections.get(collection)
    method = engine.own_methods.add_model(model, settings)
    say(f"Added {method.name}, with {method.shape[0]:,} numbers a picture.")
    for job in engine.collections.add_method(collection, method.name) if collection else ():
        terminal.wait_for(engine, job.id)
        terminal.show_import(engine, job.id)
        engine.jobs.wait(job.id)


@methods.command("remove")
@click.argument("name")
def remove_method(name: str) -> None:
    """Delete imported vectors or an added model, from every collection."""
    Engine(_settings()).own_methods.remove(name)


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
def backup(folder: Path) -> None:
    """Copy the data into a new folder. The server may keep running."""
    manifest = back_up(_settings(), folder)
    say(f"Backed up {formatting.count(len(manifest.files), 'file')} to {folder}.")
    for path in manifest.damaged:
        say(f"The stored copy of {path} is damaged or missing.", err=True)
    if manifest.damaged:
        raise click.ClickException("This backup lacks those pictures, so keep your earlier ones.")


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
def restore(folder: Path) -> None:
    """Put a backup in place of the present data, which is kept aside."""
    aside = restore_backup(_settings(), folder)
    say(f"Restored {folder}. `lookalike check` compares it with your picture folders.")
    if aside:
        say(f"What it replaced is in {aside}. Delete that when you no longer need it.")


@main.command()
@click.option("--repair", is_flag=True, help="Also make again whatever can be, and wait.")
def check(repair: bool) -> None:
    """Compare the catalogue with its files and features."""
    engine, problems = Engine(_settings()), []
    for problem in engine.maintenance.check(repair=repair):
        problems.append(problem)
        say(f"{problem.collection}: {problem.message}{' Repaired.' if problem.repaired else ''}")
    if any(problem.repaired for problem in problems):
        for job in engine.jobs.running():
            if job.kind == Kind.INDEX:
                terminal.wait_for(engine, job.id)
        told = [problem for problem in problems if not problem.repaired]
        problems = list(engine.maintenance.check())
        for problem in problems:
            if not any(each.message.startswith(problem.message) for each in told):
                say(f"{problem.collection}, after the repair: {problem.message}")
    if problems:
        count = formatting.count(len(problems), "problem")
        advice = f"Found {count}. --repair mends those that Lookalike can."
        raise click.ClickException(f"Couldn't repair {count}." if repair else advice)
    say("The catalogue agrees with its files and features.")
