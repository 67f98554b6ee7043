"""This command plans what to do with duplicates, moves the spares away, and puts them back."""

import shlex
from pathlib import Path

import click

from lookalike.engine import Engine, Moved
from lookalike.errors import InvalidInputError
from webapp import formatting, terminal
from webapp.commands import common
from webapp.terminal import say

_FOLDER = click.Path(path_type=Path)


@click.command()
@click.option("--collection", metavar="NAME")
@click.option("--prefer", metavar="FOLDER", help="Keep the files in this folder, from now on.")
@click.option("--accept", is_flag=True, help="Accept the whole plan.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the plan as CSV.")
@click.option("--move-to", type=_FOLDER, metavar="FOLDER", help="Move the accepted spares here.")
@click.option("--undo", type=_FOLDER, metavar="FOLDER", help="Put the spares in this folder back.")
def duplicates(
    collection: str | None,
    prefer: str | None,
    accept: bool,
    as_csv: bool,
    move_to: Path | None,
    undo: Path | None,
) -> None:
    plans = prefer is not None or accept or as_csv
    if undo:
        if collection or move_to or plans:
            raise InvalidInputError("--undo takes no other option.")
        _report(common.engine().duplicates.undo_move(undo), "Put back")
    elif collection is None:
        raise InvalidInputError("Give --collection, or --undo.")
    elif move_to:
        if plans:
            raise InvalidInputError("Make and accept the plan first, and then use --move-to.")
        _move(common.engine(), collection, move_to)
    else:
        _plan(common.engine(), collection, prefer, accept=accept, as_csv=as_csv)


def _plan(
    engine: Engine, collection: str, prefer: str | None, *, accept: bool, as_csv: bool
) -> None:
    if prefer is not None:
        engine.duplicates.prefer_folder(collection, prefer)
    job = engine.duplicates.find(collection)
    terminal.wait_for(engine, job.id)
    engine.jobs.wait(job.id)
    if accept:
        engine.duplicates.accept(collection)
    if as_csv:
        click.echo(engine.duplicates.plan_csv(collection).removeprefix("\ufeff"), nl=False)
    else:
        terminal.show_plan(engine.duplicates.groups(collection, limit=None))


def _move(engine: Engine, collection: str, folder: Path) -> None:
    moved = engine.duplicates.move_spares(collection, folder)
    if moved.uploads:
        uploads = formatting.count(moved.uploads, "spare is an upload", "spares are uploads")
        say(f"{uploads} or from an archive. Remove those in Lookalike instead.")
    if moved.paths:
        say(f"To put the spares back: lookalike duplicates --undo {shlex.quote(str(folder))}")
    elif not (moved.left or moved.uploads):
        say("No accepted spare is waiting. Accept groups on the Duplicates page, or with --accept.")
    _report(moved, "Moved")


def _report(moved: Moved, verb: str) -> None:
    for path, reason in moved.left:
        say(f"Left {path}: {reason}", err=True)
    say(f"{verb} {formatting.count(len(moved.paths), 'file')} ({formatting.size(moved.size)}).")
    if moved.left:
        left = formatting.count(len(moved.left), "file was", "files were")
        raise click.ClickException(f"{left} left.")
