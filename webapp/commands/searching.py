"""This module has the `search` command."""

import gc
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lookalike.engine import TOP, Engine, Filters
from lookalike.errors import InvalidInputError
from lookalike.methods import installed_methods
from lookalike.pictures import Position, Selection
from webapp import terminal
from webapp.answers.jobs import OriginalsAnswer
from webapp.answers.searches import SearchAnswer
from webapp.commands import common
from webapp.terminal import say


def _method_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in installed_methods().options:
        command = click.option(f"--{option.name}", type=float, help=option.help)(command)
    return command


def _seconds(text: str) -> float:
    """Read a time in seconds, or as results print it."""
    if not re.fullmatch(r"\d{1,9}(:[0-5]\d){0,2}(\.\d*)?|\.\d+", text):
        raise ValueError("Give seconds, as in 83.5, or a time, as in 1:23.")
    return sum(float(part) * 60.0**at for at, part in enumerate(reversed(text.split(":"))))


@click.command()
@click.argument("picture", nargs=-1, type=click.Path(exists=True))
@click.option("--each", is_flag=True, help="Find the original of each picture, folder or zip.")
@click.option("--csv", "as_csv", is_flag=True, help="With --each, print CSV.")
@click.option("--collection", multiple=True, metavar="NAME", help="May repeat. By default, all.")
@click.option("--folder", help="Only this folder of each source, with its subfolders.")
@click.option("--taken-from", metavar="DATE", help="2008, 2008-10 or 2008-10-22.")
@click.option("--taken-to", metavar="DATE", help="Likewise. Both ends are included.")
@click.option("--camera", help="Only this camera: its name, or else a part of it.")
@click.option("--place", help="Only this town, region or country.")
@click.option("--rating", metavar="STARS", help="Only pictures with at least so many stars.")
@click.option("--kind", help="Only this kind of file: picture, video or document.")
@click.option("--tag", metavar="NAME", help="Only pictures with this tag.")
@click.option("--theme", metavar="ID", help="Only pictures of this theme.")
@click.option("--words", "q", help="Only pictures with these in their path, title or fields.")
@common.method
@click.option("--top", default=TOP, show_default=True)
@click.option("--text", help="Search by this description.")
@click.option("--avoid", metavar="THINGS", help="Things not to show, with commas between them.")
@click.option("--text-weight", type=float, help="How much --text counts beside a picture, 0 to 1.")
@click.option("--time", type=_seconds, metavar="TIME", help="Search by this frame: 83.5 or 1:23.")
@click.option("--page", "page_number", type=int, help="Search by this page of a document.")
@click.option("--crop", metavar="L,T,R,B", help="Search by this part, in fractions of the picture.")
@click.option("--ignore", metavar="L,T,R,B", multiple=True, help="Ignore this part. May repeat.")
@_method_options
@common.rerank
@common.as_json
def search(
    picture: tuple[str, ...],
    each: bool,
    as_csv: bool,
    collection: tuple[str, ...],
    method: str | None,
    top: int,
    text: str | None,
    avoid: str | None,
    text_weight: float | None,
    time: float | None,
    page_number: int | None,
    crop: str | None,
    ignore: tuple[str, ...],
    rerank: bool | None,
    as_json: bool,
    **options: Any,
) -> None:
    filters = {name: options.pop(name) for name in options.keys() & vars(Filters()).keys()}
    given = {name: value for name, value in options.items() if value is not None}
    if as_csv and as_json:
        raise InvalidInputError("Give either --csv or --json.")
    position = Position.of(time, page_number)
    if each:
        for_one_search = position, text, avoid, text_weight, crop, ignore, given, rerank
        if any(for_one_search) or top != TOP or not picture:
            raise InvalidInputError(
                "--each takes whole pictures, folders and archives, and gives one result for each."
            )
        engine = common.engine()
        job = engine.originals.find(picture, collection or None, method=method, **filters)
        _show_originals(engine, job.id, as_csv=as_csv, as_json=as_json)
        return
    if as_csv or any(Path(path).is_dir() for path in picture):
        raise InvalidInputError("A folder of queries, or --csv, needs --each.")
    if filters.get("q") and not (picture or text):
        raise InvalidInputError(
            "--words only filters the results. Give a picture too, or describe one with --text."
        )
    selection = Selection.parse(crop, ignore)
    (engine := common.engine()).searches.expect_only_one()
    gc.disable()  # One search loads many libraries, and leaves little garbage.
    click.get_current_context().call_on_close(gc.enable)
    page = engine.search(
        collection or None,
        *picture,
        text=text,
        avoid=avoid or (),
        text_weight=text_weight,
        method=method,
        selection=selection,
        top=top,
        options=given,
        rerank=rerank,
        time=time,
        page=page_number,
        **filters,
    )
    for name, reason in page.not_searched.items():
        say(reason if name in page.collections else f"Not searched: {reason}", err=True)
    if page.ranking_note:
        say(page.ranking_note, err=True)
    if page.advice:
        say(page.advice, err=True)
    if page.better_method:
        say(f"Try --method {page.better_method}.", err=True)
    if page.is_poor:
        verdict = "fits those words" if page.plan.by_words_alone else "is much like the query"
        say(f"Nothing here {verdict}.", err=True)
    elif page.is_only_in_examples:
        say("Nothing else here is close to it.", err=True)
    if not page.coverage.is_complete:
        state = "have a vector" if page.coverage.lacks_vectors else "are indexed so far"
        say(
            f"{page.coverage.indexed:,} of {page.coverage.total:,} pictures {state}.",
            err=True,
        )
    if as_json:
        click.echo(json.dumps(SearchAnswer.of(page).model_dump(), indent=2))
    else:
        terminal.show_results(page)


def _show_originals(engine: Engine, job_id: int, *, as_csv: bool, as_json: bool) -> None:
    terminal.wait_for(engine, job_id)
    job, rows = engine.jobs.wait(job_id), engine.originals.rows(job_id)
    if not job.total:
        say("There are no files there.", err=True)
    elif others := job.total - len(rows):
        say(f"Files that aren't pictures were left out: {others:,}.", err=True)
    if as_json:
        click.echo(json.dumps(OriginalsAnswer.of(job, rows).model_dump(), indent=2))
    elif as_csv:
        click.echo(engine.originals.to_csv(rows).removeprefix("\ufeff"), nl=False)
    else:
        terminal.show_originals(rows)
