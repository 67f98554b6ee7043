"""An index that is read from its files answers as one in memory does, even if they are damaged."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lookalike.indexes import ContentSet, EncodedQuery, IdFilter, blocks, runs
from lookalike.indexes.flat import FlatReader, euclidean
from tests.support.logs import Log

COUNT, WIDTH = 1100, 8
RUN_BYTES = 256 * WIDTH * 4


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(runs, "RUNS", (256, 64))
    monkeypatch.setattr(blocks, "_PIECE_BYTES", 3000)
    monkeypatch.setattr(blocks, "memory", blocks.MemoryBudget())


def log_in(folder, seed=0):
    vectors = np.random.default_rng(seed).integers(9, size=(COUNT, WIDTH)).astype(np.float32)
    return Log(np.arange(COUNT) + 1, vectors, COUNT, np.empty(0, int), folder=folder)


def reader():
    return FlatReader(euclidean, WIDTH, np.float32)


def opened(log):
    reader().persist(log)
    log.rows_read = 0
    return reader().snapshot(log, log.length)


def assert_right(index, log, times=1):
    for query in log.vectors[:times]:
        expected = np.linalg.norm(log.vectors - query, axis=1).argsort(stable=True)[:300]
        assert index.search(EncodedQuery(query[None]), 300).ids.tolist() == (expected + 1).tolist()
    assert np.array_equal(index.features(expected + 1), log.vectors[expected])


def runs_in_memory(index, log):
    """Count the runs that a search doesn't miss once their files are gone."""
    for file in log.folder.iterdir():
        file.unlink()
    log.rows_read, blocks.memory.limit = 0, 0
    index.search(EncodedQuery(log.vectors[:1]), 1)
    return 4 - log.rows_read // 256


@pytest.mark.parametrize("room", [0, 1, 3, 9])
def test_no_more_runs_stay_in_memory_than_there_is_room_for(tmp_path, room):
    blocks.memory.limit = room * RUN_BYTES
    assert_right(index := opened(log := log_in(tmp_path)), log, times=12)
    assert runs_in_memory(index, log) == min(room, 4)


def test_an_idle_index_makes_room_for_a_busy_one(tmp_path):
    blocks.memory.limit = 4 * RUN_BYTES
    logs = [log_in(tmp_path / name, seed) for seed, name in enumerate("ab")]
    indexes = list(map(opened, logs))
    for index, log in zip(indexes, logs, strict=True):
        assert_right(index, log, times=12)
    assert list(map(runs_in_memory, indexes, logs)) == [0, 4]


@pytest.mark.parametrize("room", [0, 9])
def test_no_changed_byte_of_a_file_reaches_an_answer(tmp_path, room):
    blocks.memory.limit = room * RUN_BYTES
    opened(log := log_in(tmp_path))
    for file in (tmp_path / "256-512-0.tiles", tmp_path / "1024-1088-0.tiles"):
        size = len(sound := file.read_bytes())
        for place in [*range(0, size, 397), *range(size - 32, size, 8), size - 33 - 8 * 256]:
            serving = reader().snapshot(log, COUNT)
            (damaged := bytearray(sound))[place] ^= 64
            file.write_bytes(damaged)
            assert reader().damaged_files(log) == [file]
            assert_right(serving, log, times=3)
            assert_right(reader().snapshot(log, COUNT), log)
            assert file.read_bytes() == sound


def test_a_folder_that_cannot_be_written_only_costs_memory(tmp_path):
    (tmp_path / "file").touch()
    assert_right(opened(log := log_in(tmp_path / "file/below")), log)


def test_the_files_of_short_runs_go_once_a_long_run_has_their_rows(tmp_path):
    log = log_in(tmp_path)
    for log.length in (200, 330):
        reader().persist(log)
    assert {each.stem for each in tmp_path.iterdir()} == {"0-256-0", "256-320-0"}


def test_an_item_that_has_gone_is_not_found_in_a_run_that_is_made_again(tmp_path):
    index = opened(log := log_in(tmp_path))
    log.ids = np.where(log.ids == 100, 0, log.ids)
    (tmp_path / "0-256-0.tiles").unlink()
    for scope in (IdFilter(), IdFilter(ContentSet(np.array([99, 100])))):
        found = index.search(EncodedQuery(np.zeros((1, WIDTH), np.float32)), COUNT, scope).ids
        assert (99 in found, 100 in found) == (True, False)


def test_threads_that_miss_a_file_together_make_it_again_once(tmp_path):
    index = opened(log := log_in(tmp_path))
    (tmp_path / "0-256-0.tiles").unlink()
    log.rows_read = 0
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(assert_right, [index] * 4, [log] * 4))
    assert log.rows_read == 256
