"""An `auto` request at 100,000 pictures, against 1,000."""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, server, table
from benchmarks.originals import METHODS
from lookalike.arrays import Array
from lookalike.derived import features, index_files
from lookalike.engine import Engine
from lookalike.evaluation.edits import edited
from lookalike.library import collections, index_log, items, membership, sources
from lookalike.library.membership import Placement
from lookalike.library.tables import contents
from lookalike.storage.database import insert_new
from lookalike.storage.files import content_hash

_SIZE = 100_000
_AT_ONCE = 3000


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, random = workshop.engine("originals"), np.random.default_rng(0)
    engine.import_path(workshop.data / "wang", "wang", METHODS)
    if "grown" not in {each.name for each in engine.collections.all()}:
        _grow(engine, random)
    files = workshop.wang_files()[::25]
    queries = [(file.name, edited("A quarter", Image.open(file), random)) for file in files]
    with server(engine) as (client, _):
        firsts = []

        def search(collection: str, query: tuple[str, bytes]) -> None:
            upload = {"image": query[1] + os.urandom(8)}
            answer = client.post(f"/api/v1/collections/{collection}/searches", files=upload).json()
            if collection == "grown":
                firsts.append(answer["results"][0]["path"].endswith(f"/{query[0]}"))

        small, large = medians(queries, partial(search, "wang"), partial(search, "grown"))
    columns = ["At 1,000, ms", "At 100,000, ms", "Ratio", "Source first at 100,000"]
    yield "growth", table(columns, [[small, large, large / small, float(np.mean(firsts))]])


def _grow(engine: Engine, random: np.random.Generator) -> None:
    backend, (neural, keypoints) = engine.backend, (engine.methods[name] for name in METHODS)
    index = synthetic.index_of(engine, "wang", keypoints.name)
    points = np.concatenate(list(index.features(index.contents().ids)))
    vectors = synthetic.vectors_of(synthetic.index_of(engine, "wang", neural.name))
    wang = engine.pictures.browse("wang", _SIZE)
    with backend.writing() as db:
        collection = collections.ensure(db, "grown")
        for method in (neural, keypoints):
            index_log.ensure(db, collection.id, method)
        source = sources.ensure(db, collection.id, sources.SourceKind.UPLOADS, "", "Synthetic")
        membership.add(db, source, [Placement(e.path, "", e.hash, e.size, 0, False) for e in wang])
    for start in range(len(wang), _SIZE, _AT_ONCE):
        numbers = range(start, start + _AT_ONCE)
        placements = [
            Placement(f"{n}.jpg", "", content_hash(b"%d" % n), 1, 0, False) for n in numbers
        ]
        made = zip(
            placements,
            synthetic.perturbed(vectors, _AT_ONCE, random),
            _shuffled(points, random),
            strict=True,
        )
        stored = {
            each.hash: {neural.key: vector.tobytes(), keypoints.key: rows.tobytes()}
            for each, vector, rows in made
        }
        with backend.writing() as db:
            insert_new(db, contents, [{"hash": hash, **synthetic.CONTENT} for hash in stored])
            items.save(db, list(map(items.whole, stored)))
            features.save(db, stored)
            membership.add(db, source, placements)
    index_files.write_missing(backend, collection.id)


def _shuffled(points: Array, random: np.random.Generator) -> Array:
    """Real points keep the words' uneven frequencies, which is what a search pays for."""
    rows = points[random.integers(len(points), size=(_AT_ONCE, 500))]
    a, b, c, d = random.integers(2**32, size=(4, _AT_ONCE, 500, 4), dtype=np.uint32)
    rows[..., 2:] ^= a & b & (c | d)
    return np.asarray(rows)
