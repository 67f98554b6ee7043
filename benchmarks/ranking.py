"""Ranking large collections, against the least that reading their features could cost."""

from collections.abc import Iterator
from functools import partial

import faiss
import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Workshop, medians, table
from lookalike.arrays import Array, Floats
from lookalike.methods import Method
from lookalike.methods.legendre import descriptor
from lookalike.methods.neural.method import UNIT
from lookalike.search.feedback import Marks
from lookalike.search.index import Index
from lookalike.search.ranking import Query, rank

_QUERIES = 31
_TOP = 20


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    engine = synthetic.large_collections(workshop)
    scans, neural, second = [], [], []
    for name in synthetic.ORIGINS:
        method, real = engine.catalog.methods[name], synthetic.real_vectors(workshop, name)
        queries = real[:_QUERIES]
        for collection in ("hundred-thousand", "million"):
            index = synthetic.index_of(engine, collection, name)
            size, flat = synthetic.SIZES[collection], _flat(index)
            if name == "neural":
                neural.append([size, *_against_faiss(index, method, queries, flat)])
            else:
                scans.append([name, size, *_against_one_pass(index, method, queries, flat)])
        if name == "legendre":
            near_round = np.array([each for each in real if len(descriptor.turns(each)) > 1])
            title = f"legendre, near-round query ({len(near_round) / len(real):.0%} of MPEG-7)"
            scans.append([title, size, *_against_one_pass(index, method, near_round[:9], flat)])
        second += _second_steps(index, method, queries)
    yield "scan", table(["Method", "Pictures", "Top 20, ms", "One pass, ms", "Ratio"], scans)
    yield "faiss", table(["Pictures", "Top 20, ms", "Faiss, ms", "Ratio", "Recall@20"], neural, 3)
    yield "second", table(["Method", "Step", "ms", "First tier, ms", "Ratio"], second)


def _flat(index: Index) -> Floats:
    flat = np.empty((len(index), index.tiles[0].shape[1]), np.float32)
    for start in range(0, len(index), 50_000):
        flat[start : start + 50_000] = index.vectors(
            np.arange(start, min(start + 50_000, len(index)))
        )
    return flat


def _first_tier(index: Index, method: Method, vector: Array) -> Array:
    return rank(index, method, Query(vector[None]), _TOP, two_tier=False).rows


def _against_one_pass(index: Index, method: Method, queries: Array, flat: Floats) -> list[float]:
    """The pass is the quicker of a maximum and a matrix-vector product."""
    search = partial(_first_tier, index, method)
    ours, *passes = medians(queries, search, lambda _: flat.max(), lambda query: flat @ query)
    return [ours, min(passes), ours / min(passes)]


def _against_faiss(index: Index, method: Method, queries: Array, flat: Floats) -> list[float]:
    exact = faiss.IndexFlatIP(flat.shape[1])
    exact.add(flat / np.linalg.norm(flat, axis=1, keepdims=True))

    def theirs(query: Array) -> Array:
        return np.asarray(exact.search((query[None] / UNIT).astype(np.float32), _TOP)[1])

    search = partial(_first_tier, index, method)
    ours, reference = medians(queries, search, theirs)
    recall = float(np.mean([np.isin(theirs(query), search(query)) for query in queries]))
    return [ours, reference, ours / reference, recall]


def _second_steps(index: Index, method: Method, queries: Array) -> list[list[object]]:
    pages = [tuple(_first_tier(index, method, query).tolist()) for query in queries]
    first, refined, tiered = medians(
        range(len(queries)),
        lambda at: _first_tier(index, method, queries[at]),
        lambda at: rank(
            index, method, Query(queries[at : at + 1]), _TOP, Marks(pages[at][::2], pages[at][1::2])
        ),
        lambda at: rank(index, method, Query(queries[at : at + 1]), _TOP),
    )
    steps = {"Feedback round": refined} | ({"With the SVM tier": tiered} if method.two_tier else {})
    return [[method.name, step, time, first, time / first] for step, time in steps.items()]
