"""This benchmark sets the compressed index of `neural` against Faiss's own, on one core.

Each vector is a blend of two real ones. The queries are real, and went into no blend.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, table
from lookalike.arrays import Array, Integers
from lookalike.indexes import EncodedQuery, Index, MemoryLog
from lookalike.methods.neural import ModelStore, Neural

_COMPARED, _MOST, _AT_ONCE = 1_100_000, 10_000_000, 100_000
_QUERIES, _TOP, _RECALL = 100, 20, 0.99
_PEERS = ("IVF1024,SQ8", "IVF1024,PQ96x4fs,RFlat")
_PROBES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256)
_METHOD = Neural(ModelStore())


@dataclass(frozen=True, eq=False)
class _Log(MemoryLog):
    folder: Path = Path()

    def file_for(self, start: int, stop: int) -> Path:
        return self.folder / f"{start}-{stop}-0"


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    random, engine = np.random.default_rng(0), workshop.engine("growth")
    for name in ("wang", "corel5k"):
        engine.import_path(workshop.data / name, "photos", ["neural"])
    real = random.permutation(synthetic.vectors_of(synthetic.index_of(engine, "photos", "neural")))
    queries, real = real[:_QUERIES], real[_QUERIES:]
    rows = []
    vectors = np.empty((_MOST, real.shape[1]), real.dtype)
    for some in np.split(vectors, _MOST // _AT_ONCE * 10):
        some[:] = synthetic.blended(_METHOD, real, len(some), random)
    with tempfile.TemporaryDirectory(dir=workshop.work) as folder:
        for size in (_COMPARED, _MOST):
            log = _Log(vectors[:size], folder=Path(folder))
            index, truth = (
                _METHOD.large_index().snapshot(log, size),
                _exact(vectors[:size], queries),
            )
            searches: dict[str, Callable[[Array], Array]] = {"Lookalike": partial(_ours, index)}
            for name in _PEERS if size == _COMPARED else ():
                searches[f"Faiss, `{name}`"] = _tuned(name, vectors[:size], queries, truth)
            recalls = [_recall(each, queries, truth) for each in searches.values()]
            times = medians(queries, *searches.values(), clock=time.process_time)
            for name, took, recall in zip(searches, times, recalls, strict=True):
                rows.append([size, name, f"{took:.1f}", recall])
    yield "ten-million", table(["Pictures", "Index", "Top 20, ms", "Recall@20"], rows, 3)


def _ours(index: Index, query: Array) -> Integers:
    return index.search(EncodedQuery(query[None]), _TOP).ids - 1


def _exact(vectors: Array, queries: Array) -> Integers:
    best = faiss.ResultHeap(len(queries), _TOP)
    for start in range(0, len(vectors), _AT_ONCE):
        some = _METHOD.exported(vectors[start : start + _AT_ONCE])
        distances, rows = faiss.knn(_METHOD.exported(queries), some, _TOP)
        best.add_result(distances, rows + start)
    best.finalize()
    return np.asarray(best.I)


def _tuned(name: str, vectors: Array, queries: Array, truth: Integers) -> Callable[[Array], Array]:
    """Return the search of a Faiss index, with the fewest probes that reach the recall."""
    index, space = faiss.index_factory(vectors.shape[1], name), faiss.ParameterSpace()
    index.train(_METHOD.exported(vectors[:40_000]))
    for some in np.split(vectors, len(vectors) // _AT_ONCE):
        index.add(_METHOD.exported(some))
    if name.endswith("RFlat"):
        space.set_index_parameter(index, "k_factor_rf", 20)

    def search(query: Array) -> Array:
        return np.asarray(index.search(_METHOD.exported(query[None]), _TOP)[1][0])

    for probes in _PROBES:
        space.set_index_parameter(index, "nprobe", probes)
        if _recall(search, queries, truth) >= _RECALL:
            break
    return search


def _recall(search: Callable[[Array], Array], queries: Array, truth: Integers) -> float:
    return float(np.mean([np.isin(t, search(q)) for q, t in zip(queries, truth, strict=True)]))
