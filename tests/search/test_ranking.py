import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.methods.legendre import Legendre, descriptor
from lookalike.methods.regions import Global
from lookalike.search import feedback, segments
from lookalike.search.feedback import Marks
from lookalike.search.index import Index
from lookalike.search.ranking import Query, rank
from lookalike.search.selection import nearest
from tests.support.drawing import album, jpeg, write_files
from tests.support.looking import like

seeds = st.integers(0, 10**6)


def cloud(seed, count, dimensions=41):
    return np.random.default_rng(seed).random((count, dimensions), np.float32)


@given(
    seeds, st.sampled_from([1, 7, 300, 20_000]), st.integers(1, 400), st.sampled_from([3, 10**6])
)
def test_selection_equals_a_full_sort(seed, size, count, levels):
    random = np.random.default_rng(seed)
    distances = random.integers(0, levels, size).astype(np.float32)
    distances[random.random(size) < random.random()] = np.inf
    keys = random.permutation(size)
    expected = sorted(
        np.flatnonzero(distances < np.inf), key=lambda row: (distances[row], keys[row])
    )
    assert nearest(distances, keys, count).tolist() == expected[:count]


@given(seeds, st.integers(1, 300))
def test_the_first_tier_is_the_ranking_of_the_plain_formula(seed, count):
    vectors = cloud(seed, count, descriptor.DIMENSIONS)
    plain = np.array([descriptor.distance(vectors[0], each) for each in vectors])
    ranking = rank(Index.of(vectors), Legendre(), Query(vectors[:1]), 20, two_tier=False)
    assert plain[ranking.rows] == pytest.approx(np.sort(plain)[:20], rel=1e-5)


def test_several_examples_rank_by_their_mean_distance():
    vectors = cloud(0, 50)
    plain = np.linalg.norm(vectors[:, None] - vectors[:2], axis=2).mean(axis=1)
    assert rank(Index.of(vectors), Global(), Query(vectors[:2]), 50).distances == pytest.approx(
        np.sort(plain)
    )


def test_the_margin_runs_from_the_best_match_to_everything_and_ignores_an_outlier():
    vectors = cloud(0, 200)

    def totals():
        index = Index.of(vectors)
        return [
            rank(index, Global(), Query(vectors[:1], margin=m), 5).total for m in (0, 80, 90, 100)
        ]

    before = totals()
    assert before[0] == 1 < before[1] < before[2] < before[3] == 200
    vectors[np.linalg.norm(vectors - vectors[0], axis=1).argmax()] *= 1000
    assert totals() == before


@given(seeds, st.integers(1, 120))
def test_the_second_tier_keeps_the_nearest_three_and_loses_nothing(seed, count):
    vectors = cloud(seed, count, descriptor.DIMENSIONS)
    plain, split = (
        rank(Index.of(vectors), Legendre(), Query(vectors[:1]), count, two_tier=two)
        for two in (False, True)
    )
    assert split.rows[:3].tolist() == plain.rows[:3].tolist()
    assert sorted(split.rows) == list(range(count))
    assert min(3, count) <= split.most_similar <= count


@given(seeds, st.integers(1, 60), st.integers(0, 5), st.integers(0, 5), st.integers(1, 60))
def test_feedback_ranks_each_unmarked_row_once_at_any_depth(seed, count, good, bad, depth):
    vectors, rows = cloud(seed, count), tuple(range(count))
    marks = Marks(rows[:good], rows[good : good + bad])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feedback, "SHORTLIST", 16)
        full, part = (
            rank(Index.of(vectors), Global(), Query(vectors[:1]), n, marks) for n in (count, depth)
        )
    assert sorted(full.rows) == list(rows[good + bad :])
    assert part.rows.tolist() == full.rows[:depth].tolist()


def test_an_index_grows_by_reading_only_new_rows_and_survives_its_files(
    make_engine, tmp_path, monkeypatch
):
    monkeypatch.setattr(segments, "SEGMENT_ROWS", 64)
    engine, folder = make_engine(), album(tmp_path / "photos", 150)
    engine.import_path(folder, "c", ["global"])
    like(engine, "a/0.jpg", "global")
    read, put = [], segments.Segment.put
    monkeypatch.setattr(
        segments.Segment, "put", lambda self, at, rows: read.extend(rows) or put(self, at, rows)
    )
    engine.import_path(write_files(folder, {"new.jpg": jpeg(999)}), "c")
    assert like(engine, "new.jpg", "global").results[0].distance == 0
    assert len(read) == 1

    (folder / "b/1.jpg").unlink()
    engine.import_path(
        write_files(folder, {f"more/{n}.jpg": jpeg(n) for n in range(200, 260)}), "c"
    )
    expected = like(engine, "a/0.jpg", "global", top=999).results
    assert len(expected) == 210
    assert like(make_engine(), "a/0.jpg", "global", top=999).results == expected
