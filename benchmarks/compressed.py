"""`objects` in large collections: the compressed index against the exhaustive search."""

import statistics
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import psutil

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, milliseconds, server, table
from lookalike.arrays import Array, Floats
from lookalike.engine import Engine
from lookalike.indexes import EncodedQuery, Ids, Index
from lookalike.media import decode
from lookalike.methods.features import describe_query
from lookalike.methods.objects import codes
from lookalike.pictures import Box, Selection

_METHOD = "objects"
_ORIGINS = ("wang", "coco", "second-shots")
_SIZES = {"ten-thousand": 10_000, "hundred-thousand": 100_000, "million": 1_000_000}
_MIDDLE = Box(0.25, 0.25, 0.75, 0.75)
_QUERIES, _TOP, _AT_ONCE = 40, 20, 500


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    make = partial(_blends, workshop)
    engine = synthetic.filled(workshop.engine("many-objects"), make, _SIZES)
    method = engine.backend.methods[_METHOD]
    shots = sorted((workshop.data / "ukbench").rglob("*.jpg"))[::2][:_QUERIES]
    files = [each.read_bytes() for each in shots]
    queries = [
        describe_query(method, partial(decode, each), Selection(_MIDDLE), {}) for each in files
    ]
    rows = []
    for name, size in _SIZES.items():
        index = synthetic.index_of(engine, name, _METHOD)
        truth = _exhaustive(index, np.concatenate(list(map(codes.vectors, queries))))
        recall = np.mean([np.isin(t, _best(index, q)) for q, t in zip(queries, truth, strict=True)])
        (took,) = medians(queries, partial(_best, index))  # The disk's cache is warm by now.
        request, memory = _served(engine, name, files)
        rows.append([size, round(took), float(recall), round(request), round(memory / 1e6)])
    columns = ["Pictures", "Top 20, ms", "Recall@20", "A request, ms", "The server, MB"]
    yield "compressed", table(columns, rows, 3)


@cache
def _real_regions(workshop: Workshop) -> Array:
    engine, pictures = workshop.engine("quality"), list[Array]()
    for name in _ORIGINS:
        engine.import_path(workshop.data / name, name, [_METHOD])
        index = synthetic.index_of(engine, name, _METHOD)
        pictures.extend(index.features(index.contents().ids))
    return np.concatenate(pictures)


def _blends(workshop: Workshop, random: np.random.Generator, count: int) -> dict[str, Array]:
    """Each region is a real one, with up to as much of another."""
    real = _real_regions(workshop)
    vectors, made = codes.vectors(real), np.empty((count, 25, codes.WIDTH), np.uint8)
    for some in np.array_split(made, count // 40):
        one, other = random.integers(len(real), size=(2, len(some) * 25))
        blended = vectors[one] + random.random((len(one), 1), np.float32) * vectors[other]
        some[:] = np.hstack([codes.packed(blended), real[one, -4:]]).reshape(some.shape)
    return {_METHOD: made}


def _best(index: Index, query: Array) -> Ids:
    return index.search(EncodedQuery([query]), _TOP).ids


def _exhaustive(index: Index, vectors: Floats) -> Ids:
    ids, cosines = index.contents().ids, []
    for some in np.array_split(ids, len(ids) // _AT_ONCE):
        found = codes.vectors(np.concatenate(index.features(some))) @ vectors.T
        cosines.append(found.reshape(len(some), -1, len(vectors)).max(axis=1))
    return ids[np.argsort(-np.concatenate(cosines).T)[:, :_TOP]]


def _served(engine: Engine, collection: str, files: list[bytes]) -> tuple[float, int]:
    """The median time of a request with a box, and the server's resident bytes afterwards."""
    form = {"collection": collection, "method": _METHOD, "crop": str(_MIDDLE)}
    with server(engine) as (client, pid):
        post = partial(client.post, "/api/v1/searches", data=form)
        times = [milliseconds(partial(post, files={"image": each})) for each in files]
        return statistics.median(times), psutil.Process(pid).memory_info().rss
