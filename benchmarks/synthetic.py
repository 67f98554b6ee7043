"""Large collections of perturbed real vectors, loaded through the real catalogue."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from tqdm import trange

from benchmarks.harness import Workshop
from lookalike.arrays import Array
from lookalike.derived import features, index_files
from lookalike.derived.index_readers import Indexes
from lookalike.engine import Engine
from lookalike.indexes import Index
from lookalike.library import collections, index_log, items, membership, sources
from lookalike.library.membership import Placement
from lookalike.library.sources import SourceKind
from lookalike.library.tables import contents
from lookalike.media import metadata
from lookalike.media.decoders import JPEG
from lookalike.media.perceptual_hash import LENGTH
from lookalike.methods import Method
from lookalike.methods.cosine import CosineMethod
from lookalike.methods.neural.method import UNIT
from lookalike.storage.database import in_chunks, insert_new
from lookalike.storage.files import content_hash

SIZES = {"thousand": 1000, "hundred-thousand": 100_000, "million": 1_000_000}
ORIGINS = {"roi": "wang", "legendre": "mpeg7", "neural": "wang"}
"""The data set whose vectors each method's are made from."""
CONTENT = {
    "width": 384,
    "height": 256,
    "media_type": "image/jpeg",
    "decoder": JPEG.key,
    "metadata_version": metadata.VERSION,  # Or a server would set about reading metadata.
    "perceptual_hash": bytes(LENGTH),
}
Maker: TypeAlias = Callable[[np.random.Generator, int], dict[str, Array]]
_NOISE = 0.15
_AT_ONCE = 100_000


def index_of(engine: Engine, collection: str, method: str) -> Index:
    with engine.backend.reading() as db:
        log = index_log.of_collection(db, collections.named(db, collection).id)[method]
        return Indexes(engine.backend).snapshot(db, [log])


def vectors_of(index: Index, dtype: DTypeLike | None = None) -> Array:
    """In the order of their ids, read a part at a time."""
    ids = index.contents().ids
    first = np.asarray(index.features(ids[:1]), dtype)
    vectors = np.empty((len(ids), first.shape[1]), first.dtype)
    for start in range(0, len(ids), _AT_ONCE):
        vectors[start : start + _AT_ONCE] = index.features(ids[start : start + _AT_ONCE])
    return vectors


def real_files(workshop: Workshop, method: str) -> list[Path]:
    return sorted((workshop.data / ORIGINS[method]).rglob("*.[jp][pn]g"))


def real_vectors(workshop: Workshop, method: str, data_set: str | None = None) -> Array:
    engine, name = workshop.engine("quality"), data_set or ORIGINS[method]
    engine.import_path(workshop.data / name, name, [method])
    return vectors_of(index_of(engine, name, method))


def perturbed(vectors: Array, count: int, random: np.random.Generator) -> Array:
    return with_noise(vectors[random.integers(len(vectors), size=count)], random)


def blended(method: CosineMethod, real: Array, count: int, random: np.random.Generator) -> Array:
    """Return vectors that are each a real one, plus at least half as much of another."""
    one, other = real[random.integers(len(real), size=(2, count))]
    return method.stored(one + random.uniform(0.5, 1, (count, 1)).astype(np.float32) * other)


def with_noise(vectors: Array, random: np.random.Generator) -> Array:
    """Each number is scaled by its own random factor, so zeros, signs and flags survive."""
    noisy: Array = vectors * np.exp(_NOISE * random.standard_normal(vectors.shape, np.float32))
    if vectors.dtype == np.int16:
        noisy = np.rint(UNIT * noisy / np.linalg.norm(noisy, axis=1, keepdims=True))
    return noisy.astype(vectors.dtype)


def large_collections(workshop: Workshop) -> Engine:
    """The smaller collections hold the first pictures of the larger."""

    @cache
    def real(name: str) -> Array:
        return real_vectors(workshop, name)

    def make(random: np.random.Generator, count: int) -> dict[str, Array]:
        return {name: perturbed(real(name), count, random) for name in ORIGINS}

    return filled(workshop.engine("large-collections"), make, SIZES)


def filled(engine: Engine, make: Maker, sizes: dict[str, int]) -> Engine:
    """The engine, with collections of these sizes. `make` gives features, by method."""
    if not (marker := engine.backend.settings.data_dir / "complete").exists():
        for start in trange(0, max(sizes.values()), _AT_ONCE, desc="Loading", disable=None):
            made = make(np.random.default_rng(start), _AT_ONCE)
            load(engine, {engine.backend.methods[name]: made[name] for name in made}, start, sizes)
        with engine.backend.reading() as db:
            for collection in collections.every(db):
                index_files.write_missing(engine.backend, collection.id)
        engine.backend.database.close()
        marker.touch()
    return engine


def load(
    engine: Engine,
    made: dict[Method, Array],
    start: int,
    sizes: dict[str, int],
    folder: Path | None = None,
) -> list[str]:
    """Store pictures with these features, numbered from `start`, and return their hashes.

    In `folder`, each gets a blank file, so that a server has a real folder to watch.
    """
    numbers = range(start, start + len(next(iter(made.values()))))
    placements = [
        Placement(
            f"{n // 100_000}/{n // 1000}/{n}.jpg",
            str(n // 500),
            content_hash(b"%d" % n),
            30_000,
            0,
            False,
        )
        for n in numbers
    ]
    if folder:
        for number, each in zip(numbers, placements, strict=True):
            (path := folder / each.path).parent.mkdir(parents=True, exist_ok=True)
            # A folder without any picture would be taken for an unplugged drive.
            path.write_bytes(b"" if number % 1000 else b"\xff\xd8\xff\xe0")
            os.truncate(path, each.size)
            os.utime(path, (0, 0))
    with engine.backend.writing() as db:
        db.exec_driver_sql("PRAGMA cache_size = -2000000")  # Loading isn't what is measured.
        insert_new(db, contents, [{"hash": each.hash, **CONTENT} for each in placements])
        items.save(db, [items.whole(each.hash) for each in placements])
        features.save(
            db,
            {
                each.hash: {method.key: made[method][at].tobytes() for method in made}
                for at, each in enumerate(placements)
            },
        )
        for name, size in sizes.items():
            collection = collections.ensure(db, name)
            for method in made:
                index_log.ensure(db, collection.id, method)
            location = str(folder or "/synthetic")
            source = sources.ensure(db, collection.id, SourceKind.FOLDER, location, "synthetic")
            for chunk in in_chunks(placements[: max(size - start, 0)], 10_000):
                membership.add(db, source, chunk)
    return [each.hash for each in placements]
