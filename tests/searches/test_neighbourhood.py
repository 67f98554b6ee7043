import numpy as np
import pytest

from lookalike.engine import Example, Query
from lookalike.indexes import EncodedQuery
from lookalike.methods import Method
from lookalike.methods.features import index_of
from lookalike.retrieval.feedback import Marks
from lookalike.retrieval.neighbourhood import diffuse
from lookalike.retrieval.pipeline import rank
from tests.support.drawing import blob, encoded, jpeg, write_files
from tests.support.looking import paths


class Plane(Method):
    shape = (2,)

    def describe(self, picture):
        raise NotImplementedError


RAILS = np.array([(x, y) for y in (0, 9) for x in range(60)], np.float32)
"""Two rows of points, so near that plain distance soon crosses from one to the other."""


def best(query, k, **how):
    return (
        rank(index_of(Plane(), RAILS), Plane(), EncodedQuery(np.float32(query)), k, **how).ids - 1
    )


def test_diffusion_gives_the_row_of_the_whole_iteration():
    affinity = np.random.default_rng(0).random((9, 9), np.float32)
    affinity += affinity.T
    step = affinity / np.sqrt(np.outer(affinity.sum(axis=1), affinity.sum(axis=1)))
    whole = affinity
    for _ in range(14):
        whole = 0.9 * step @ whole @ step.T + affinity
    assert diffuse(affinity, np.eye(9, dtype=np.float32)[2]) == pytest.approx(whole[2], rel=1e-4)


def test_a_query_from_outside_follows_its_own_row_and_the_nearest_stays_first():
    plain, reranked = (best([(-0.3, 0.2)], 30, rerank=each) for each in (False, True))
    assert (reranked < 60).sum() > (plain < 60).sum()
    assert reranked[0] == plain[0] == 0
    assert best([(-0.3, 0.2)], 120, rerank=True)[:30].tolist() == reranked.tolist()


def test_marks_attract_and_repel():
    for relevant, irrelevant in ((30, 90), (90, 30)):
        marks = Marks(np.array([31, 91]), RAILS[[relevant]], RAILS[[irrelevant]])
        assert set(best([(30, 4.5)], 4, marks=marks, rerank=True) // 60) == {relevant // 60}


def test_the_switch_belongs_to_a_method_and_is_recorded(make_engine, tmp_path):
    files = {f"{n % 2}/{n}.png": encoded(blob(n)) for n in range(8)}
    folder, engine = write_files(tmp_path / "shapes", files), make_engine()
    engine.import_path(folder, "c", ["roi", "legendre", "contour"])
    for method in ("roi", "legendre", "contour"):
        assert engine.search("c", folder / "1/3.png", method=method).reranked == (
            method == "contour"
        )
        page = engine.search("c", folder / "1/3.png", method=method, rerank=True)
        assert (paths(page)[0], page.total, page.is_poor) == ("1/3.png", 8, False)
    page = engine.search("c", folder / "1/3.png", method="roi", rerank=True)
    assert engine.searches.revise(page.search.id, folder="1").reranked
    assert not engine.searches.revise(page.search.id, method="legendre").reranked
    runs = [engine.evaluations.start("c", "contour", rerank=each) for each in (None, False)]
    assert [run.params["setup"]["rerank"] for run in runs] == [True, False]

    for method in ("legendre", "contour"):
        photo = engine.searches.preview(Query([Example.of_upload(jpeg(1))]), method=method)
        assert (photo.better_method, photo.is_poor) == ("roi", True)
