"""Every index gives what sorting plain distances would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, UnionIndex, runs
from lookalike.indexes.flat import FlatReader, euclidean
from lookalike.indexes.plain import PlainReader
from lookalike.indexes.top_k import top_k
from tests.support.logs import Log

seeds = st.integers(0, 10**6)
READERS = {
    "flat": lambda: FlatReader(euclidean, 3, np.float32),
    "plain": lambda: PlainReader(
        lambda one, many: np.linalg.norm(many - one, axis=1), (3,), np.float32
    ),
}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(runs, "RUNS", (256, 64))


def random_log(random, count):
    """Small whole numbers, so that distances are exact and ties are many."""
    ids = random.choice(2**40, count, replace=False) * (random.random(count) > 0.1)
    return Log(ids, random.integers(0, 6, (count, 3)).astype(np.float32), 0, np.empty(0, int))


def assert_right(index, contents, random):
    """`contents` has the vectors that the index should have, by id."""
    every = np.array(list(contents), np.int64)
    for share in (None, 0.5, 0.005):
        examples = random.integers(0, 6, (random.integers(1, 3), 3)).astype(np.float32)
        within = share and ContentSet.of(np.r_[every[random.random(len(every)) < share], 7])
        scope, k = IdFilter(within, np.r_[every[:3], 9]), int(random.integers(1, 80))
        plain = {
            each: np.linalg.norm(vector - examples, axis=1).mean()
            for each, vector in contents.items()
            if (not within or each in within.ids) and each not in scope.without
        }
        query = EncodedQuery(examples)
        hits = index.search(query, k, scope)
        assert hits.ids.tolist() == sorted(plain, key=lambda each: (plain[each], each))[:k]
        assert hits.distances.tolist() == [plain[each] for each in hits.ids]
        assert index.count(scope) == len(plain)
        assert sorted(index.range_search(query, 3, scope)) == sorted(
            e for e in plain if plain[e] <= 3
        )
        assert index.features(hits.ids).tolist() == [contents[each].tolist() for each in hits.ids]


def live(log, length):
    rows = set(range(length)) - set(log.gone.tolist())
    return {int(log.ids[row]): log.vectors[row] for row in rows if log.ids[row]}


@pytest.mark.parametrize("kind", READERS)
@given(seeds, st.integers(0, 700))
def test_an_index_follows_its_log_and_old_snapshots_stay_as_they_were(kind, seed, count):
    random, reader = np.random.default_rng(seed), READERS[kind]()
    log, snapshots = random_log(random, count), []
    for log.length in sorted([*random.integers(0, count + 1, 2).tolist(), count]):
        new = np.setdiff1d(np.flatnonzero(random.random(log.length) < 0.05), log.gone)
        log.gone = np.r_[log.gone, new]
        snapshots.append((reader.snapshot(log, log.length), live(log, log.length)))
    snapshots.append((reader.snapshot(log, count // 2), live(log, count // 2)))
    for index, contents in snapshots:
        assert_right(index, contents, random)
    assert log.rows_read <= count + 2 * 256  # Only a run that isn't full is read again.


@given(seeds, st.integers(0, 400))
def test_a_union_counts_a_shared_content_once(seed, count):
    whole = random_log(random := np.random.default_rng(seed), count)
    parts = []
    for rows in (slice(2 * count // 3), slice(count // 3, None), slice(0)):
        log = Log(ids := whole.ids[rows], whole.vectors[rows], len(ids), whole.gone)
        parts.append(READERS["flat"]().snapshot(log, log.length))
    assert_right(UnionIndex(parts), live(whole, count), random)


def test_a_sample_is_of_the_scope_and_owes_nothing_to_the_order_of_rows():
    log = random_log(np.random.default_rng(0), 3000)
    backwards = Log(log.ids[::-1], log.vectors[::-1], 3000, log.gone)
    log.length, half = 3000, ContentSet.of(log.ids[::2])
    one, other = (
        READERS["flat"]().snapshot(each, 3000).sample(200, half) for each in (log, backwards)
    )
    assert one.ids.tolist() == other.ids.tolist()
    assert set(one.ids) < set(half.ids)
    assert 160 < len(one.ids) < 240


@given(
    seeds, st.sampled_from([1, 7, 300, 20_000]), st.integers(1, 400), st.sampled_from([3, 10**6])
)
def test_top_k_equals_a_full_sort(seed, size, count, levels):
    random = np.random.default_rng(seed)
    distances = random.integers(0, levels, size).astype(np.float32)
    distances[random.random(size) < random.random()] = np.inf
    keys = random.permutation(size)
    expected = sorted(
        np.flatnonzero(distances < np.inf), key=lambda row: (distances[row], keys[row])
    )
    assert top_k(distances, keys, count).tolist() == expected[:count]
