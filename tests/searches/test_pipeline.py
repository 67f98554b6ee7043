import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from lookalike.indexes import ContentSet, EncodedQuery, Hits
from lookalike.methods import Method
from lookalike.methods.features import index_of
from lookalike.methods.legendre import Legendre, descriptor
from lookalike.methods.legendre.rerankers import Margin, SvmTier
from lookalike.retrieval import feedback
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.pipeline import rank

seeds = st.integers(0, 10**6)


class Points(Method):
    name, shape = "points", (8,)

    def describe(self, picture):
        raise NotImplementedError


POINTS = Points()


def cloud(seed, count, dimensions=8):
    return np.random.default_rng(seed).random((count, dimensions), np.float32)


def ranked(vectors, k, method=POINTS, example=0, options=None, **how):
    query = EncodedQuery(vectors[[example]], np.array([example + 1]), options or {})
    return rank(index_of(method, vectors), method, query, k, **how)


def marks_on(vectors, good=(), bad=()):
    good, bad = np.array(good, int), np.array(bad, int)
    return Marks(np.r_[good, bad] + 1, vectors[good], vectors[bad])


@given(seeds, st.integers(1, 300))
def test_the_first_tier_is_the_ranking_of_the_plain_formula(seed, count):
    vectors = cloud(seed, count, descriptor.DIMENSIONS)
    plain = Legendre().distances(vectors[0], vectors)
    hits = ranked(vectors, 20, Legendre(), rerankers=[])
    assert plain[hits.ids - 1] == pytest.approx(np.sort(plain)[:20], rel=1e-5)


def test_an_examples_own_file_wins_a_tie_however_many_share_it():
    vectors = np.zeros((50, 8), np.float32)
    assert ranked(vectors, 3, example=40).ids.tolist() == [41, 1, 2]
    assert ranked(vectors, 1, example=40).ids.tolist() == [41]
    assert ranked(vectors, 2, example=40, within=ContentSet(np.array([5, 6]))).ids.tolist() == [
        5,
        6,
    ]


@pytest.mark.parametrize("margin", [0, 50, 80, 99])
def test_the_margin_retrieves_its_share_of_the_way_and_ignores_an_outlier(margin):
    vectors = cloud(0, 200)
    plain = np.linalg.norm(vectors - vectors[0], axis=1)
    expected = (plain <= margin / 100 * np.percentile(plain, 95, method="lower")).sum()
    vectors[plain.argmax()] *= 1000
    hits = ranked(vectors, 150, options={"margin": margin}, rerankers=[Margin()])
    assert (hits.total, len(hits)) == (expected, min(expected, 150))


def test_legendre_orders_and_splits_its_results_as_an_svm_does():
    """The oracle is scikit-learn's own RBF kernel and decision function."""
    vectors = cloud(3, 120, descriptor.DIMENSIONS) * np.linspace(0, 1, descriptor.DIMENSIONS) ** 30
    vectors, method = vectors.astype(np.float32), Legendre()
    plain = ranked(vectors, 120, method, rerankers=[]).ids
    seen = method.feedback_features(vectors[0], vectors)
    good, bad = seen[plain[:3] - 1], seen[plain[4:] - 1]
    examples = np.r_[good, bad]
    machine = SVC(gamma=0.3 / examples.var(axis=0).sum(), class_weight="balanced")
    values = machine.fit(examples, np.arange(119) < 3).decision_function(seen[plain[3:] - 1])

    hits = ranked(vectors, 120, method)
    assert hits.ids.tolist() != plain.tolist()
    assert hits.ids[:3].tolist() == plain[:3].tolist()
    by_id = dict(zip(plain[3:], values, strict=True))
    assert [by_id[each] for each in hits.ids[3:]] == pytest.approx(np.sort(values)[::-1], abs=0.01)
    assert hits.tiers == {"most similar": 0, "others": 3 + (values > 0).sum()}


@given(seeds, st.integers(1, 120), st.integers(1, 120))
def test_the_svm_tier_loses_nothing_and_leaves_the_rest_in_order(seed, count, k):
    vectors, tier = cloud(seed, count), SvmTier()
    tier.shortlist = 30
    plain, split = (ranked(vectors, count, rerankers=each).ids.tolist() for each in ([], [tier]))
    assert (split[:3], sorted(split[:30]), split[30:]) == (
        plain[:3],
        sorted(plain[:30]),
        plain[30:],
    )
    assert ranked(vectors, k, rerankers=[tier]).ids.tolist() == split[:k]


def test_a_reranker_of_ones_own_gets_its_shortlist():
    class Reverse:
        shortlist = 4

        def rerank(self, query, hits, context):
            return Hits(hits.ids[::-1], hits.distances[::-1])

    vectors = np.arange(80, dtype=np.float32).reshape(10, 8)
    hits = ranked(vectors, 6, rerankers=[Reverse()])
    assert (hits.ids.tolist(), hits.total) == ([4, 3, 2, 1, 5, 6], 10)


@given(seeds, st.integers(1, 60), st.integers(0, 5), st.integers(0, 5), st.integers(1, 60))
def test_feedback_ranks_each_unmarked_content_once_at_any_k(seed, count, good, bad, k):
    vectors, rows = cloud(seed, count), list(range(count))
    marks = marks_on(vectors, rows[:good], rows[good : good + bad])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feedback, "SHORTLIST", 16)
        full, part = (ranked(vectors, n, marks=marks) for n in (count, k))
    assert sorted(full.ids - 1) == rows[good + bad :]
    assert full.total == len(full)
    assert full.distances == pytest.approx(
        np.linalg.norm(vectors[full.ids - 1] - vectors[0], axis=1)
    )
    assert part.ids.tolist() == full.ids[:k].tolist()


def test_marks_lead_beyond_the_querys_own_shortlist(monkeypatch):
    monkeypatch.setattr(feedback, "SHORTLIST", 40)
    vectors = cloud(0, 600)
    vectors[580:] = 0.1 * vectors[580:] + 1.2  # A cluster that is farther than all the rest.
    near = ranked(vectors, 20).ids[1:] - 1
    hits = ranked(vectors, 5, marks=marks_on(vectors, range(580, 585), near))
    assert (hits.ids > 585).all()


@pytest.mark.parametrize("side", [1, -1])
def test_either_kind_of_mark_alone_moves_the_results(side):
    vectors = cloud(1, 400) - 0.5
    vectors[0] = 0
    first = ranked(vectors, 150).ids - 1
    chosen = first[vectors[first, 0] > 0.25][:10]
    unmarked = first[~np.isin(first, chosen)][:20]
    marks = marks_on(vectors, chosen) if side > 0 else marks_on(vectors, bad=chosen)
    refined = ranked(vectors, 20, marks=marks).ids - 1
    assert side * (vectors[refined, 0].mean() - vectors[unmarked, 0].mean()) > 0.04


def test_the_query_keeps_a_say_against_one_far_mark(monkeypatch):
    vectors = cloud(2, 400)
    marks = marks_on(vectors, ranked(vectors, 200).ids[-1:] - 1)
    pulled = ranked(vectors, 20, marks=marks).distances.mean()
    monkeypatch.setattr(feedback, "_PULL_OF_QUERY", 0)
    assert pulled < ranked(vectors, 20, marks=marks).distances.mean()
