"""The compressed index gives the exhaustive search's best hits, with their exact distances."""

from dataclasses import replace

import numpy as np
import pytest

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, compressed, runs
from lookalike.indexes.compressed import CompressedReader
from lookalike.methods.neural import ModelStore, Neural
from tests.support.logs import Log

COUNT, ROWS, WIDTH = 1330, 4, 256


def formula(query, features):
    return np.array([1 - (rows @ query[0]).max() for rows in features], np.float32)


def reader():
    return CompressedReader(
        np.asarray, lambda rows: rows[0], formula, ROWS, ((-1, WIDTH), np.float32)
    )


@pytest.fixture(autouse=True)
def small_runs(monkeypatch):
    monkeypatch.setattr(runs, "RUNS", (512, 512, 256))
    monkeypatch.setattr(compressed, "_SHORTLIST", 150)
    monkeypatch.setattr(compressed, "_FIRST_ASKED", 8)


@pytest.fixture
def log(tmp_path):
    random = np.random.default_rng(0)
    vectors = random.standard_normal((COUNT, ROWS, 24)) @ random.standard_normal((24, WIDTH))
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    ids = random.choice(2**40, COUNT, replace=False) * (random.random(COUNT) > 0.05)
    gone = np.arange(0, COUNT, 17)
    return Log(ids, vectors.astype(np.float32), COUNT, gone, folder=tmp_path)


def assert_right(index, log, length, scope=None):
    scope = scope or IdFilter()
    rows = np.setdiff1d(np.flatnonzero(log.ids[:length]), log.gone)
    rows = rows[~np.isin(log.ids[rows], scope.without)]
    if scope.within:
        rows = rows[np.isin(log.ids[rows], scope.within.ids)]
    for query in log.vectors[::200, :1]:
        distances = formula(query, log.vectors[rows])
        best = np.argsort(distances)[:10]
        hits = index.search(EncodedQuery([query]), 10, scope)
        assert hits.ids.tolist() == log.ids[rows[best]].tolist()
        assert hits.distances.tolist() == distances[best].tolist()


def test_it_follows_a_growing_log_within_any_scope(log):
    following = reader()
    early = following.snapshot(replace(log, length=600, gone=log.gone[:5]), 600)
    index = following.snapshot(log, COUNT)
    assert_right(early, replace(log, gone=log.gone[:5]), 600)
    assert_right(index, log, COUNT)
    assert_right(following.snapshot(log, 700), log, 700)
    for some in (log.ids[::3], log.ids[:400], log.ids[::50]):
        assert_right(index, log, COUNT, IdFilter(ContentSet.of(some), log.ids[200:240]))
    assert len(index.search(EncodedQuery([log.vectors[0]]), COUNT)) == index.count()


def test_the_best_hits_may_all_lie_in_one_run(log):
    noise = np.random.default_rng(1).normal(0, 0.02, (140, ROWS, WIDTH))
    log.vectors[1:141] = log.vectors[0, 0] + noise
    assert_right(reader().snapshot(log, COUNT), log, COUNT)


def test_full_runs_come_from_their_files_unless_those_are_damaged(log):
    reader().persist(log)
    first, _ = sorted(log.folder.iterdir())
    data = bytearray(first.read_bytes())
    data[len(data) // 2] ^= 1
    first.write_bytes(data)
    assert reader().damaged_files(log) == [first]

    log.rows_read = 0
    assert_right(index := reader().snapshot(log, COUNT), log, COUNT)
    index.features(index.contents().ids)
    assert log.rows_read == COUNT - 512
    assert reader().damaged_files(log) == []


def test_neural_gives_the_exact_hits_and_vectors_from_its_compressed_index(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "RUNS", (128, 64))
    method, random = Neural(ModelStore()), np.random.default_rng(0)
    vectors = method.stored(random.normal(size=(2300, 24)) @ random.normal(size=(24, 384)))
    log = Log(np.arange(2300) + 1, vectors, 2300, np.empty(0, int), folder=tmp_path)
    method.large_index().persist(log)
    index, exact = (each.snapshot(log, 2300) for each in (method.large_index(), method.index()))
    query = EncodedQuery(vectors[:1])
    assert index.search(query, 10).ids.tolist() == (ids := exact.search(query, 10).ids).tolist()
    assert np.array_equal(index.features(ids), vectors[ids - 1])
    assert set(index.range_search(query, 0.6)) == set(exact.range_search(query, 0.6))
