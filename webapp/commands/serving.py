"""Running the site and its workers."""

from pathlib import Path

import click

from webapp.commands import common
from webapp.credentials import Credentials
from webapp.terminal import say


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
@click.option("--pictures", type=click.Path(path_type=Path), help="Import this in the background.")
def serve(host: str, port: int, no_browser: bool, pictures: Path | None) -> None:
    from webapp import server  # noqa: PLC0415  (the other commands start quicker without Flask)

    engine, landing = common.engine(), ""
    if pictures:
        job = engine.imports.from_path(pictures, engine.imports.collection_for(pictures))
        landing = f"/admin/jobs/{job.id}"
    server.serve(engine, host, port, say, browser=not no_browser, landing=landing)


@click.command()
@click.option("--ping", is_flag=True, help="Only ask whether this machine's worker is alive.")
def worker(ping: bool) -> None:
    from worker.celery_app import run_worker  # noqa: PLC0415  (likewise without Celery)

    if not ping:
        run_worker(common.settings())
        return
    if not common.engine().runner.has_worker_on_this_machine():
        raise click.ClickException("No worker is running on this machine.")


@click.command()
@click.option("--reset", is_flag=True, help="Make a new one, and sign everybody out.")
def password(reset: bool) -> None:
    credentials = Credentials(common.engine().settings)
    if reset:
        credentials.reset_password()
    click.echo(credentials.password)
