"""These commands measure methods, and compare them."""

import json
from typing import Any

import click

from lookalike.engine import CONVENTIONS, PROTOCOLS, Setup
from webapp import terminal
from webapp.answers.jobs import EvaluationAnswer
from webapp.commands import common
from webapp.terminal import say


@click.command()
@common.collection
@common.method
@click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    help="By default standard, or judged with --qrels.",
)
@click.option("--qrels", type=common.FILE, help="Judgements, as TREC qrels or CSV.")
@click.option(
    "--query-set", type=click.Path(exists=True, file_okay=False), help="The queries' files."
)
@click.option(
    "--boxes",
    type=common.FILE,
    help="CSV with a box for each query, or with each object's class and box.",
)
@common.encoding
@click.option("--convention", type=click.Choice(list(CONVENTIONS)), default=Setup.convention)
@click.option("--k", default=Setup.k, show_default=True, help="The k of P@k.")
@click.option("--seed", default=Setup.seed, show_default=True)
@click.option("--queries", type=int, help="Sample at most this many.")
@common.rerank
@common.as_json
def evaluate(collection: str, method: str | None, as_json: bool, **setup: Any) -> None:
    engine = common.engine()
    job = engine.evaluations.start(collection, method, **setup)
    terminal.wait_for(engine, job.id)
    job, report = engine.jobs.wait(job.id), engine.evaluations.report(job.id)
    if as_json:
        click.echo(json.dumps(EvaluationAnswer.of(job, report).model_dump(), indent=2))
    else:
        say(f"{job.title} on {collection}: run {job.id}")
        terminal.show_report(report)


@click.command()
@click.argument("run", nargs=-1, type=int, required=True)
@common.as_json
def compare(run: tuple[int, ...], as_json: bool) -> None:
    compared = common.engine().evaluations.compare(*run)
    if as_json:
        click.echo(compared.model_dump_json(indent=2))
    else:
        terminal.show_report(compared)
