"""These commands back up, restore and check the data, and print the password."""

from pathlib import Path

import click

from lookalike.engine import Kind, back_up
from lookalike.engine import restore as restore_backup
from webapp import formatting, terminal
from webapp.commands import common
from webapp.credentials import Credentials
from webapp.terminal import say


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def backup(folder: Path) -> None:
    manifest = back_up(common.settings(), folder)
    say(f"Backed up {formatting.count(len(manifest.files), 'file')} to {folder}.")
    for path in manifest.damaged:
        say(f"The stored copy of {path} is damaged or missing.", err=True)
    if manifest.damaged:
        raise click.ClickException("This backup lacks those pictures, so keep your earlier ones.")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def restore(folder: Path) -> None:
    aside = restore_backup(common.settings(), folder)
    say(f"Restored {folder}. `lookalike check` compares it with your picture folders.")
    if aside:
        say(f"What it replaced is in {aside}. Delete that when you no longer need it.")


@click.command()
@click.option(
    "--repair",
    is_flag=True,
    help="Also repair what can be repaired, and wait.",
)
def check(repair: bool) -> None:
    engine, problems = common.engine(), []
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
        advice = f"Found {count}. Run it with --repair to fix those that Lookalike can."
        raise click.ClickException(f"Couldn't repair {count}." if repair else advice)
    say("The catalogue agrees with its files and features.")


@click.command()
@click.option("--reset", is_flag=True, help="Make a new one, and sign everybody out.")
def password(reset: bool) -> None:
    credentials = Credentials(common.engine().settings)
    if reset:
        credentials.reset_password()
    click.echo(credentials.password)
