"""These commands import pictures and records."""

import json
from contextlib import suppress
from pathlib import Path

import click

from lookalike.engine import Target
from lookalike.errors import NotFoundError
from webapp import terminal
from webapp.answers.pictures import AttachmentAnswer
from webapp.commands import common


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@common.collection
@click.option(
    "--methods", metavar="A,B", help="By default, a new collection gets all but text and ocr."
)
@click.option("--wang", is_flag=True, help="This is a re-encoded copy of the Wang data set.")
@click.option(
    "--consent",
    is_flag=True,
    help="Let a collection that was public before the upgrade take in videos and documents.",
)
def import_(path: Path, collection: str, methods: str | None, wang: bool, consent: bool) -> None:
    engine = common.engine()
    rescans = []
    if consent:
        with suppress(NotFoundError):  # A new collection needs none.
            rescans = engine.collections.consent(collection)
    for rescan in rescans:
        with suppress(NotFoundError):  # A later job may have taken its place.
            terminal.wait_for(engine, rescan.id)
            terminal.show_import(engine, rescan.id)
    names = None if methods is None else methods.replace(",", " ").split()
    job = engine.imports.from_path(path, Target(collection, names, wang))
    terminal.wait_for(engine, job.id)
    terminal.show_import(engine, job.id)
    if engine.collections.get(collection).awaits_consent:
        terminal.say(
            "This public collection leaves out videos and documents, since visitors would see "
            "their frames and pages. To take them in, import with --consent."
        )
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
        raise click.ClickException("No row matches a picture.")
