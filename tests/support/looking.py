"""Reading what a catalogue holds, and waiting for it to change."""

import time

from lookalike.derived import features, thumbnails
from lookalike.indexes import EncodedQuery
from lookalike.methods.features import index_of
from lookalike.retrieval.query import Example, Query

QUICK = ["roi", "global", "legendre"]


def until(condition, seconds=90):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)
    return result


def entries(engine, name="c"):
    return {entry.path: entry for entry in engine.pictures.browse(name, 10**6)}


def job(engine, job_id):
    return engine.jobs.get(job_id)


def skipped(engine, job):
    return {each.path: each.detail for each in engine.jobs.files(job.id)}


def paths(page):
    return [result.picture.path for result in page.results]


def like(engine, path, method="roi", name="c", top=20, **options):
    query = Query((Example.of_picture(entries(engine, name)[path]),), options=options)
    return engine.searches.start(query, name, method=method, top=top)


def stored_files(engine):
    root = engine.settings.data_dir
    folders = ("originals", "thumbnails", "queries", "incoming", "indexes")
    return {path for folder in folders for path in (root / folder).rglob("*") if path.is_file()}


def snapshot(engine, name="c"):
    """All that an import decides, free of the ids that depend on its order."""
    found = entries(engine, name)
    with engine.backend.reading() as db:
        catalogue = {
            path: (
                entry.label,
                [features.of_contents(db, method, [entry.hash]) for method in engine.methods],
                thumbnails.stored(engine.backend, entry.hash),
            )
            for path, entry in found.items()
        }
    pages = [like(engine, path, method, name, 1000) for path in list(found)[:2] for method in QUICK]
    return catalogue, [
        [(each.picture.path, each.distance) for each in page.results] for page in pages
    ]


def scanned(features, method, examples):
    """The distance that the method's own index gives each of `features`."""
    hits = index_of(method, features).search(EncodedQuery(examples), len(features))
    return hits.distances[hits.ids.argsort()]
