"""Ranking large collections, against the least that reading their features could cost."""

import os
from collections.abc import Iterator
from functools import partial

import faiss
import numpy as np
from llvmlite import binding

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, table
from lookalike.arrays import Array, Floats
from lookalike.indexes import EncodedQuery, Index
from lookalike.methods import Method, installed_methods
from lookalike.methods.features import index_of
from lookalike.methods.legendre import descriptor
from lookalike.methods.neural.method import UNIT
from lookalike.retrieval.pipeline import rank

_QUERIES = 31
_TOP = 20


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    scans, neural = [], []
    for name in synthetic.ORIGINS:
        method, real = installed_methods()[name], synthetic.real_vectors(workshop, name)
        queries, random = real[:_QUERIES], np.random.default_rng(0)
        vectors = np.concatenate([synthetic.perturbed(real, 10_000, random) for _ in range(100)])
        for size in (100_000, 1_000_000):
            index, flat = index_of(method, vectors[:size]), np.asarray(vectors[:size], np.float32)
            if name == "neural":
                neural.append([size, *_against_faiss(index, method, queries, flat)])
            else:
                scans.append([name, size, *_against_one_pass(index, method, queries, flat)])
        if name == "legendre":
            near_round = np.array([each for each in real if len(descriptor.turns(each)) > 1])
            title = f"legendre, near-round query ({len(near_round) / len(real):.0%} of MPEG-7)"
            scans.append([title, size, *_against_one_pass(index, method, near_round[:9], flat)])
    configured = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
    kind = "avx512" if "+avx512f" in configured else "avx2"
    columns = ["Method", "Pictures", "Top 20, ms", "One pass, ms", "Ratio"]
    yield f"scan-{kind}", table(columns, scans)
    yield "faiss", table(["Pictures", "Top 20, ms", "Faiss, ms", "Ratio", "Recall@20"], neural, 3)


def _first_tier(index: Index, method: Method, vector: Array) -> Array:
    return rank(index, method, EncodedQuery(vector[None]), _TOP, rerankers=[]).ids


def _against_one_pass(index: Index, method: Method, queries: Array, flat: Floats) -> list[float]:
    """The pass is the quicker of a maximum and a matrix-vector product."""
    search = partial(_first_tier, index, method)
    ours, *passes = medians(queries, search, lambda _: flat.max(), lambda query: flat @ query)
    return [ours, min(passes), ours / min(passes)]


def _against_faiss(index: Index, method: Method, queries: Array, flat: Floats) -> list[float]:
    exact = faiss.IndexFlatIP(flat.shape[1])
    exact.add(flat / np.linalg.norm(flat, axis=1, keepdims=True))

    ids = index.contents().ids

    def theirs(query: Array) -> Array:
        _, rows = exact.search((query[None] / UNIT).astype(np.float32), _TOP)
        return np.take(ids, np.asarray(rows, int))

    search = partial(_first_tier, index, method)
    ours, reference = medians(queries, search, theirs)
    recall = float(np.mean([np.isin(theirs(query), search(query)) for query in queries]))
    return [ours, reference, ours / reference, recall]
