"""pgvector's index, against plain NumPy, on a real server."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import create_engine

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter
from lookalike.indexes.pgvector import PREFIX, PgvectorReader, VectorTable
from lookalike.indexes.pgvector import index as pgvector_index
from tests.support.logs import Log
from tests.support.looking import until
from tests.support.servers import run_sql

COUNT, WIDTH, K = 12_000, 24, 20
RANDOM = np.random.default_rng(0)
CENTRES = RANDOM.normal(size=(40, WIDTH))
CLUSTERS = RANDOM.integers(len(CENTRES), size=COUNT)
VECTORS = (CENTRES[CLUSTERS] + 0.6 * RANDOM.normal(size=(COUNT, WIDTH))).astype(np.float32)
IDS = RANDOM.choice(2**60, COUNT, replace=False) * (RANDOM.random(COUNT) > 0.02)
QUERIES = (CENTRES[:10] + 0.6 * RANDOM.normal(size=(10, WIDTH))).astype(np.float32)


@pytest.fixture(scope="module")
def url(pgvector):
    run_sql(url := pgvector.new_database(), "CREATE EXTENSION vector")
    return url


@pytest.fixture(scope="module")
def open_reader(url):
    engine = create_engine(url)
    yield lambda name: PgvectorReader(VectorTable(engine, name, WIDTH), np.asarray, np.float32)
    engine.dispose()


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(pgvector_index, "HIT_COST", 5)


def log_of(length, gone=()):
    return Log(IDS, VECTORS, length, np.array(gone, int))


@pytest.fixture(scope="module")
def index(open_reader):
    """Most rows are in the graph, the latest aren't, and some have been retired."""
    open_reader("shared").persist(log_of(COUNT - 1000))
    return open_reader("shared").snapshot(log_of(COUNT, range(0, COUNT, 50)), COUNT)


IS_LIVE = (IDS > 0) & (np.arange(COUNT) % 50 > 0)
SCOPES = {
    "all": None,
    "half": IDS % 2 == 0,
    "one in a hundred": IDS % 100 == 0,
    "only what is far": CLUSTERS >= 20,
}


def exact(examples, passing):
    rows = np.flatnonzero(passing)
    squares = np.square(VECTORS[rows, None] - examples).sum(axis=2).mean(axis=1)
    return dict(sorted(zip(IDS[rows].tolist(), squares.tolist(), strict=True), key=lambda e: e[1]))


@pytest.mark.parametrize("name", SCOPES)
@pytest.mark.parametrize("examples", [1, 2])
def test_it_fills_the_page_with_the_nearest_in_scope(index, name, examples):
    passing = IS_LIVE if SCOPES[name] is None else IS_LIVE & SCOPES[name]
    within = None if SCOPES[name] is None else ContentSet.of(IDS[SCOPES[name]])
    recalls = []
    for query in QUERIES.reshape(-1, examples, WIDTH):
        marked, *expected = truth = exact(query, passing)
        hits = index.search(EncodedQuery(query), K, IdFilter(within, np.array([marked])))
        assert len(set(hits.ids) - {marked}) == K
        assert hits.distances == pytest.approx(sorted(truth[each] for each in hits.ids), rel=1e-5)
        recalls.append(np.isin(expected[:K], hits.ids).mean())
    assert np.mean(recalls) >= 0.98
    assert index.count(IdFilter(within)) == passing.sum()


def test_a_wide_search_walks_the_graph_and_a_narrow_one_does_not(index, url, monkeypatch):
    def walks():
        index._table._engine.dispose()  # A connection reports its counts when it ends.
        query = (
            f"SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = '{PREFIX}shared_graph'"
        )
        return run_sql(url, query)[0][0]

    before = walks()
    index.search(EncodedQuery(QUERIES[:1]), K)
    until(lambda: walks() > before)
    monkeypatch.setattr(VectorTable, "near", None)
    narrow = IdFilter(ContentSet.of(IDS[SCOPES["one in a hundred"]]))
    assert len(index.search(EncodedQuery(QUERIES[:1]), K, narrow)) == K


def test_a_walk_that_ends_early_costs_no_result(index, monkeypatch):
    near = VectorTable.near
    monkeypatch.setattr(VectorTable, "near", lambda *given: near(*given)[-5:])
    hits = index.search(EncodedQuery(QUERIES[:1]), K)
    assert hits.ids.tolist() == list(exact(QUERIES[:1], IS_LIVE))[:K]
    # An example's own content is found even if the graph has no way to it.
    monkeypatch.setattr(VectorTable, "near", lambda table, _, *rest: near(table, CENTRES[9], *rest))
    hits = index.search(EncodedQuery(VECTORS[[7]], example_ids=IDS[[7]]), K)
    assert (hits.ids[0], hits.distances[0]) == (IDS[7], 0)


def test_features_ranges_and_deep_pages_are_exact(index):
    truth, query = exact(QUERIES[:1], IS_LIVE), EncodedQuery(QUERIES[:1])
    rows = RANDOM.permutation(np.flatnonzero(IS_LIVE))[:300]
    assert np.array_equal(index.features(IDS[rows]), VECTORS[rows])
    assert index.features(IDS[:0]).shape == (0, WIDTH)
    assert set(index.search(query, COUNT).ids) == set(truth)
    assert set(index.range_search(query, 15)) == {each for each in truth if truth[each] <= 15}


def test_an_earlier_snapshot_sees_no_later_row(index, open_reader):
    earlier = open_reader("shared").snapshot(log_of(COUNT), 9001)
    expected = exact(QUERIES[:1], (IDS > 0) & (np.arange(COUNT) < 9001))
    assert earlier.search(EncodedQuery(QUERIES[:1]), K).ids.tolist() == list(expected)[:K]


def test_several_fill_it_at_once_and_it_comes_back_if_lost(open_reader, url):
    def nearest(reader):
        return reader.snapshot(log_of(9000), 9000).search(EncodedQuery(VECTORS[[7]]), 1).ids[0]

    readers = [open_reader("raced") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(nearest, readers)) == {IDS[7]}
    assert run_sql(url, f"SELECT count(*) FROM {PREFIX}raced") == [(9000,)]
    run_sql(url, f"DROP TABLE {PREFIX}raced")
    assert nearest(readers[0]) == IDS[7]


@pytest.mark.parametrize(("added", "is_rebuilt"), [(100, False), (700, True)])
def test_a_job_links_new_rows_or_builds_afresh(open_reader, url, added, is_rebuilt):
    reader, table = open_reader(f"grown{added}"), f"{PREFIX}grown{added}"
    state = (
        f"SELECT count(*) FILTER (WHERE NOT linked), '{table}_graph'::regclass::oid FROM {table}"
    )
    reader.persist(log_of(500))
    reader.snapshot(log := log_of(500 + added), log.length)
    ((waiting, first_graph),) = run_sql(url, state)
    reader.persist(log)
    ((left, graph),) = run_sql(url, state)
    assert (waiting, left, graph != first_graph) == (added, 0, is_rebuilt)
