"""These commands import pictures and records."""

import json
from pathlib import Path

import click

from lookalike.engine import Target
from webapp import terminal
from webapp.answers.pictures import AttachmentAnswer
from webapp.commands import common


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@common.collection
@click.option("--methods", metavar="A,B", help="By default, a new collection gets all but text.")
@click.option("--wang", is_flag=True, help="This is a re-encoded copy of the Wang data set.")
def import_(path: Path, collection: str, methods: str | None, wang: bool) -> None:
    engine = common.engine()
    names = None if methods is None else methods.replace(",", " ").split()
    job = engine.imports.from_path(path, Target(collection, names, wang))
    terminal.wait_for(engine, job.id)
    terminal.show_import(engine, job.id)
    engine.jobs.wait(job.id)


@click.command()
@click.argument("file", type=common.FILE)
@common.collection
@common.encoding
@click.option("--preview", is_flag=True, help="Show what would be attached, and change nothing.")
@common.as_json
def metadata(
    file: str, collection: str, encoding: str | None, preview: bool, as_json: bool
) -> None:
    attachment = common.engine().records.attach(
        collection, file, encoding=encoding, preview=preview
    )
    answer = AttachmentAnswer.of(attachment, applied=not preview)
    if as_json:
        click.echo(json.dumps(answer.model_dump(), indent=2))
    else:
        terminal.show_attachment(answer)
    if not answer.matched:
        raise click.ClickException("No row could be given to a picture.")
