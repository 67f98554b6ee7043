"""This module has the options and the set-up that several commands share."""

import click
from pydantic import ValidationError

from lookalike.engine import Engine
from lookalike.methods import installed_methods
from lookalike.settings import Settings

FILE = click.Path(exists=True, dir_okay=False)
collection = click.option("--collection", required=True, metavar="NAME")
method = click.option(
    "--method",
    metavar="NAME",
    help=f"{', '.join(installed_methods().names)}, or your own. By default, the best.",
)
rerank = click.option(
    "--rerank/--no-rerank",
    default=None,
    help="Re-rank the results by their neighbours. By default, only contour does.",
)
encoding = click.option(
    "--encoding",
    metavar="E",
    help="The encoding of a file that isn't Unicode, such as cp1252.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            f"LOOKALIKE_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()
        )
        raise click.ClickException("\n".join(faults)) from error


def engine() -> Engine:
    return Engine(settings())
