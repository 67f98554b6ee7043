"""This command lists a collection's doubtful labels and its outliers."""

import json

import click

from webapp import formatting, terminal
from webapp.commands import common
from webapp.terminal import say


@click.command()
@common.collection
@common.method
@common.as_json
def audit(collection: str, method: str | None, as_json: bool) -> None:
    engine = common.engine()
    job = engine.audit.start(collection, method)
    terminal.wait_for(engine, job.id)
    job = engine.jobs.wait(job.id)
    if not (found := engine.audit.findings(collection)):
        raise click.ClickException("The audit was discarded as it ended. Run it again.")
    mislabelled = [
        {"path": each.picture.path, "label": each.picture.label, "suggested": each.suggested}
        for each in found.mislabelled
    ]
    if left_out := job.tally.get("not compared"):
        say(f"{found.method} couldn't compare {formatting.count(left_out, 'picture')}.", err=True)
    if as_json:
        outliers = [{"path": each.picture.path} for each in found.outliers]
        click.echo(json.dumps({"mislabelled": mislabelled, "outliers": outliers}))
        return
    say(f"{formatting.count(len(mislabelled), 'doubtful label')}, by {found.method}.")
    if mislabelled:
        terminal.show_table(["Path", "Label", "Likely"], ([*row.values()] for row in mislabelled))
    click.echo()
    say(f"{formatting.count(len(found.outliers), 'picture is', 'pictures are')} like no other.")
    if found.outliers:
        rows = ((each.picture.path, each.distance) for each in found.outliers)
        terminal.show_table(["Path", "Distance"], rows)
