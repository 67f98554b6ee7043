"""This benchmark serves a million pictures that have every default method.

The collection holds every real picture of the test data, but for COCO's, which are the queries
that are absent. Its other pictures are made from the real ones' features and thumbnails.
"""

import io
import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import httpx
import numpy as np
import psutil
from PIL import Image
from tqdm import trange

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, milliseconds, server, table
from lookalike.arrays import Array
from lookalike.derived import index_files
from lookalike.engine import Engine
from lookalike.evaluation.edits import EDITS, edited
from lookalike.library import collections
from lookalike.methods import Method
from lookalike.methods.cosine import CosineMethod

_SIZE, _AT_ONCE = 1_000_000, 10_000
_UNRELATED = ("corel5k", "ukbench", "second-shots", "receipts/pictures")
"""No query is made from these, so their points and thumbnails can be used again and again."""
_REAL = ("wang", *_UNRELATED, "mpeg7", "kimia99")
_POINTS, _REGIONS = 500, 25
_SECONDS_AFTER_START = (0, 10, 60)


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine, random = grown(workshop), np.random.default_rng(0)
    with engine.backend.reading() as db:
        index_files.write_missing(engine.backend, collections.named(db, "million").id)
    sources, edits = workshop.wang_files()[::5], list(EDITS)
    present = [edited(edits[n % len(edits)], Image.open(e), random) for n, e in enumerate(sources)]
    others = [Image.open(e).convert("RGB") for e in sorted(workshop.data.glob("coco/pictures/*"))]
    absent = [edited(name, each, random) for each in others for name in edits]

    firsts_at = {each: _first_search(engine, present[0], each) for each in _SECONDS_AFTER_START}
    with server(engine) as (client, pid):
        time.sleep(_SECONDS_AFTER_START[-1])  # It walks its folders first.
        in_both = [partial(_search, client, name) for name in ("thousand", "million")]
        times = [medians(queries, *in_both) for queries in (present[:40], absent[::25])]
        by_method = {
            name: medians(present[:9], *(partial(each, method=name) for each in in_both))
            for name in (each.name for each in engine.methods if each.by_default)
        }
        firsts = [
            np.mean([_is_first(search(q), e.name) for q, e in zip(present, sources, strict=True)])
            for search in in_both
        ]
        confirmed = sum(_confirms(_search(client, "million", each)) for each in absent)
        memory = psutil.Process(pid).memory_info().rss
    rows: list[list[object]] = [
        ["`auto` for a picture that is there, ms", *map(round, times[0])],
        ["`auto` for one that is absent, ms", *map(round, times[1])],
        *([f"`{name}`, ms", *map(round, each)] for name, each in by_method.items()),
        [f"The source comes first, of {len(present)}", *(f"{each:.1%}" for each in firsts)],
        [f"Absent pictures that are confirmed, of {len(absent):,}", "", confirmed],
        *([f"A search {s} s after the start, ms", "", round(t)] for s, t in firsts_at.items()),
        ["The server's resident memory after every default method, MB", "", round(memory / 1e6)],
    ]
    yield "growth", table(["", "1,000 pictures", "1,000,000 pictures"], rows)


def _search(client: httpx.Client, collection: str, query: bytes, **form: str) -> Any:
    upload = {"image": io.BytesIO(query + os.urandom(8))}  # A new file misses every cache.
    return client.post(f"/api/v1/collections/{collection}/searches", data=form, files=upload).json()


def _is_first(answer: Any, name: str) -> bool:
    """Tell whether the first result is that file, or a group of copies that has it."""
    best = answer["results"][0]
    return any(each["path"].rpartition("/")[2] == name for each in (best, *best["copies"]))


def _confirms(answer: Any) -> bool:
    return any(each.get("match") for each in answer["results"])


def _first_search(engine: Engine, query: bytes, seconds: float) -> float:
    with server(engine) as (client, _):
        time.sleep(seconds)
        return milliseconds(partial(_search, client, "million", query))


def grown(workshop: Workshop) -> Engine:
    """Return an engine with the collections `thousand`, which is Wang, and `million`."""
    engine = workshop.engine("growth")
    if (marker := engine.backend.settings.data_dir / "complete").exists():
        return engine
    engine.import_path(workshop.data / "wang", "thousand")
    for collection, folders in (("unrelated", _UNRELATED), ("million", _REAL)):
        for folder in folders:
            engine.import_path(workshop.data / folder, collection)
    methods = [each for each in engine.methods if each.by_default]
    real = {
        each: _features(engine, "unrelated" if each.confirms_matches else "million", each)
        for each in methods
    }
    thumbnails = engine.backend.thumbnails
    shown = [thumbnails.path(each.hash) for each in engine.pictures.browse("unrelated", _SIZE)]
    for start in trange(0, _SIZE, _AT_ONCE, desc="Loading", disable=None):
        random = np.random.default_rng(start)
        made = {each: _made_from(real[each], each, random) for each in methods}
        hashes = synthetic.load(
            engine, made, start, {"million": _SIZE}, workshop.work / "synthetic"
        )
        for number, hash in enumerate(hashes):
            (path := thumbnails.path(hash)).parent.mkdir(exist_ok=True)
            path.hardlink_to(shown[(start + number) % len(shown)])
    marker.touch()
    return engine


def _features(engine: Engine, collection: str, method: Method) -> Array:
    """Return all of a collection's vectors, or all the rows of its pictures."""
    index = synthetic.index_of(engine, collection, method.name)
    features: Sequence[Array] = list(index.features(index.contents().ids))
    return np.concatenate(features) if len(method.shape) > 1 else np.array(features)


def _made_from(real: Array, method: Method, random: np.random.Generator) -> Array:
    def some(*shape: int) -> Array:
        return real.take(random.integers(len(real), size=(_AT_ONCE, *shape)), axis=0)

    if method.confirms_matches:
        # Real points keep the words' uneven frequencies, which is what a search pays for.
        rows = some(_POINTS)
        a, b, c, d = random.integers(2**32, size=(4, _AT_ONCE // 10, _POINTS, 4), dtype=np.uint32)
        rows[..., 2:] ^= np.tile(a & b & (c | d), (10, 1, 1))
        return rows
    if isinstance(method, CosineMethod):
        return synthetic.blended(method, real, _AT_ONCE, random)
    if len(method.shape) > 1:  # A region takes half of its numbers from another, but not its box.
        rows = some(_REGIONS)
        rows[..., :-4:2] = some(_REGIONS)[..., :-4:2]
        return rows
    return synthetic.with_noise(some(), random) if real.dtype.kind == "f" else some()
