"""`objects` and `text` in large collections: the compressed index against the exhaustive search."""

import statistics
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import psutil

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, milliseconds, server, table
from lookalike.arrays import Array
from lookalike.engine import Engine
from lookalike.indexes import EncodedQuery, Ids, Index
from lookalike.media import decode
from lookalike.methods import Method
from lookalike.methods.features import describe_query, describe_text, index_of
from lookalike.methods.objects import codes
from lookalike.methods.text.codes import CODE_WORDS, DIMENSIONS, REGIONS
from lookalike.pictures import Box, Selection

_SIZES = {"ten-thousand": 10_000, "hundred-thousand": 100_000, "million": 1_000_000}
_MIDDLE = Box(0.25, 0.25, 0.75, 0.75)
_WORDS = """dog cat bus horse umbrella bottle clock boat bird chair flower beach snow pizza bicycle
    church child waterfall sunset bowl""".split()  # noqa: SIM905
_QUERIES, _TOP, _AT_ONCE = 40, 20, 2000


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    yield "compressed-words", of_words(workshop)
    yield "compressed", of_objects(workshop)


def of_objects(workshop: Workshop, sizes: dict[str, int] = _SIZES) -> str:
    engine = synthetic.filled(workshop.engine("many-objects"), partial(_objects, workshop), sizes)
    method, shots = engine.methods["objects"], sorted((workshop.data / "ukbench").rglob("*.jpg"))
    files = [each.read_bytes() for each in shots[::2][:_QUERIES]]
    queries = [describe_query(method, partial(decode, e), Selection(_MIDDLE), {}) for e in files]
    requests = [{"data": {"crop": str(_MIDDLE)}, "files": {"image": each}} for each in files]
    return _table(engine, method, sizes, queries, requests)


def of_words(workshop: Workshop, sizes: dict[str, int] = _SIZES) -> str:
    engine = synthetic.filled(workshop.engine("many-words"), partial(_scenes, workshop), sizes)
    queries = [describe_text(method := engine.methods["text"], each) for each in _WORDS]
    return _table(engine, method, sizes, queries, [{"data": {"text": each}} for each in _WORDS])


def _table(
    engine: Engine,
    method: Method,
    sizes: dict[str, int],
    queries: Sequence[Array],
    requests: Sequence[dict[str, Any]],
) -> str:
    rows = []
    for name, size in sizes.items():
        index = synthetic.index_of(engine, name, method.name)
        truth = _exhaustive(index, method, queries)
        recall = np.mean([np.isin(t, _best(index, q)) for q, t in zip(queries, truth, strict=True)])
        (took,) = medians(queries, partial(_best, index))  # The disk's cache is warm by now.
        request, memory = _served(engine, {"collection": name, "method": method.name}, requests)
        rows.append([size, round(took), float(recall), round(request), round(memory / 1e6)])
    columns = ["Pictures", "Top 20, ms", "Recall@20", "A request, ms", "The server, MB"]
    return table(columns, rows, 3)


@cache
def _real(workshop: Workshop, method: str, *origins: str) -> list[Array]:
    engine, pictures = workshop.engine("quality"), list[Array]()
    for origin in origins:
        engine.import_path(workshop.data / origin, name := origin.partition("/")[0], [method])
        index = synthetic.index_of(engine, name, method)
        pictures.extend(index.features(index.contents().ids))
    return pictures


def _objects(workshop: Workshop, random: np.random.Generator, count: int) -> dict[str, Array]:
    """Each region is a real one, with up to as much of another."""
    real = np.concatenate(_real(workshop, "objects", "wang", "coco/pictures", "second-shots"))
    vectors, made = codes.vectors(real), np.empty((count, 25, codes.WIDTH), np.uint8)
    for some in np.array_split(made, count // 40):
        one, other = random.integers(len(real), size=(2, len(some) * 25))
        blended = vectors[one] + random.random((len(one), 1), np.float32) * vectors[other]
        some[:] = np.hstack([codes.packed(blended), real[one, -4:]]).reshape(some.shape)
    return {"objects": made}


def _scenes(workshop: Workshop, random: np.random.Generator, count: int) -> dict[str, Array]:
    """Each picture is a real one, with up to half of its numbers taken from another."""
    real = np.array(_real(workshop, "text", "wang", "coco/pictures"))
    made = np.empty((count, real.shape[1]), real.dtype)
    is_box = np.r_[[False] * DIMENSIONS, np.tile(np.arange(CODE_WORDS + 2) >= CODE_WORDS, REGIONS)]
    for some in np.array_split(made, count // 100):
        one, other = real[random.integers(len(real), size=(2, len(some)))]
        shares = random.integers(128, size=(len(some), 1), dtype=np.uint8)
        is_kept = random.integers(256, size=some.shape, dtype=np.uint8) >= shares
        some[:] = np.where(is_kept | is_box, one, other)
    return {"text": made}


def _best(index: Index, query: Array) -> Ids:
    return index.search(EncodedQuery([query]), _TOP).ids


def _exhaustive(index: Index, method: Method, queries: Sequence[Array]) -> Ids:
    ids, found = index.contents().ids, []
    for some in np.array_split(ids, len(ids) // _AT_ONCE):
        features = index.features(some)
        exact = index_of(method, np.array(features) if len(method.shape) == 1 else features)
        hits = (exact.search(EncodedQuery([each]), len(some)) for each in queries)
        found.append([each.distances[each.ids.argsort()] for each in hits])
    return ids[np.argsort(np.hstack(found))[:, :_TOP]]


def _served(
    engine: Engine, scope: dict[str, str], requests: Sequence[dict[str, Any]]
) -> tuple[float, int]:
    """The median time of a request, and the server's resident bytes afterwards."""
    with server(engine) as (client, pid):
        post = partial(client.post, "/api/v1/searches")
        times = [milliseconds(partial(post, **r | {"data": r["data"] | scope})) for r in requests]
        return statistics.median(times), psutil.Process(pid).memory_info().rss
