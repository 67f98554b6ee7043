"""This command runs a Celery worker."""

import click

from webapp.commands import common
from worker.celery_app import run_worker


@click.command()
@click.option("--ping", is_flag=True, help="Only ask whether this machine's worker is alive.")
def worker(ping: bool) -> None:

    if not ping:
        run_worker(common.settings())
        return
    if not common.engine().runner.has_worker_on_this_machine():
        raise click.ClickException("No worker is running on this machine.")
