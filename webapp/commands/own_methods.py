"""These commands add, export and remove the owner's vectors and models."""

import click

from webapp import formatting, terminal
from webapp.commands import common
from webapp.terminal import say


@click.group()
def vectors() -> None:
    pass


@vectors.command("export")
@click.argument("file", type=click.Path(dir_okay=False))
@common.collection
@click.option("--method", required=True, metavar="NAME")
def export_vectors(file: str, collection: str, method: str) -> None:
    """Write a .npz file with the arrays paths and vectors."""
    count = common.engine().own_methods.export_vectors(collection, method, file)
    say(f"Wrote {formatting.count(count, 'vector')} to {file}.")


@vectors.command("import")
@click.argument("file", type=common.FILE)
@common.collection
@click.option("--method", required=True, metavar="NAME")
def import_vectors(file: str, collection: str, method: str) -> None:
    """Make such a file a method with cosine distance, or add it to the one of that name."""
    engine = common.engine()
    before = _count_vectors(collection, method)
    named, jobs = engine.own_methods.import_vectors(collection, method, file)
    for job in jobs:
        engine.jobs.wait(job.id)
    total = engine.collections.get(collection).content_count
    count = _count_vectors(collection, method)
    say(f"{method} has vectors for {count:,} of {formatting.count(total, 'different picture')}.")
    if (kept := named - (count - before)) > 0:
        say(f"Of those in the file, {kept:,} had the same vector already.")


def _count_vectors(collection: str, method: str) -> int:
    coverages = common.engine().collections.coverage(collection)
    return next((each.indexed for each in coverages if each.method.name == method), 0)


@click.group()
def methods() -> None:
    pass


@methods.command("add")
@click.argument("model", type=common.FILE)
@click.argument("settings", type=common.FILE)
@click.option("--collection", metavar="NAME", help="Also index this collection with it, and wait.")
def add_model(model: str, settings: str, collection: str | None) -> None:
    """Make an ONNX file a method."""
    engine = common.engine()
    if collection:
        engine.collections.get(collection)
    method = engine.own_methods.add_model(model, settings)
    say(f"Added {method.name}, with {method.shape[0]:,} numbers a picture.")
    for job in engine.collections.add_method(collection, method.name) if collection else ():
        terminal.wait_for(engine, job.id)
        terminal.show_import(engine, job.id)
        engine.jobs.wait(job.id)


@methods.command("remove")
@click.argument("name")
def remove_method(name: str) -> None:
    """Delete imported vectors or an added model, from every collection."""
    common.engine().own_methods.remove(name)
