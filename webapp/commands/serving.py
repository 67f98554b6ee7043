"""This command runs the site."""

from pathlib import Path

import click

from webapp import server
from webapp.commands import common
from webapp.terminal import say


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
@click.option("--pictures", type=click.Path(path_type=Path), help="Import this in the background.")
def serve(host: str, port: int, no_browser: bool, pictures: Path | None) -> None:
    engine, landing = common.engine(), ""
    if pictures:
        job = engine.imports.from_path(pictures, engine.imports.collection_for(pictures))
        landing = f"/admin/jobs/{job.id}"
    server.serve(engine, host, port, say, browser=not no_browser, landing=landing)
